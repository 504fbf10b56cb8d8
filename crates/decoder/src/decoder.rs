//! What all threads share: the LMs, the feature weights and the limits of the search. The rules
//! are given with each sentence.

use std::sync::Arc;

use hiero_grammar::{Revision, RuleSource};
use hiero_io::{Error, Result};
use hiero_lm::{CacheModel, LanguageModel, LmWord};
use hiero_nbest::Weights;

use crate::features::{Feature, FeatureIndex, FeatureSink, WeightedSum, default_weights};
use crate::limits::Limits;
use crate::lm_cursors::{LmStates, MAX_LANGUAGE_MODELS, PerLm};
use crate::rule_filter::RuleFilter;
use crate::span::Span;

/// The log-linear model and the limits of its search. Each thread uses it through a `Worker`.
#[derive(Clone)]
pub struct Decoder {
    lms: Arc<[LanguageModel]>,
    /// The LM of learned text, which adapts each of the others, with its revision.
    pub(crate) cache: Option<(CacheModel, Revision)>,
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
            cache: None,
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

    /// This decoder, with every LM adapted by `cache`. `revision` must change whenever that does.
    pub fn adapted(&self, cache: &CacheModel, revision: Revision) -> Self {
        Self { cache: Some((cache.clone(), revision)), ..self.clone() }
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

    /// The number of LMs, with any cache LM.
    #[inline]
    pub(crate) fn lm_count(&self) -> usize {
        self.lms.len() + usize::from(self.cache.is_some())
    }

    /// A value for each LM and for any cache LM.
    fn per_lm<T: Default>(
        &self,
        of_lm: impl Fn(&LanguageModel) -> T,
        of_cache: impl Fn(&CacheModel) -> T,
    ) -> PerLm<T> {
        std::array::from_fn(|index| match (self.lms.get(index), &self.cache) {
            (Some(lm), _) => of_lm(lm),
            (None, Some((cache, _))) if index == self.lms.len() => of_cache(cache),
            _ => T::default(),
        })
    }

    /// The LMs' states after `<s>`.
    pub(crate) fn initial_lm_states(&self) -> LmStates {
        self.per_lm(LanguageModel::begin, CacheModel::begin)
    }

    /// Each LM's id of `word`.
    pub(crate) fn lm_words(&self, word: &str) -> PerLm<LmWord> {
        self.per_lm(|lm| lm.word(word), |cache| cache.word(word))
    }

    /// Each LM's log probability of `word` after `states`, which are advanced. The search has a
    /// faster way where there is no cache LM.
    #[inline]
    pub(crate) fn score_word(&self, states: &mut LmStates, word: PerLm<LmWord>) -> PerLm<f32> {
        let (mut scores, count) = (PerLm::default(), self.lms.len());
        for (index, lm) in self.lms.iter().enumerate() {
            (scores[index], states[index]) = lm.score(states[index], word[index]);
        }
        if let Some((cache, _)) = &self.cache {
            let adaptation;
            (adaptation, states[count]) = cache.score(states[count], word[count]);
            scores[..count].iter_mut().for_each(|score| *score = adaptation.of(*score));
        }
        scores
    }

    /// Adds the LMs' log probabilities, which are in the order of the LMs.
    #[inline]
    pub(crate) fn add_lm_scores(&self, scores: &PerLm<f32>, sink: &mut impl FeatureSink) {
        for (lm, &score) in scores[..self.lms.len()].iter().enumerate() {
            sink.add(FeatureIndex::lm_score(lm), score);
        }
    }

    /// Counts `word` as unknown to each LM that lacks it, unless it has been learned.
    #[inline]
    pub(crate) fn add_unknown_word(&self, word: PerLm<LmWord>, sink: &mut impl FeatureSink) {
        if self.cache.as_ref().is_none_or(|(cache, _)| cache.is_unknown(word[self.lms.len()])) {
            for (index, lm) in self.lms.iter().enumerate() {
                sink.add(FeatureIndex::lm_unknown_words(index), lm.is_unknown(word[index]));
            }
        }
    }

    /// Adds the LMs' log probabilities of `</s>` in `states`.
    pub(crate) fn add_end_of_sentence(&self, states: &LmStates, sink: &mut impl FeatureSink) {
        let end = self.per_lm(LanguageModel::end_of_sentence, |_| CacheModel::END_OF_SENTENCE);
        self.add_lm_scores(&self.score_word(&mut states.clone(), end), sink);
    }

    /// The features of a sentence's translation that comes whole, and not from rules: those of its
    /// target `words` and of one rule.
    pub fn features_of_whole<'w>(&self, words: impl Iterator<Item = &'w str>) -> Vec<f32> {
        let (mut features, mut states) =
            (vec![0.0; self.weights.values().len()], self.initial_lm_states());
        for word in words.map(|word| self.lm_words(word)) {
            self.add_lm_scores(&self.score_word(&mut states, word), &mut features);
            self.add_unknown_word(word, &mut features);
            features.add(Feature::WordCount, 1_f32);
        }
        let has_words = features[Feature::WordCount as usize] > 0.0;
        features.add(Feature::RuleCount, has_words);
        self.add_end_of_sentence(&states, &mut features);
        features
    }

    /// The sum of the LMs' absolute weights, which is the scale of the model's scores.
    pub fn total_lm_weight(&self) -> f32 {
        (0..self.lms.len())
            .map(|lm| self.weights.values()[FeatureIndex::lm_score(lm).0].abs())
            .sum()
    }

    /// How far below the best of its beam a hypothesis may score before it is pruned. It is in
    /// proportion to the LMs' weights, so that scaling all the weights changes no result.
    pub(crate) fn beam_threshold(&self) -> f32 {
        let scale = self.total_lm_weight();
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
