//! What all threads share: the LMs, the feature weights and the limits of the search. The rules
//! are given with each sentence.

use std::sync::Arc;

use hiero_grammar::{Revision, RuleSource};
use hiero_io::{Error, Result};
use hiero_lm::LanguageModel;
use hiero_nbest::Weights;

use crate::features::{Feature, FeatureIndex, FeatureSink, WeightedSum, default_weights};
use crate::limits::Limits;
use crate::lm_cursors::{LmStates, MAX_LANGUAGE_MODELS};
use crate::rule_filter::RuleFilter;
use crate::span::Span;

/// The log-linear model and the limits of its search. Each thread uses it through a `Worker`.
#[derive(Clone)]
pub struct Decoder {
    lms: Arc<[LanguageModel]>,
    weights: Weights,
    /// Where each of a rule's feature values goes in a feature vector.
    pub(crate) rule_features: Vec<FeatureIndex>,
    pub(crate) filter: Option<Arc<dyn RuleFilter>>,
    /// It changes whenever the weights or the filter are set, which tells workers that their cached
    /// scores are stale.
    pub(crate) revision: Revision,
    /// How much of the search space is searched.
    pub limits: Limits,
}

impl Decoder {
    /// A decoder with untuned weights and the default limits, for any source of rules that has the
    /// same features as `rules`. It takes up to [`MAX_LANGUAGE_MODELS`] LMs.
    pub fn new(rules: &impl RuleSource, lms: Vec<LanguageModel>) -> Result<Self> {
        if lms.len() > MAX_LANGUAGE_MODELS {
            let count = lms.len();
            return Err(Error::Invalid(format!(
                "{count} language models; the limit is {MAX_LANGUAGE_MODELS}"
            )));
        }
        let are_over_classes = lms.iter().map(LanguageModel::is_over_classes);
        let weights =
            default_weights(are_over_classes, rules.starting_weights(), rules.has_orientations());
        let index = |(name, _)| FeatureIndex(weights.position(name).expect("each has a weight"));
        Ok(Self {
            rule_features: rules.starting_weights().map(index).collect(),
            lms: lms.into(),
            weights,
            filter: None,
            revision: Revision::unique(),
            limits: Limits::default(),
        })
    }

    /// The LMs.
    #[inline]
    pub fn language_models(&self) -> &[LanguageModel] {
        &self.lms
    }

    /// The weights, whose names are those of a candidate's features.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Sets all the weights, in the order of their names.
    pub fn set_weights(&mut self, values: &[f32]) {
        self.weights.values_mut().copy_from_slice(values);
        self.revision = Revision::unique();
    }

    /// Sets the filter of rules. Its word ids must be those of the rules that it is used with.
    pub fn set_filter(&mut self, filter: Option<Arc<dyn RuleFilter>>) {
        (self.filter, self.revision) = (filter, Revision::unique());
    }

    pub(crate) fn weight(&self, feature: Feature) -> f32 {
        self.weights.values()[feature as usize]
    }

    /// The model score of the features that `add_features` gives.
    #[inline(always)]
    pub(crate) fn score(&self, add_features: impl FnOnce(&mut WeightedSum)) -> f32 {
        let mut sum = WeightedSum::new(self.weights.values());
        add_features(&mut sum);
        sum.score
    }

    /// Adds the probability that a user gave a forced translation. As in Moses, it counts as the
    /// first feature of a rule, which in an extracted grammar is the probability of the target.
    pub(crate) fn add_given_probability(&self, log_probability: f32, sink: &mut impl FeatureSink) {
        self.rule_features.first().into_iter().for_each(|&first| sink.add(first, log_probability));
    }

    /// The LMs' states after `<s>`.
    pub(crate) fn initial_lm_states(&self) -> LmStates {
        std::array::from_fn(|index| self.lms.get(index).map(|lm| lm.begin()).unwrap_or_default())
    }

    /// Adds the LMs' log probabilities of `</s>` in `states`.
    pub(crate) fn add_end_of_sentence(&self, states: &LmStates, sink: &mut impl FeatureSink) {
        for (index, (lm, &state)) in self.lms.iter().zip(states).enumerate() {
            let (score, _) = lm.score(state, lm.end_of_sentence());
            sink.add(FeatureIndex::lm_score(index), score);
        }
    }

    /// How far below the best of its beam a hypothesis may score before it is pruned. It is in
    /// proportion to the LMs' weights, so that scaling all the weights changes no result.
    pub(crate) fn beam_threshold(&self) -> f32 {
        let weight = |lm| self.weights.values()[FeatureIndex::lm_score(lm).0].abs();
        let scale: f32 = (0..self.lms.len()).map(weight).sum();
        if scale > 0.0 { self.limits.relative_threshold() * scale } else { f32::INFINITY }
    }

    #[inline]
    pub(crate) fn max_span(&self) -> u8 {
        self.limits.max_span.clamp(1, u8::MAX.into()) as u8
    }

    /// The furthest source position at which a rule may end, when it is applied to the untranslated
    /// `span`. Only a gap that is last in both the source and the target may reach beyond it.
    #[inline]
    pub(crate) fn max_rule_end(&self, span: Span) -> u8 {
        span.end.min(span.start.saturating_add(self.max_span()))
    }

    /// The most words that a phrase may jump over. Those words become an untranslated span, so the
    /// limit is capped at [`Self::max_span`]. Every span is then at most that wide, except for
    /// those that end the sentence.
    #[inline]
    pub(crate) fn max_jump(&self) -> u8 {
        self.limits.max_jump.min(self.max_span().into()) as u8
    }
}
