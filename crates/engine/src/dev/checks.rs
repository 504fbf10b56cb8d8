//! The checks of a dev set that need a system's LMs, its grammar or its translations.
//!
//! An LM *covers* a sentence if it has all of the sentence's n-grams of the highest order, as it
//! does for its own training text.
//!
//! A check *refuses* its input with an error that `--skip-checks` overrides.

use std::ops::Range;

use hiero_corpus::checks::Refusal;
use hiero_io::{Result, words};
use hiero_lm::LanguageModel;
use hiero_metrics::{Criterion, TuningMetric};
use itertools::Itertools;

use crate::dev::set::{DevSentence, DevSet};
use crate::model::system::System;

/// Coverage is evidence only from this order and this sentence length on, since shorter n-grams and
/// sentences recur in any text.
const MIN_LM_ORDER: usize = 4;
const MIN_REFERENCE_WORDS: usize = 10;
/// An LM counts as trained on a dev set if it covers at least this fraction of the long references,
/// and at least this many.
const MIN_COVERED_FRACTION: f64 = 0.3;
const MIN_COVERED: usize = 3;

/// Each translation is scored against its own reference and against so many others.
const OTHER_REFERENCES: usize = 9;
/// The fraction of those comparisons that its own reference must win. By chance it wins half.
const MIN_WIN_FRACTION: f64 = 0.62;
/// The fewest sentences for which the comparison is made, and the most that are translated for it.
const MIN_COMPARED: usize = 20;
const MAX_COMPARED: usize = 200;

/// `dev` without the sentences whose reference one of `lms` was evidently estimated from. This
/// finds overlap with monolingual text, and with the training text of a grammar that has no record
/// of its pairs.
pub(crate) fn without_lm_overlap<'a>(
    dev: &DevSet,
    lms: impl IntoIterator<Item = &'a LanguageModel>,
) -> DevSet {
    let lms = lms.into_iter().filter(|lm| lm_overlaps_dev(lm, dev)).collect_vec();
    dev.filtered(|_, sentence| !lms.iter().any(|lm| covers(lm, sentence)))
}

/// Whether `lm` was evidently estimated from a good part of the references of `dev`.
pub(crate) fn lm_overlaps_dev(lm: &LanguageModel, dev: &DevSet) -> bool {
    let is_long =
        |sentence: &&DevSentence| words(&sentence.references[0]).count() >= MIN_REFERENCE_WORDS;
    let long = dev.sentences.iter().filter(is_long).collect_vec();
    let covered = long.iter().filter(|sentence| covers(lm, sentence)).count();
    !lm.is_over_classes()
        && lm.order() >= MIN_LM_ORDER
        && covered >= MIN_COVERED
        && covered as f64 >= MIN_COVERED_FRACTION * long.len() as f64
}

fn covers(lm: &LanguageModel, sentence: &DevSentence) -> bool {
    sentence.reference_lines.iter().any(|line| {
        let is_covered = |span: &Range<usize>| lm.covers(words(&line.joined_at(span.clone())));
        is_covered(&(0..line.tokens.len()))
            || (line.sentences.len() > 1 && line.sentences.iter().all(is_covered))
    })
}

/// Refuses a `system` whose first LM lacks over two thirds of those reference words that are in the
/// grammar's target vocabulary.
pub(crate) fn check_lm_language(dev: &DevSet, system: &System) -> Result<(), Refusal> {
    let Some(lm) = system.decoder.language_models().first() else { return Ok(()) };
    let references = dev.sentences.iter().map(|sentence| sentence.reference_lines[0].joined());
    let references = references.collect_vec();
    let is_in_grammar = |word: &&str| {
        word.contains(char::is_alphabetic) && system.grammar.target_words().id(word).is_some()
    };
    let grammar_words =
        references.iter().flat_map(|line| words(line)).filter(is_in_grammar).collect_vec();
    let unknown = grammar_words.iter().filter(|word| lm.is_unknown(lm.word(word))).count();
    if 3 * unknown <= 2 * grammar_words.len() {
        return Ok(());
    }
    let cause = format!(
        "the LM lacks {unknown} of the {} words of the references that the grammar has; it seems \
         to be of another language, or of subwords",
        grammar_words.len()
    );
    Err(Refusal { cause })
}

/// Refuses a dev set whose references are no closer to the translations of their own sources than
/// to others. Tuning on it would gain a little, and ruin the weights.
pub(crate) fn check_references_match(dev: &DevSet, system: &System) -> Result<()> {
    let stride = dev.sentences.len().div_ceil(MAX_COMPARED);
    let sample =
        dev.filtered(|index, sentence| index % stride == 0 && !sentence.source.tokens.is_empty());
    let count = sample.sentences.len();
    if count < MIN_COMPARED {
        return Ok(());
    }
    // Rough translations will do, so the search is narrowed and nothing is reranked.
    let mut fast = system.clone().without_reranker();
    fast.decoder.limits = fast.decoder.limits.fast();
    let criterion = Criterion { metric: TuningMetric::Chrf, ..dev.criterion };
    let references =
        sample.sentences.iter().map(|sentence| criterion.references(&sentence.references));
    let references = references.collect_vec();
    let (mut wins, mut losses) = (0, 0);
    for (index, translation) in sample.translate(&fast)?.iter().enumerate() {
        let score = |index: usize| references[index % count].statistics(translation).score();
        let own = score(index);
        for other in (1..=OTHER_REFERENCES)
            .map(|number| score(index + number * count / (OTHER_REFERENCES + 1)))
        {
            wins += usize::from(own > other);
            losses += usize::from(own < other);
        }
    }
    if wins as f64 >= MIN_WIN_FRACTION * (wins + losses) as f64 {
        return Ok(());
    }
    let cause = "the dev references are no more like the translations of their own sources than \
                 like those of other lines; they seem to be for another source, or in another language";
    Err(Refusal { cause: cause.to_owned() }.into())
}
