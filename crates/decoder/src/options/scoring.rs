//! Turns rules into translation options, a batch at a time so that the LMs' cache misses overlap.
//!
//! An option is a rule with all the scores that do not depend on the sentence. Its lexicalized
//! reordering score depends on its *orientation* (which of its neighbouring source words are still
//! untranslated), so it has a score for each orientation.

use std::hash::BuildHasher;
use std::ops::Range;

use hiero_corpus::WordId;
use hiero_grammar::{
    Orientation, OrientationCounts, PerOrientation, RuleOffset, RuleSource, TargetNormalizedRule,
};
use hiero_lm::{LmState, LmWord};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::decoder::Decoder;
use crate::features::{Feature, FeatureIndex, FeatureSink, OrientationModel};
use crate::lm_cursors::{LmCursors, LmStates, PerLm, Sequence};

/// Scores are capped, so that their sums stay finite whatever values a stored rule has.
const MAX_SCORE: f32 = 1e25;

/// The orientation scores of rules that occurred at most this often in training are cached by their
/// orientation counts.
const MAX_RARE_COUNT: u64 = 8;

/// A rule as the search needs it.
#[derive(Clone, Copy)]
pub(crate) struct TranslationOption {
    /// The cache's copy of the rule. `None` for a pass-through option, which is what a source word
    /// without a rule gets.
    pub rule: Option<RuleOffset>,
    /// The weighted features that depend only on the rule and its orientation.
    pub scores: PerOrientation<f32>,
    /// The weighted LM scores of its target words, with no context before them.
    pub lm_estimate: f32,
    /// A 64-bit hash of its target words. As a `u64`, it would pad each option by four bytes.
    pub target_hash: [u32; 2],
    /// Where its [`ScoredWord`]s start in their list: all for the first LM, then all for the next.
    pub first_word: u32,
    /// The number of target words.
    pub length: u32,
}

impl TranslationOption {
    /// Its score in `orientation`, with no LM context.
    #[inline]
    pub fn estimate(&self, orientation: Orientation) -> f32 {
        self.scores[orientation] + self.lm_estimate
    }

    /// Its estimate in the orientation that suits it best.
    pub fn best_estimate(&self) -> f32 {
        self.scores.values().fold(f32::MIN, f32::max) + self.lm_estimate
    }

    /// The indices of its [`ScoredWord`]s for the LM with this index.
    #[inline]
    pub fn words(&self, lm: usize) -> Range<usize> {
        let start = self.first_word as usize + lm * self.length as usize;
        start..start + self.length as usize
    }

    /// Each LM's id of each of its target words, given the list of [`ScoredWord`]s.
    #[inline]
    pub fn lm_words<'w>(
        &self,
        decoder: &Decoder,
        words: &'w [ScoredWord],
    ) -> impl Iterator<Item = PerLm<LmWord>> + use<'w> {
        let (lm_count, length) = (decoder.lm_count(), self.length as usize);
        self.words(0).map(move |first| {
            std::array::from_fn(|lm| {
                if lm < lm_count { words[first + lm * length].word } else { LmWord::default() }
            })
        })
    }

    /// Each LM's log probability of its target words after `states`, which are advanced. It takes
    /// one word at a time, as a cache LM needs.
    pub fn score_words(
        &self,
        decoder: &Decoder,
        words: &[ScoredWord],
        states: &mut LmStates,
    ) -> PerLm<f32> {
        self.lm_words(decoder, words).fold(PerLm::default(), |sums: PerLm<f32>, word| {
            let scores = decoder.score_word(states, word);
            std::array::from_fn(|lm| sums[lm] + scores[lm])
        })
    }
}

/// A target word of an option, as one LM scores it with no context before the option.
#[derive(Clone, Copy)]
pub(crate) struct ScoredWord {
    pub word: LmWord,
    /// The LM's state after it.
    pub state: LmState,
    /// The log probability of the option's words after it.
    pub suffix_score: f32,
}

/// An option that has yet to be kept or dropped.
pub(super) struct PendingOption {
    pub option: TranslationOption,
    /// Whether its two gaps change places in the target.
    pub swapped: bool,
    /// How many options were added to the batch before it.
    pub index: usize,
}

/// A batch of options. Their LM scores are valid after [`Self::finish`].
#[derive(Default)]
pub(super) struct OptionScorer {
    pub orientation_model: OrientationModel,
    pub options: Vec<PendingOption>,
    pub words: Vec<ScoredWord>,
    /// Each LM's id for the target words met so far.
    lm_words: FxHashMap<WordId, PerLm<LmWord>>,
    /// Most rules are rare, and so many have the same orientation counts.
    rare_orientation_scores: FxHashMap<OrientationCounts, PerOrientation<f32>>,
    /// The target words of the option being added.
    target: Vec<PerLm<LmWord>>,
    cursors: LmCursors,
}

impl OptionScorer {
    /// The scorer caches word ids and scores, so it must be used only with these `rules`, and with
    /// one decoder's LMs and weights.
    pub fn new(rules: &impl RuleSource) -> Self {
        Self { orientation_model: OrientationModel::new(rules), ..Self::default() }
    }

    /// Empties the batch.
    pub fn clear(&mut self) {
        self.options.clear();
        self.words.clear();
    }

