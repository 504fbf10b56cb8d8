//! The checks of a dev set that need a system: its LMs, its grammar or its translations.

use hiero_corpus::checks::Refusal;
use hiero_io::{Result, words};
use hiero_lm::LanguageModel;
use hiero_metrics::{Criterion, TuningMetric};
use itertools::Itertools;

use crate::dev::set::{DevSentence, DevSet};
use crate::model::system::System;
use crate::text::processing::TextProcessing;

/// Shorter n-grams, and shorter sentences, recur in any text.
const MIN_TELLING_ORDER: usize = 4;
const MIN_TELLING_WORDS: usize = 10;
/// An LM has seen a dev set if it covers this share of its long references, and this many.
const MIN_COVERED_SHARE: f64 = 0.3;
const MIN_COVERED: usize = 3;

/// Each translation is scored against its own reference and against so many others.
const OTHER_REFERENCES: usize = 9;
/// The own one must win this share of the comparisons. By chance it wins half.
const MIN_WIN_SHARE: f64 = 0.62;
/// The sentences that it takes to tell, and the most that are translated.
const MIN_COMPARED: usize = 20;
const MAX_COMPARED: usize = 200;

/// `dev` without the sentences whose reference one of `lms` was evidently estimated from. That finds
/// monolingual text, and the training pairs of a grammar that has no record of them.
pub(crate) fn unseen_by<'a>(
    dev: &DevSet,
    lms: impl IntoIterator<Item = &'a LanguageModel>,
    text: TextProcessing,
) -> DevSet {
    let has_seen = |lm: &&LanguageModel| has_seen(lm, dev, text);
    let lms = lms.into_iter().filter(has_seen).collect_vec();
    dev.filtered(|_, sentence| !lms.iter().any(|lm| covers(lm, sentence, text)))
}

/// Whether `lm` was evidently estimated from a good part of the references of `dev`.
pub(crate) fn has_seen(lm: &LanguageModel, dev: &DevSet, text: TextProcessing) -> bool {
    let is_long = |one: &&DevSentence| words(&one.references[0]).count() >= MIN_TELLING_WORDS;
    let long = dev.sentences.iter().filter(is_long).collect_vec();
    let covered = long.iter().filter(|sentence| covers(lm, sentence, text)).count();
    !lm.is_over_classes()
        && lm.order() >= MIN_TELLING_ORDER
        && covered >= MIN_COVERED
        && covered as f64 >= MIN_COVERED_SHARE * long.len() as f64
}

fn covers(lm: &LanguageModel, sentence: &DevSentence, text: TextProcessing) -> bool {
    sentence.references.iter().any(|reference| lm.covers(words(&text.tokens(reference))))
}

/// Refuses a `model` whose first LM lacks most of the references' words that its grammar can write.
pub(crate) fn check_lm_language(dev: &DevSet, model: &System) -> Result<(), Refusal> {
    let Some(lm) = model.decoder.language_models().first() else { return Ok(()) };
    let references = dev.sentences.iter().map(|one| model.text.tokens(&one.references[0]));
    let references = references.collect_vec();
    let is_written = |word: &&str| {
        word.contains(char::is_alphabetic) && model.grammar.target_words().id(word).is_some()
    };
    let written = references.iter().flat_map(|line| words(line)).filter(is_written).collect_vec();
    let unknown = written.iter().filter(|word| lm.is_unknown(lm.word(word))).count();
    if 3 * unknown <= 2 * written.len() {
        return Ok(());
    }
    let cause = format!(
        "the LM lacks {unknown} of the {} words of the references that the grammar has; it seems \
         to be of another language, or of subwords",
        written.len()
    );
    Err(Refusal { cause })
}

/// Refuses a dev set whose references are no closer to the translations of their own sources than
/// to others. Tuning on it would gain a little, and ruin the weights.
pub(crate) fn check_related(dev: &DevSet, model: &System) -> Result<()> {
    let stride = dev.sentences.len().div_ceil(MAX_COMPARED);
    let sample = dev.filtered(|place, one| place % stride == 0 && !one.source.tokens.is_empty());
    let count = sample.sentences.len();
    if count < MIN_COMPARED {
        return Ok(());
    }
    let mut quick = model.clone().without_reranker();
    quick.decoder.limits = quick.decoder.limits.fast();
    let criterion = Criterion { metric: TuningMetric::Chrf, ..dev.criterion };
    let references = sample.sentences.iter().map(|one| criterion.references(&one.references));
    let references = references.collect_vec();
    let (mut wins, mut losses) = (0, 0);
    for (place, translation) in sample.translate(&quick)?.iter().enumerate() {
        let score = |place: usize| references[place % count].statistics(translation).score();
        let own = score(place);
        for other in
            (1..=OTHER_REFERENCES).map(|step| score(place + step * count / (OTHER_REFERENCES + 1)))
        {
            wins += usize::from(own > other);
            losses += usize::from(own < other);
        }
    }
    if wins as f64 >= MIN_WIN_SHARE * (wins + losses) as f64 {
        return Ok(());
    }
    let cause = "the dev references are no more like the translations of their own sources than \
                 like those of other lines; they seem to be for another source, or in another language";
    Err(Refusal { cause: cause.to_owned() }.into())
}
