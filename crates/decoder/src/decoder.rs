//! What all threads share: the models, their weights and the limits of the search.

use std::sync::Arc;

use hiero_grammar::Grammar;
use hiero_lm::LanguageModel;
use hiero_nbest::Weights;
use hiero_text::{Error, Result};

use crate::Limits;
use crate::feature::SEARCH_FEATURES;

/// The most LMs that one search takes.
pub const MAX_LANGUAGE_MODELS: usize = 3;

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

    /// Every feature, with the weight that tuning starts from.
    fn default_weights(&self) -> Weights {
        let search = SEARCH_FEATURES.iter().map(|&(name, weight)| (name.to_owned(), weight));
        let lms = (1..=self.lms.len()).flat_map(|number| {
            let (name, weight) = match number {
                1 => ("LanguageModel".to_owned(), 1.0),
                _ => (format!("LanguageModel{number}"), 0.1),
            };
            let unknown = format!("{name}Unknown");
            [(name, weight), (unknown, 0.0)]
        });
        let rules = self
            .grammar
            .feature_names()
            .iter()
            .map(|name| (name.clone(), hiero_grammar::default_weight(name)));
        search.chain(lms).chain(rules).collect()
    }
}

/// Models with weights and limits. It is immutable, and each thread has a [`Worker`](crate::Worker).
#[derive(Clone)]
pub struct Decoder {
    pub(crate) models: Arc<Models>,
    pub(crate) weights: Weights,
    /// How much of the search space is searched.
    pub limits: Limits,
}

impl Decoder {
    /// A decoder with untuned weights and the default limits.
    pub fn new(models: Arc<Models>) -> Self {
        Self { weights: models.default_weights(), models, limits: Limits::default() }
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

    pub(crate) fn max_span(&self) -> u8 {
        self.limits.max_span.clamp(1, u8::MAX.into()) as u8
    }

    /// Never above [`Self::max_span`], so that only a span at the end of a piece can be wider.
    pub(crate) fn max_jump(&self) -> u8 {
        self.limits.max_jump.min(self.max_span().into()) as u8
    }
}
