//! Word alignments that the user brings for raw text. Their positions must be those of hiero's tokens.

use std::path::Path;

use hiero_align::Alignment;
use hiero_corpus::checks::Refusal;
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_io::words;

use crate::text::processing::TextProcessing;

/// The lines that are looked at, and how many of them must be able to show the difference.
const SAMPLE_LINES: usize = 2000;
const MIN_SPLIT_LINES: usize = 20;

/// Refuses links that count the words between spaces.
///
/// `Hello, world!` has two such words and four tokens. Links over tokens often reach positions 2
/// and 3 there, and links over words never do.
pub(crate) fn check_positions(
    (alignment, path): (&Alignment, &Path),
    tokens: &ParallelCorpus,
    text: TextProcessing,
) -> Result<(), Refusal> {
    let spaced_words = |side: &Corpus, line: usize| {
        words(&text.output(&side.words(line).collect::<Vec<_>>().join(" "))).count()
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
