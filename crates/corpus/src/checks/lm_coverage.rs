//! Detects a language model, or monolingual text for one, that does not match the target side.

use std::cmp::Reverse;

use hiero_io::escape_controls;
use hiero_tokenize::{unescape, unmarked};
use itertools::Itertools;

use super::fingerprint::is_ignored;
use super::refusal::Refusal;
use crate::Corpus;

/// An LM of the target's language, from any domain, is expected to know at least half of this many
/// most frequent words of the target.
const COMMON_WORDS: usize = 100;

/// A difference of case or tokenization is refused if it makes this share of the target's tokens,
/// and at least `MIN_OOV_TOKENS`, out of vocabulary.
const MIN_OOV_SHARE: f64 = 0.05;
const MIN_OOV_TOKENS: usize = 10;

/// How many unknown words the message quotes.
const MAX_EXAMPLES: usize = 3;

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
    // Tokenization is to blame if the LM knows the strings between the word's punctuation, or if
    // the word has an apostrophe, a spacing mark or an entity.
    let plain = unescape(unmarked(word));
    if plain.split(is_ignored).all(|letters| letters.is_empty() || knows(letters))
        || word.contains(['\'', '’'])
        || plain != word
    {
        return Cause::Tokenization;
    }
    Cause::Vocabulary
}

/// Checks that the LM called `name` was made for text like `target`, which must be preprocessed as
/// the LM's queries will be. `knows` says whether a word is in the LM's vocabulary.
pub fn check_language_model(
    name: &str,
    target: &Corpus,
    knows: impl Fn(&str) -> bool,
) -> Result<(), Refusal> {
    let mut words = target.word_counts();
    words.sort_by_key(|&(_, count)| Reverse(count));
    let unknown = words.iter().filter(|(word, _)| !knows(word));
    let unknown = unknown
        .map(|&(word, count)| UnknownWord { word, count, cause: cause_of_unknown(word, &knows) })
        .collect_vec();
    let tokens = target.tokens().len();
    let of_cause = |cause| unknown.iter().filter(move |word| word.cause == cause);
    let oov_tokens = |cause| of_cause(cause).map(|word| word.count).sum::<usize>();

    let common = words.iter().map(|&(word, _)| word).filter(|word| !word.chars().all(is_ignored));
    let common = common.take(COMMON_WORDS).collect_vec();
    let is_foreign =
        |word: &str| !knows(word) && cause_of_unknown(word, &knows) == Cause::Vocabulary;
    let knows_few = 2 * common.iter().filter(|word| is_foreign(word)).count() > common.len();
    let needed = MIN_OOV_TOKENS.max((MIN_OOV_SHARE * tokens as f64) as usize);
    let (cause, explanation) = if knows_few {
        (Cause::Vocabulary, "it seems to be of another language, or of subwords")
    } else if oov_tokens(Cause::Case) >= needed.max(oov_tokens(Cause::Tokenization)) {
        (
            Cause::Case,
            "it has them in another case, so its text and the target are cased differently",
        )
    } else if oov_tokens(Cause::Tokenization) >= needed {
        (
            Cause::Tokenization,
            "its text was tokenized or escaped differently; estimate it from the output of \
             `hiero tokenize`, or give text in its tokenization with --pretokenized",
        )
    } else {
        return Ok(());
    };
    let missing: usize = unknown.iter().map(|word| word.count).sum();
    let mut examples = of_cause(cause)
        .take(MAX_EXAMPLES)
        .map(|unknown| format!("`{}`", escape_controls(unknown.word)));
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
    let tokens_only_in = |side: &Corpus, other: &Corpus| {
        let has = |side: &Corpus, word| side.vocabulary().id(word).is_some();
        let words = text.word_counts().into_iter();
        words
            .filter(|&(word, _)| has(side, word) && !has(other, word))
            .map(|(_, count)| count)
            .sum()
    };
    let [source_tokens, target_tokens]: [usize; 2] =
        [tokens_only_in(source, target), tokens_only_in(target, source)];
    if source_tokens < MIN_OOV_TOKENS.max(2 * target_tokens) {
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
