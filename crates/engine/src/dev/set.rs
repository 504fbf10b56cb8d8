//! The sentences that weights are chosen on.

use hiero_corpus::checks::{fingerprint, pair_fingerprint};
use hiero_io::Result;
use hiero_metrics::{Criterion, References, Statistics, TuningMetric};
use itertools::Itertools;
use serde::Serialize;

use crate::event::{Event, Observer};
use crate::model::system::System;
use crate::text::source_line::SourceLine;
use crate::translate::engine::Engine;

/// Sentences to tune on, with references for the score of the output as users will compute it.
pub struct DevSet {
    pub sentences: Vec<DevSentence>,
    pub criterion: Criterion,
    /// How many references each sentence has.
    pub reference_count: usize,
}

#[derive(Clone)]
pub struct DevSentence {
    pub source: SourceLine,
    pub references: Vec<String>,
    /// The same, ready for the set's criterion.
    pub prepared: References,
}

/// A score on the dev set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The metric.
    pub metric: TuningMetric,
    /// From 0 to 100.
    pub score: f64,
    /// How it was computed.
    pub signature: String,
}

/// A system's scores on a dev set.
pub struct DevScores {
    /// BLEU.
    pub bleu: Score,
    /// The metric that was tuned for, if that is another.
    pub other: Option<Score>,
}

impl DevSentence {
    pub fn new(source: SourceLine, references: Vec<String>, criterion: Criterion) -> Self {
        Self { source, prepared: criterion.references(&references), references }
    }

    /// The fingerprint of its source as a pair with each of its references.
    pub fn pair_fingerprints(&self) -> impl Iterator<Item = u64> {
        let source = fingerprint(&self.source.joined());
        let pair =
            move |reference: &String| Some(pair_fingerprint(source?, fingerprint(reference)?));
        self.references.iter().filter_map(pair)
    }
}

impl DevSet {
    /// The sentences that `is_kept` accepts. It sees each once, in order, after its place.
    pub fn filtered(&self, mut is_kept: impl FnMut(usize, &DevSentence) -> bool) -> Self {
        let kept = self.sentences.iter().enumerate().filter(|&(place, one)| is_kept(place, one));
        Self { sentences: kept.map(|(_, sentence)| sentence.clone()).collect(), ..*self }
    }

    /// The words of its sources.
    pub fn words(&self) -> usize {
        self.sentences.iter().map(|sentence| sentence.source.tokens.len()).sum()
    }

    pub fn translate(&self, model: &System) -> Result<Vec<String>> {
        Engine::of_system(model)
            .translate_tokens(&self.sentences.iter().map(|sentence| &sentence.source).collect_vec())
    }

    /// Those of one translation of each sentence.
    pub fn statistics(&self, translations: &[String]) -> Statistics {
        let pairs = self.sentences.iter().zip(translations);
        pairs.map(|(sentence, translation)| sentence.prepared.statistics(translation)).sum()
    }

    /// Those of one translation of each sentence.
    pub fn scores(&self, translations: &[String]) -> DevScores {
        let score = |metric| {
            let criterion = Criterion { metric, ..self.criterion };
            let statistics =
                self.sentences.iter().zip(translations).map(|(sentence, translation)| {
                    criterion.references(&sentence.references).statistics(translation)
                });
            let signature = criterion.scorer().signature(self.reference_count);
            Score { metric, score: statistics.sum::<Statistics>().score(), signature }
        };
        let other = Some(self.criterion.metric).filter(|&metric| metric != TuningMetric::Bleu);
        DevScores { bleu: score(TuningMetric::Bleu), other: other.map(score) }
    }

    /// Warns if the references are not tokenized or cased as the `outputs` are.
    pub fn warn_if_unlike(&self, outputs: &[String], observer: Observer) {
        let references = self.sentences.iter().flat_map(|sentence| &sentence.references);
        let (outputs, references) =
            (outputs.iter().map(String::as_str), references.map(String::as_str));
        if let Some(warning) = self.criterion.reading.mismatch_warning(outputs, references) {
            observer(Event::Warning(&warning));
        }
    }

    /// Warns if `model` lacks most words of the source.
    pub fn warn_if_foreign(&self, model: &System, observer: Observer) {
        let model = model.first_leg.as_deref().unwrap_or(model);
        let vocabulary = model.grammar.source_words();
        let tokens = self.sentences.iter().flat_map(|sentence| sentence.source.words());
        let keys = tokens.filter_map(|token| model.text.key(token));
        let balance: isize =
            keys.map(|key| if vocabulary.id(&key).is_some() { 1 } else { -1 }).sum();
        if balance < 0 {
            observer(Event::Warning(
                "most words of the dev source are not in the training source; are its source and reference swapped, or tokenized differently?",
            ));
        }
    }
}
