//! Finds a language model, or text for one, that does not fit the target, and says how it differs.

use std::cmp::Reverse;

use hiero_io::visible;
use hiero_tokenize::{unescape, unmarked};
use itertools::Itertools;

use super::fingerprint::is_ignored;
use super::{Refusal, word_counts};
use crate::Corpus;

/// An LM of the target's language, from any domain, knows at least half of its commonest words.
const COMMON_WORDS: usize = 100;

/// A difference of case or tokenization is refused if it hides this share of the target's tokens
/// from the LM, and at least this many.
const MIN_HIDDEN_SHARE: f64 = 0.05;
const MIN_HIDDEN_TOKENS: usize = 10;

const EXAMPLES: usize = 3;

/// Why the LM lacks a word.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Case,
    Tokenization,
    Vocabulary,
}

struct UnknownWord<'a> {
    word: &'a str,
    count: usize,
    cause: Cause,
}

fn cause_of_unknown(word: &str, knows: &impl Fn(&str) -> bool) -> Cause {
    let lower = word.to_lowercase();
    let first = lower.chars().take(1).flat_map(char::to_uppercase);
    let capitalized: String = first.chain(lower.chars().skip(1)).collect();
    if knows(&lower) || knows(&capitalized) || knows(&word.to_uppercase()) {
        return Cause::Case;
    }
    // Punctuation, a mark or an escape, with nothing else that the LM lacks.
    let plain = unescape(unmarked(word));
    if plain.split(is_ignored).all(|letters| letters.is_empty() || knows(letters))
        || word.contains(['\'', '’'])
        || plain != word
    {
        return Cause::Tokenization;
    }
    Cause::Vocabulary
}

/// Checks that the LM called `name` was made for text like `target`, which is in the form that the
/// LM will be asked about. `knows` says whether a word is in the LM's vocabulary.
pub fn check_language_model(
    name: &str,
    target: &Corpus,
    knows: impl Fn(&str) -> bool,
) -> Result<(), Refusal> {
    let mut words = word_counts(target);
    words.sort_by_key(|&(_, count)| Reverse(count));
    let unknown = words.iter().filter(|(word, _)| !knows(word));
    let unknown = unknown
        .map(|&(word, count)| UnknownWord { word, count, cause: cause_of_unknown(word, &knows) })
        .collect_vec();
    let tokens = target.tokens().len();
    let of_cause = |cause| unknown.iter().filter(move |word| word.cause == cause);
    let hidden_by = |cause| of_cause(cause).map(|word| word.count).sum::<usize>();

    let common = words.iter().map(|&(word, _)| word).filter(|word| !word.chars().all(is_ignored));
    let common = common.take(COMMON_WORDS).collect_vec();
    let is_foreign =
        |word: &str| !knows(word) && cause_of_unknown(word, &knows) == Cause::Vocabulary;
    let knows_few = 2 * common.iter().filter(|word| is_foreign(word)).count() > common.len();
    let needed = MIN_HIDDEN_TOKENS.max((MIN_HIDDEN_SHARE * tokens as f64) as usize);
    let (cause, explanation) = if knows_few {
        (Cause::Vocabulary, "it seems to be of another language, or of subwords")
    } else if hidden_by(Cause::Case) >= needed.max(hidden_by(Cause::Tokenization)) {
        (
            Cause::Case,
            "it has them in another case, so its text and the target are cased differently",
        )
    } else if hidden_by(Cause::Tokenization) >= needed {
        (
            Cause::Tokenization,
            "its text was tokenized or escaped differently; estimate it from the output of \
             `hiero tokenize`, or give text in its tokenization with --pretokenized",
        )
    } else {
        return Ok(());
    };
    let missing: usize = unknown.iter().map(|word| word.count).sum();
    let mut examples = of_cause(cause).take(EXAMPLES).map(|it| format!("`{}`", visible(it.word)));
    let cause = format!(
        "{name}: the LM lacks {:.0}% of the running words of {}, such as {}: {explanation}",
        100.0 * missing as f64 / tokens as f64,
        target.name(),
        examples.join(", "),
    );
    Err(Refusal { cause })
}

/// Checks that `text` is in the language of `target`, and not in that of `source`.
pub fn check_monolingual(text: &Corpus, source: &Corpus, target: &Corpus) -> Result<(), Refusal> {
    let only_in = |side: &Corpus, other: &Corpus| {
        let has = |side: &Corpus, word| side.vocabulary().id(word).is_some();
        let words = word_counts(text).into_iter();
        words
            .filter(|&(word, _)| has(side, word) && !has(other, word))
            .map(|(_, count)| count)
            .sum()
    };
    let [of_source, of_target]: [usize; 2] = [only_in(source, target), only_in(target, source)];
    if of_source < MIN_HIDDEN_TOKENS.max(2 * of_target) {
        return Ok(());
    }
    let cause = format!(
        "{}: its words are those of {}, and not of {}; monolingual text must be in the target language",
        text.name(),
        source.name(),
        target.name()
    );
    Err(Refusal { cause })
}
