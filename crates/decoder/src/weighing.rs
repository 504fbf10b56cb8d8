//! Turns rules into translation options, many at a time: their own features are weighed, and their
//! words are scored without context.

use hiero_grammar::{Orientation, RuleId, TargetNormalizedRule};
use hiero_lm::{LmState, LmWord};
use hiero_text::WordId;
use rustc_hash::FxHashMap;

use crate::feature::{self, Feature, Sink, Weighted};
use crate::orientation::{Events, RuleOrientation};
use crate::walks::Walks;
use crate::{Decoder, MAX_LANGUAGE_MODELS};

/// Whatever a stored rule holds, the scores of a sentence stay finite.
const MAX_SCORE: f32 = 1e25;

/// A rule as the search needs it.
#[derive(Clone, Copy)]
pub(crate) struct TranslationOption {
    /// `None` for a word that is passed through.
    pub rule: Option<RuleId>,
    pub swapped: bool,
    /// The weighted features but for the LMs and the rule's place, in each orientation.
    pub scores: [f32; 5],
    /// The weighted LM scores of its words without context.
    pub lm_estimate: f32,
    /// A hash of its words.
    pub fingerprint: u64,
    /// Where its words start in a list that holds them once for each LM in turn.
    first_word: u32,
    pub length: u32,
}

impl TranslationOption {
    pub fn best_estimate(&self) -> f32 {
        self.scores.into_iter().fold(f32::MIN, f32::max) + self.lm_estimate
    }

    /// The places of its words for the LM with this `number`.
    #[inline]
    pub fn words(&self, number: usize) -> std::ops::Range<usize> {
        let start = self.first_word as usize + number * self.length as usize;
        start..start + self.length as usize
    }

    /// Adds its words to `words`, out of the list that has them now.
    pub fn move_words(&mut self, lms: usize, from: &[ScoredWord], words: &mut Vec<ScoredWord>) {
        let own = &from[self.words(0).start..self.words(lms).start];
        self.first_word = words.len() as u32;
        words.extend_from_slice(own);
    }
}

/// A target word, with what its LM says when the option is scored without context.
#[derive(Clone, Copy)]
pub(crate) struct ScoredWord {
    pub word: LmWord,
    pub state: LmState,
    /// The log probability of the words after this one.
    pub rest: f32,
}

/// A batch of options. Their LM scores are there once it is finished.
pub(crate) struct Weighing<'d> {
    decoder: &'d Decoder,
    prior: Events,
    lm_words: FxHashMap<WordId, [LmWord; MAX_LANGUAGE_MODELS]>,
    /// The target of the rule being added.
    target: Vec<[LmWord; MAX_LANGUAGE_MODELS]>,
    walks: Walks,
    pub options: Vec<TranslationOption>,
    pub words: Vec<ScoredWord>,
}

impl<'d> Weighing<'d> {
    pub fn new(decoder: &'d Decoder, prior: Events) -> Self {
        let (lm_words, target, walks, options, words) = Default::default();
        Self { decoder, prior, lm_words, target, walks, options, words }
    }

    pub fn clear(&mut self) {
        self.options.clear();
        self.words.clear();
    }

    pub fn add_rule(&mut self, id: RuleId, rule: TargetNormalizedRule) {
        let vocabulary = self.decoder.models.grammar.target_words();
        self.target.clear();
        for word in rule.target() {
            let look_up = || lm_words(self.decoder, vocabulary.word(word));
            self.target.push(*self.lm_words.entry(word).or_insert_with(look_up));
        }
        self.add(Some((id, rule)));
    }

    /// Adds an option without a rule, which gives `word` or nothing.
    pub fn add_word(&mut self, word: Option<&str>) {
        self.target.clear();
        self.target.extend(word.map(|word| lm_words(self.decoder, word)));
        self.add(None);
    }

    fn add(&mut self, rule: Option<(RuleId, TargetNormalizedRule)>) {
        let weights = self.decoder.weights.values();
        let mut own = Weighted::new(weights);
        let (first_word, length) = (self.words.len() as u32, self.target.len() as u32);
        for (number, lm) in self.decoder.models.lms.iter().enumerate() {
            let start = self.words.len();
            for word in self.target.iter().map(|words| words[number]) {
                self.words.push(ScoredWord { word, state: LmState::EMPTY, rest: 0.0 });
                own.add(feature::language_model(number) + 1, lm.is_unknown(word).into());
            }
            if let Some(first) = self.words.get(start) {
                let places = (start as u32, self.words.len() as u32 - 1);
                let owner = self.options.len();
                self.walks.begin((number, lm), (LmState::EMPTY, first.word), places, owner);
            }
        }
        let (id, rule) = rule.unzip();
        rule_features(self.decoder, rule.as_ref(), length, &mut own);
        let counts = rule.map(|rule| rule.orientations()).unwrap_or_default();
        let given_rule = RuleOrientation::new(&self.prior, counts);
        let scores = Orientation::ALL.map(|orientation| {
            let mut placed = Weighted::new(weights);
            given_rule.features(orientation, &mut placed);
            // Not `clamp`, which keeps a NaN.
            (-MAX_SCORE).max(own.score + placed.score).min(MAX_SCORE)
        });
        self.options.push(TranslationOption {
            rule: id,
            swapped: rule.is_some_and(|rule| rule.is_swapped()),
            fingerprint: rule.map_or(0, |rule| rule.target_fingerprint()),
            scores,
            lm_estimate: 0.0,
            first_word,
            length,
        });
    }

    pub fn finish(&mut self) {
        let lms = &self.decoder.models.lms;
        // For now, `rest` holds a word's own score.
        self.walks.finish(lms, |walk, score, state| {
            let word = &mut self.words[walk.at as usize];
            (word.state, word.rest) = (state, score);
            (walk.at < walk.last).then(|| self.words[walk.at as usize + 1].word)
        });
        for option in &mut self.options {
            let mut estimate = Weighted::new(self.decoder.weights.values());
            for number in 0..lms.len() {
                let mut total = 0.0;
                for word in self.words[option.words(number)].iter_mut().rev() {
                    (word.rest, total) = (total, total + word.rest);
                }
                estimate.add(feature::language_model(number), total);
            }
            option.lm_estimate = estimate.score;
        }
    }
}

fn lm_words(decoder: &Decoder, word: &str) -> [LmWord; MAX_LANGUAGE_MODELS] {
    std::array::from_fn(|number| {
        decoder.models.lms.get(number).map(|lm| lm.word(word)).unwrap_or_default()
    })
}

/// The features that a rule of `length` target words has wherever it is used.
#[inline]
pub(crate) fn rule_features(
    decoder: &Decoder,
    rule: Option<&TargetNormalizedRule>,
    length: u32,
    sink: &mut impl Sink,
) {
    sink.count(Feature::WordCount, length as f32);
    sink.count(Feature::RuleCount, 1.0);
    let Some(rule) = rule else { return sink.count(Feature::PassThrough, 1.0) };
    let places = decoder.rule_places.iter();
    places.zip(rule.features()).for_each(|(&index, value)| sink.add(index, value));
}
