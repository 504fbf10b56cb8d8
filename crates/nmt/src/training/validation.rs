//! Judges weights on the dev sets.

use std::collections::BTreeMap;

use hiero_metrics::BleuStatistics;
use itertools::Itertools;
use tch::Tensor;

use crate::analysis::context_distances;
use crate::batch::Pair;
use crate::beam::Search;
use crate::model::Model;
use crate::sides::Side;
use crate::translator::Translator;

pub struct DevSets {
    /// Each has two sides.
    pub sets: Vec<Vec<Side>>,
    pub one_way: bool,
    /// Text in three or more languages, whose context vectors are compared; or none.
    pub probe: Vec<Side>,
}

pub struct Validation {
    /// The cross-entropy for each subword, without smoothing.
    pub loss: f64,
    /// For each direction, by greedy search.
    pub bleu: BTreeMap<String, f64>,
    pub context_distances: BTreeMap<String, f64>,
}

impl Validation {
    pub fn mean_bleu(&self) -> f64 {
        self.bleu.values().sum::<f64>() / self.bleu.len() as f64
    }
}

impl DevSets {
    fn directions(&self) -> impl Iterator<Item = (&Side, &Side)> {
        self.sets.iter().flat_map(|set| {
            [(&set[0], &set[1]), (&set[1], &set[0])].into_iter().take(if self.one_way {
                1
            } else {
                2
            })
        })
    }

    pub fn loss(&self, model: &Model, weights: &Tensor) -> f64 {
        let pairs = self
            .directions()
            .flat_map(|(from, to)| {
                from.ids.iter().zip(&to.ids).map(|(source, target)| Pair {
                    source,
                    target,
                    tag: to.language.tag(),
                })
            })
            .collect_vec();
        let scores = Translator::new(model, weights, Search::GREEDY).score(&pairs);
        -scores.into_iter().map(|scores| f64::from(scores.log_probability)).sum::<f64>()
            / pairs.iter().map(|pair| pair.target.len() + 1).sum::<usize>() as f64
    }

    /// Judges `weights`, whose `loss` is known. Sets of one direction count as one.
    pub fn validate(&self, model: &Model, weights: &Tensor, loss: f64) -> Validation {
        let translator = Translator::new(model, weights, Search::GREEDY);
        let mut totals = BTreeMap::<String, BleuStatistics>::new();
        for (from, to) in self.directions() {
            let statistics = translator.judge(&translator.best(&from.ids, to.language), &to.lines);
            *totals.entry(model.manifest.direction(from.language, to.language)).or_default() +=
                statistics.into_iter().sum();
        }
        let bleu =
            totals.into_iter().map(|(direction, total)| (direction, total.score())).collect();
        Validation { loss, bleu, context_distances: context_distances(&translator, &self.probe) }
    }
}
