//! Checks a word alignment that the user gives for raw text. Its positions must count hiero's
//! tokens.

use std::path::Path;

use hiero_align::Alignment;
use hiero_corpus::checks::Refusal;
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_io::words;

use crate::text::processing::TextProcessing;

/// The number of lines that are sampled.
const SAMPLE_LINES: usize = 2000;
/// An alignment is refused only if at least this many of those lines have more tokens than words
/// between spaces.
const MIN_SPLIT_LINES: usize = 20;

/// Refuses links that count the words between spaces.
///
/// `Hello, world!` has two such words and four tokens. Links over tokens often reach positions 2
/// and 3 there, and links over words never do.
pub(crate) fn check_token_positions(
    alignment: &Alignment,
    path: &Path,
    tokens: &ParallelCorpus,
    text: &TextProcessing,
) -> Result<(), Refusal> {
    let spaced_words = |side: &Corpus, line: usize| {
        words(&text.form().output(&side.words(line).collect::<Vec<_>>().join(" "))).count()
    };
    let mut split_lines = 0;
    for line in (0..tokens.len()).step_by(tokens.len().div_ceil(SAMPLE_LINES)) {
        let (Some((source, target)), links @ [_, ..]) = (tokens.pair(line), alignment.links(line))
        else {
            continue;
        };
        let [source_words, target_words] =
            [tokens.source(), tokens.target()].map(|side| spaced_words(side, line));
        if links.iter().any(|link| {
            usize::from(link.source) >= source_words || usize::from(link.target) >= target_words
        }) {
            return Ok(());
        }
        split_lines += usize::from(source.len() > source_words || target.len() > target_words);
    }
    if split_lines < MIN_SPLIT_LINES {
        return Ok(());
    }
    let cause = format!(
        "{}: these links seem to count the words between spaces, and not hiero's tokens; add \
         --pretokenized, or align the output of `hiero tokenize`",
        path.display()
    );
    Err(Refusal { cause })
}
