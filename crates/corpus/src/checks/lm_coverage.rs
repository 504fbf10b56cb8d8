//! Detects a language model, or monolingual text for one, that does not match the target side.
//!
//! Words may carry the *spacing marks* `￭` and `▁`, with which hiero's tokenizer records that there
//! was no space, or a space, beside a token. [`unmarked`] strips them, and [`unescape`] decodes
//! Moses' entities, such as `&apos;`.

use std::cmp::Reverse;

use hiero_io::escape_controls;
use hiero_tokenize::{unescape, unmarked};
use itertools::Itertools;

use super::fingerprint::is_punctuation_or_symbol;
use super::refusal::Refusal;
use crate::Corpus;

/// How many of the target's most frequent words, punctuation aside, test the LM's language. The LM
/// is refused if it lacks more than half of them, and neither case nor tokenization explains that.
const COMMON_WORDS: usize = 100;

/// The LM is refused if case alone, or tokenization alone, puts at least this share of the target's
/// tokens out of vocabulary (OOV).
const MIN_OOV_SHARE: f64 = 0.05;
/// The fewest OOV tokens for such a refusal, however small the target is.
const MIN_OOV_TOKENS: usize = 10;

/// Monolingual text is refused as being in the source language if at least this many of its tokens
/// occur in the source side and not in the target side.
const MIN_SOURCE_ONLY_TOKENS: usize = 10;
/// Those tokens must also be at least this many times as many as the tokens that occur only in the
/// target side.
const MIN_SOURCE_TO_TARGET_RATIO: usize = 2;

/// How many unknown words the message quotes.
const MAX_EXAMPLES: usize = 3;

/// Why the LM lacks a word.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OovReason {
    Case,
    Tokenization,
    /// Neither case nor tokenization explains it.
    Vocabulary,
}

struct UnknownWord<'a> {
    word: &'a str,
    count: usize,
    reason: OovReason,
}

fn oov_reason(word: &str, knows: &impl Fn(&str) -> bool) -> OovReason {
    let lower = word.to_lowercase();
    let first = lower.chars().take(1).flat_map(char::to_uppercase);
    let capitalized: String = first.chain(lower.chars().skip(1)).collect();
    if knows(&lower) || knows(&capitalized) || knows(&word.to_uppercase()) {
        return OovReason::Case;
    }
    // Tokenization is to blame if the LM knows the strings between the word's punctuation, or if
    // the word has an apostrophe, a spacing mark or an entity.
    let plain = unescape(unmarked(word));
    if plain.split(is_punctuation_or_symbol).all(|letters| letters.is_empty() || knows(letters))
        || word.contains(['\'', '’'])
        || plain != word
    {
        return OovReason::Tokenization;
    }
    OovReason::Vocabulary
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
        .map(|&(word, count)| UnknownWord { word, count, reason: oov_reason(word, &knows) })
        .collect_vec();
    let tokens = target.tokens().len();
    let unknown_for = |reason| unknown.iter().filter(move |word| word.reason == reason);
    let oov_tokens = |reason| unknown_for(reason).map(|word| word.count).sum::<usize>();

    let common = words
        .iter()
        .map(|&(word, _)| word)
        .filter(|word| !word.chars().all(is_punctuation_or_symbol));
    let common = common.take(COMMON_WORDS).collect_vec();
    let is_foreign = |word: &str| !knows(word) && oov_reason(word, &knows) == OovReason::Vocabulary;
    let lacks_most_common =
        2 * common.iter().filter(|word| is_foreign(word)).count() > common.len();
    let min_oov_tokens = MIN_OOV_TOKENS.max((MIN_OOV_SHARE * tokens as f64) as usize);
    let (reason, explanation) = if lacks_most_common {
        (OovReason::Vocabulary, "it seems to be of another language, or of subwords")
    } else if oov_tokens(OovReason::Case) >= min_oov_tokens.max(oov_tokens(OovReason::Tokenization))
    {
        (
            OovReason::Case,
            "it has them in another case, so its text and the target are cased differently",
        )
    } else if oov_tokens(OovReason::Tokenization) >= min_oov_tokens {
        (
            OovReason::Tokenization,
            "its text was tokenized or escaped differently; estimate it from the output of \
             `hiero tokenize`, or give text in its tokenization with --pretokenized",
        )
    } else {
        return Ok(());
    };
    let missing: usize = unknown.iter().map(|word| word.count).sum();
    let mut examples = unknown_for(reason)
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

/// Checks that the monolingual `text` is not in the source language, by comparing its words with
/// those of the `source` and `target` sides of the parallel corpus.
pub fn check_monolingual(text: &Corpus, source: &Corpus, target: &Corpus) -> Result<(), Refusal> {
    let tokens_only_in = |side: &Corpus, other: &Corpus| {
        let has = |side: &Corpus, word| side.vocabulary().id(word).is_some();
        let words = text.word_counts().into_iter();
        words
            .filter(|&(word, _)| has(side, word) && !has(other, word))
            .map(|(_, count)| count)
            .sum()
    };
    let [source_only, target_only]: [usize; 2] =
        [tokens_only_in(source, target), tokens_only_in(target, source)];
    if source_only < MIN_SOURCE_ONLY_TOKENS.max(MIN_SOURCE_TO_TARGET_RATIO * target_only) {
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
