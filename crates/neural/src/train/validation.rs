//! Evaluates weights on the dev sets: loss, BLEU and context distances.
//!
//! A *context distance* measures how much the decoder's attention output depends on the source
//! language: see [`context_distances`].

use std::collections::BTreeMap;

use hiero_metrics::BleuStatistics;
use itertools::Itertools;

use crate::analysis::context_distances;
use crate::backend::SentencePair;
use crate::beam::BeamSearch;
use crate::parallel_text::EncodedText;
use crate::text::direction::Direction;
use crate::translator::{NeuralRequest, Translator};

pub struct DevSets {
    /// The dev sets, each with its two sides.
    pub sets: Vec<Vec<EncodedText>>,
    /// Whether each set is evaluated only from its first language to its second.
    pub one_way: bool,
    /// A multi-way parallel text, whose context vectors are compared. It may be empty.
    pub multiway_text: Vec<EncodedText>,
}

pub struct Validation {
    /// The mean cross-entropy per subword, without label smoothing.
    pub loss: f64,
    /// The BLEU of each direction, by greedy search.
    pub bleu: BTreeMap<String, f64>,
    pub context_distances: BTreeMap<String, f64>,
}

impl Validation {
    pub fn mean_bleu(&self) -> f64 {
        mean(&self.bleu)
    }
}

/// The mean of the `scores` of all directions.
pub fn mean(scores: &BTreeMap<String, f64>) -> f64 {
    scores.values().sum::<f64>() / scores.len() as f64
}

impl DevSets {
    /// The source and the target of each direction to evaluate.
    fn directions(&self) -> impl Iterator<Item = (&EncodedText, &EncodedText)> {
        let count = if self.one_way { 1 } else { 2 };
        self.sets
            .iter()
            .flat_map(move |set| [(&set[0], &set[1]), (&set[1], &set[0])].into_iter().take(count))
    }

    /// The mean cross-entropy per subword over all directions.
    pub fn loss(&self, translator: &Translator) -> f64 {
        let pairs = self
            .directions()
            .flat_map(|(from, to)| {
                from.ids.iter().zip(&to.ids).map(|(source, target)| SentencePair {
                    source,
                    target,
                    tag: to.language.tag(),
                })
            })
            .collect_vec();
        let scores = translator.score(&pairs);
        -scores.into_iter().map(|scores| f64::from(scores.log_probability)).sum::<f64>()
            / pairs.iter().map(|pair| pair.target.len() + 1).sum::<usize>() as f64
    }

    /// The BLEU of each direction. Dev sets with the same direction are pooled.
    pub fn bleu(&self, translator: &Translator, search: BeamSearch) -> BTreeMap<String, f64> {
        let mut totals = BTreeMap::<String, BleuStatistics>::new();
        for (from, to) in self.directions() {
            let (lines, direction) = (
                from.sources.iter().collect_vec(),
                Direction::new(&translator.model, Some(from.language), to.language),
            );
            let lists = translator.translate(&lines, &direction, NeuralRequest::best(search));
            let statistics = translator.bleu_statistics(&lines, &lists, &direction, &to.lines);
            *totals
                .entry(translator.model.manifest.direction(from.language, to.language))
                .or_default() += statistics.into_iter().sum();
        }
        totals.into_iter().map(|(direction, total)| (direction, total.score())).collect()
    }

    /// Evaluates a `translator`, whose `loss` has already been computed.
    pub fn validate(&self, translator: &Translator, loss: f64) -> Validation {
        Validation {
            loss,
            bleu: self.bleu(translator, BeamSearch::GREEDY),
            context_distances: context_distances(translator, &self.multiway_text),
        }
    }
}