    pub fn add_rule(
        &mut self,
        decoder: &Decoder,
        rules: &impl RuleSource,
        rule: &TargetNormalizedRule,
    ) {
        self.target.clear();
        for word in rule.target() {
            let look_up = || decoder.lm_words(rules.target_word(word));
            self.target.push(*self.lm_words.entry(word).or_insert_with(look_up));
        }
        self.add(decoder, Some(rule));
    }

    /// Adds an option without a rule, whose target is `words`.
    pub fn add_pass_through<'w>(
        &mut self,
        decoder: &Decoder,
        words: impl Iterator<Item = &'w str> + Clone,
        log_probability: f32,
    ) {
        self.target.clear();
        self.target.extend(words.clone().map(|word| decoder.lm_words(word)));
        self.add(decoder, None);
        let bonus = decoder.score(|sum| decoder.add_given_probability(log_probability, sum));
        let PendingOption { option, .. } = self.options.last_mut().expect("it was just added");
        option.scores = PerOrientation::from_fn(|orientation| option.scores[orientation] + bonus);
        option.target_hash = bytemuck::cast(FxBuildHasher.hash_one(words.collect::<Vec<_>>()));
    }

    fn add(&mut self, decoder: &Decoder, rule: Option<&TargetNormalizedRule>) {
        let (lms, index) = (decoder.language_models(), self.options.len());
        let (first_word, length) = (self.words.len() as u32, self.target.len() as u32);
        for lm in 0..decoder.lm_count() {
            let start = self.words.len();
            let unscored = |ids: &PerLm<LmWord>| ScoredWord {
                word: ids[lm],
                state: LmState::EMPTY,
                suffix_score: 0.0,
            };
            self.words.extend(self.target.iter().map(unscored));
            if let (Some(first), None) = (self.words.get(start), &decoder.cache) {
                let (words, context, first_word) =
                    (start..self.words.len(), LmState::EMPTY, first.word);
                self.cursors.push(lms, Sequence { item: index, lm, words, first_word, context });
            }
        }
        let rule_score = decoder.score(|sum| {
            self.target.iter().for_each(|&word| decoder.add_unknown_word(word, sum));
            add_rule_features(decoder, rule, length, sum);
        });
        let counts = rule.map(TargetNormalizedRule::orientations).unwrap_or_default();
        let orientation_scores = self.orientation_scores(decoder, counts);
        let scores = PerOrientation::from_fn(|orientation| {
            // Not `clamp`, which keeps a NaN.
            (-MAX_SCORE).max(rule_score + orientation_scores[orientation]).min(MAX_SCORE)
        });
        let option = TranslationOption {
            rule: None,
            target_hash: bytemuck::cast(rule.map_or(0, TargetNormalizedRule::target_fingerprint)),
            scores,
            lm_estimate: 0.0,
            first_word,
            length,
        };
        let swapped = rule.is_some_and(TargetNormalizedRule::is_swapped);
        self.options.push(PendingOption { option, swapped, index });
    }

    /// The weighted orientation features of a rule with these `counts`.
    fn orientation_scores(
        &mut self,
        decoder: &Decoder,
        counts: OrientationCounts,
    ) -> PerOrientation<f32> {
        let compute = || {
            let orientations = self.orientation_model.given_rule(counts);
            PerOrientation::from_fn(|it| decoder.score(|sum| orientations.add_features(it, sum)))
        };
        match counts.total() {
            ..=MAX_RARE_COUNT => {
                *self.rare_orientation_scores.entry(counts).or_insert_with(compute)
            }
            _ => compute(),
        }
    }

    /// Runs the LMs over the words of all options in the batch.
    pub fn finish(&mut self, decoder: &Decoder) {
        if decoder.cache.is_some() {
            for PendingOption { option, .. } in &mut self.options {
                let scores = option.score_words(decoder, &self.words, &mut LmStates::default());
                option.lm_estimate = decoder.score(|sum| decoder.add_lm_scores(&scores, sum));
            }
            return;
        }
        let lms = decoder.language_models();
        // Each word's own score is put in `suffix_score`, and the loop below turns those into sums.
        self.cursors.run(lms, |cursor, score, state| {
            let word = &mut self.words[cursor.word as usize];
            (word.state, word.suffix_score) = (state, score);
            (cursor.word < cursor.last_word).then(|| self.words[cursor.word as usize + 1].word)
        });
        for PendingOption { option, .. } in &mut self.options {
            option.lm_estimate = decoder.score(|sum| {
                for lm in 0..lms.len() {
                    let mut total = 0.0;
                    for word in self.words[option.words(lm)].iter_mut().rev() {
                        (word.suffix_score, total) = (total, total + word.suffix_score);
                    }
                    sum.add(FeatureIndex::lm_score(lm), total);
                }
            });
        }
    }
}

/// Adds the features that an option of `length` target words has wherever it is used.
#[inline]
pub(super) fn add_rule_features(
    decoder: &Decoder,
    rule: Option<&TargetNormalizedRule>,
    length: u32,
    sink: &mut impl FeatureSink,
) {
    sink.add(Feature::WordCount, length as f32);
    sink.add(Feature::RuleCount, 1_f32);
    let Some(rule) = rule else { return sink.add(Feature::PassThrough, 1_f32) };
    let indices = decoder.rule_features.iter();
    indices.zip(rule.features()).for_each(|(&index, value)| sink.add(index, value));
}
