//! What all threads share: the models, their weights and the limits of the search.

use std::sync::Arc;

use hiero_grammar::Grammar;
use hiero_lm::LanguageModel;
use hiero_nbest::Weights;
use hiero_text::{Error, Result};
use itertools::Itertools;

use crate::Limits;
use crate::feature::{self, SEARCH_FEATURES};
use crate::span::Span;

/// The most LMs that one search takes.
pub const MAX_LANGUAGE_MODELS: usize = 3;

/// The untuned weight that the LMs share, which the other untuned weights are in balance with.
const LM_WEIGHT: f32 = 2.15;

/// A grammar and the LMs that it is intersected with.
pub struct Models {
    pub(crate) grammar: Grammar,
    pub(crate) lms: Vec<LanguageModel>,
}

impl Models {
    /// Joins a grammar and up to [`MAX_LANGUAGE_MODELS`] LMs.
    pub fn new(grammar: Grammar, lms: Vec<LanguageModel>) -> Result<Arc<Self>> {
        if lms.len() > MAX_LANGUAGE_MODELS {
            let count = lms.len();
            return Err(Error::Invalid(format!(
                "{count} language models; the limit is {MAX_LANGUAGE_MODELS}"
            )));
        }
        Ok(Arc::new(Self { grammar, lms }))
    }

    /// The grammar.
    pub fn grammar(&self) -> &Grammar {
        &self.grammar
    }

    /// The LMs.
    pub fn language_models(&self) -> &[LanguageModel] {
        &self.lms
    }
}

/// Every feature with the weight that tuning starts from, given for each LM whether it is over
/// word classes, and the grammar's features with theirs.
pub fn default_weights<'a>(
    lms: impl Iterator<Item = bool>,
    rule_features: impl Iterator<Item = (&'a str, f32)>,
    has_orientations: bool,
) -> Weights {
    let search = SEARCH_FEATURES
        .iter()
        .map(|&(name, weights)| (name.to_owned(), weights[usize::from(!has_orientations)]));
    let mut seen = [0; 2];
    let name_and_share = |over_classes| {
        let (kind, share) =
            if over_classes { ("ClassModel", 0.45) } else { ("LanguageModel", 1.0) };
        seen[usize::from(over_classes)] += 1;
        match seen[usize::from(over_classes)] {
            1 => (kind.to_owned(), share),
            number => (format!("{kind}{number}"), 0.2),
        }
    };
    let lms: Vec<(String, f32)> = lms.map(name_and_share).collect();
    let total: f32 = lms.iter().map(|lm| lm.1).sum();
    let lms = lms.into_iter().flat_map(|(name, share)| {
        [(name.clone(), LM_WEIGHT * share / total), (name + "Unknown", 0.0)]
    });
    let rules = rule_features.map(|(name, weight)| (name.to_owned(), weight));
    search.chain(lms).chain(rules).unique_by(|feature| feature.0.clone()).collect()
}

/// Models with weights and limits. It is immutable, and each thread has a [`Worker`](crate::Worker).
#[derive(Clone)]
pub struct Decoder {
    pub(crate) models: Arc<Models>,
    pub(crate) weights: Weights,
    /// The places of the grammar's features among the weights.
    pub(crate) rule_places: Vec<usize>,
    /// How much of the search space is searched.
    pub limits: Limits,
}

impl Decoder {
    /// A decoder with untuned weights and the default limits.
    pub fn new(models: Arc<Models>) -> Self {
        let lms = models.lms.iter().map(LanguageModel::is_over_classes);
        let grammar = &models.grammar;
        let weights = default_weights(lms, grammar.starting_weights(), grammar.has_orientations());
        let place = |name: &String| weights.position(name).expect("each has a weight");
        let rule_places = grammar.feature_names().iter().map(place).collect();
        Self { weights, rule_places, models, limits: Limits::default() }
    }

    /// Sets all the weights, in the order of their names.
    pub fn set_weights(&mut self, values: &[f32]) {
        self.weights.values_mut().copy_from_slice(values);
    }

    /// The models.
    pub fn models(&self) -> &Arc<Models> {
        &self.models
    }

    /// The weights, whose names are those of a candidate's features.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// How far below a beam's best a hypothesis may be. Scaling all the weights scales it alike.
    pub(crate) fn margin(&self) -> f32 {
        let lms = 0..self.models.lms.len();
        let scale: f32 =
            lms.map(|lm| self.weights.values()[feature::language_model(lm)].abs()).sum();
        if scale > 0.0 { self.limits.threshold() * scale } else { f32::INFINITY }
    }

    pub(crate) fn max_span(&self) -> u8 {
        self.limits.max_span.clamp(1, u8::MAX.into()) as u8
    }

    /// Where in `span` a rule must end, unless its last gap is last in the target too.
    #[inline]
    pub(crate) fn reach(&self, span: Span) -> u8 {
        span.end.min(span.start.saturating_add(self.max_span()))
    }

    /// Never above [`Self::max_span`], so that only a span at the end of a piece can be wider.
    pub(crate) fn max_jump(&self) -> u8 {
        self.limits.max_jump.min(self.max_span().into()) as u8
    }
}
