//! A dev set in memory: the sentences that weights are tuned on, and the scores of their
//! translations.

use hiero_corpus::checks::{fingerprint, pair_fingerprint};
use hiero_grammar::Grammar;
use hiero_io::Result;
use hiero_metrics::{Criterion, References, Statistics, TuningMetric};
use hiero_tokenize::{Line, parallel_sentences};
use itertools::Itertools;
use serde::Serialize;

use crate::event::{Event, Observer};
use crate::model::system::System;
use crate::text::processing::TextProcessing;
use crate::translate::engine::Engine;

/// Tokenized sentences to tune on, with their references and the *criterion*: the metric, with its
/// tokenizer and case.
pub struct DevSet {
    pub sentences: Vec<DevSentence>,
    pub criterion: Criterion,
    /// How many references each sentence has.
    pub reference_count: usize,
}

#[derive(Clone)]
pub struct DevSentence {
    pub source: Line,
    pub references: Vec<String>,
    /// The references, read as the model's training text was.
    pub reference_lines: Vec<Line>,
    /// The references, prepared for the set's criterion.
    pub prepared_references: References,
}

/// A model's score on the dev set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The metric that was computed.
    pub metric: TuningMetric,
    /// The score, from 0 to 100. Higher is better.
    pub score: f64,
    /// The settings of the metric, as a signature in the style of sacreBLEU.
    pub signature: String,
}

/// A system's scores on a dev set.
pub struct DevScores {
    /// The BLEU score, which is always reported.
    pub bleu: Score,
    /// The score by the tuning metric, unless that is BLEU.
    pub other: Option<Score>,
}

impl DevSentence {
    pub fn new(
        source: Line,
        references: Vec<String>,
        text: &TextProcessing,
        criterion: Criterion,
    ) -> Self {
        let reference_lines =
            references.iter().map(|line| text.target_reader().read_for_training(line)).collect();
        Self {
            source,
            prepared_references: criterion.references(&references),
            reference_lines,
            references,
        }
    }

    /// A hash of its source as a pair with each of its references, by which the pair is found in
    /// training text. It ignores case, spacing and punctuation.
    pub fn pair_fingerprints(&self) -> impl Iterator<Item = u64> {
        self.reference_lines
            .iter()
            .filter_map(|reference| fingerprint_of(&self.source.joined(), &reference.joined()))
    }

    /// Whether `grammar` was extracted from this pair, whole or cut into its sentences.
    pub fn is_in(&self, grammar: &Grammar) -> bool {
        let is_seen = |source: String, target: String| {
            fingerprint_of(&source, &target).is_some_and(|pair| grammar.has_seen_pair(pair))
        };
        let source = &self.source;
        self.reference_lines.iter().any(|reference| {
            let is_seen_sentence =
                |[left, right]: [_; 2]| is_seen(source.joined_at(left), reference.joined_at(right));
            // The first tokenizer gave a protected span its own words, and no class token.
            is_seen(source.joined(), reference.joined())
                || is_seen(source.written_tokens(0..source.tokens.len()), reference.joined())
                || parallel_sentences(source, reference)
                    .is_some_and(|pairs| pairs.into_iter().all(is_seen_sentence))
        })
    }
}

fn fingerprint_of(source: &str, target: &str) -> Option<u64> {
    Some(pair_fingerprint(fingerprint(source)?, fingerprint(target)?))
}

impl DevSet {
    /// The sentences that `is_kept` accepts. It is called once for each, in order, with its index.
    pub fn filtered(&self, mut is_kept: impl FnMut(usize, &DevSentence) -> bool) -> Self {
        let kept =
            self.sentences.iter().enumerate().filter(|&(index, sentence)| is_kept(index, sentence));
        Self { sentences: kept.map(|(_, sentence)| sentence.clone()).collect(), ..*self }
    }

    /// The number of source tokens.
    pub fn token_count(&self) -> usize {
        self.sentences.iter().map(|sentence| sentence.source.tokens.len()).sum()
    }

    /// The best translation of each sentence, detokenized.
    pub fn translate(&self, system: &System) -> Result<Vec<String>> {
        Engine::for_system(system)
            .translate_tokens(&self.sentences.iter().map(|sentence| &sentence.source).collect_vec())
    }

    /// The summed metric statistics of `translations`, which has one for each sentence.
    pub fn statistics(&self, translations: &[String]) -> Statistics {
        let pairs = self.sentences.iter().zip(translations);
        pairs
            .map(|(sentence, translation)| sentence.prepared_references.statistics(translation))
            .sum()
    }

    /// The corpus scores of `translations`, which has one for each sentence.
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
    pub fn warn_if_reference_form_differs(&self, outputs: &[String], observer: Observer) {
        let references = self.sentences.iter().flat_map(|sentence| &sentence.references);
        let (outputs, references) =
            (outputs.iter().map(String::as_str), references.map(String::as_str));
        if let Some(warning) = self.criterion.preprocessing.mismatch_warning(outputs, references) {
            observer(Event::Warning(&warning));
        }
    }

    /// Warns if most source words are unknown to `system`.
    pub fn warn_if_mostly_unknown(&self, system: &System, observer: Observer) {
        // In a pivot, it is the first of the two systems that reads the source.
        let system = system.reading_leg();
        let vocabulary = system.grammar.source_words();
        let tokens = self.sentences.iter().flat_map(|sentence| sentence.source.token_texts());
        let keys = tokens.filter_map(|token| system.text.key(token));
        let known_minus_unknown: isize =
            keys.map(|key| if vocabulary.id(&key).is_some() { 1 } else { -1 }).sum();
        if known_minus_unknown < 0 {
            observer(Event::Warning(
                "most words of the dev source are not in the training source; are its source and reference swapped, or tokenized differently?",
            ));
        }
    }
}
