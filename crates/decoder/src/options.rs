//! Translation options: the rules of a source side, weighed and cut once and then kept for later
//! sentences. What is kept depends on the decoder alone, so the cache never changes a result.

use std::ops::Range;

use hiero_grammar::{Orientation, RuleId, SourceSide, TargetNormalizedRule};
use hiero_lm::{LmState, LmWord};
use hiero_text::WordId;
use rustc_hash::FxHashMap;

use crate::feature::{self, Feature, Sink, Weighted};
use crate::orientation::{Events, RuleOrientation};
use crate::ranked::Ranked;
use crate::{Decoder, MAX_LANGUAGE_MODELS};

/// The cache is emptied between sentences once it has this many options.
const CAPACITY: usize = 400_000;
/// Rules are stored by frequency, and this many are weighed for each one that is kept.
const WEIGHED_PER_KEPT: usize = 4;

/// A hypothesis's state in each LM.
pub(crate) type LmStates = [LmState; MAX_LANGUAGE_MODELS];

/// A rule as the search needs it.
#[derive(Clone, Copy)]
pub(crate) struct TranslationOption {
    /// `None` for a word that is passed through.
    pub rule: Option<RuleId>,
    /// The weighted features but for the LMs and the rule's place, in each orientation.
    pub scores: [f32; 5],
    /// The weighted LM scores of its words without context.
    pub lm_estimate: f32,
    /// A hash of its words.
    pub fingerprint: u64,
    /// Where its words start in `Options::words`, which holds them once for each LM in turn.
    first_word: u32,
    length: u32,
}

impl TranslationOption {
    fn best_estimate(&self) -> f32 {
        self.scores.into_iter().fold(f32::MIN, f32::max) + self.lm_estimate
    }
}

/// A target word, with what its LM says when the option is scored without context.
#[derive(Clone, Copy)]
struct ScoredWord {
    word: LmWord,
    state: LmState,
    /// The log probability of the words after this one.
    rest: f32,
}

/// The options that share a source side and an order of gaps.
pub(crate) struct OptionGroup {
    options: Range<u32>,
    pub swapped: bool,
    /// The best estimate in each orientation.
    pub best: [f32; 5],
    /// Where the options sorted for each orientation start in `Options::sorted`, once they are.
    sorted: [Option<u32>; 5],
}

pub(crate) struct Options<'d> {
    decoder: &'d Decoder,
    pub prior: Events,
    by_side: FxHashMap<SourceSide, Range<u32>>,
    lm_words: FxHashMap<WordId, [LmWord; MAX_LANGUAGE_MODELS]>,
    pub groups: Vec<OptionGroup>,
    pub options: Vec<TranslationOption>,
    words: Vec<ScoredWord>,
    sorted: Vec<Ranked>,
    /// The target of the rule being weighed.
    target: Vec<[LmWord; MAX_LANGUAGE_MODELS]>,
    weighed: Vec<(bool, TranslationOption)>,
}

impl<'d> Options<'d> {
    pub fn new(decoder: &'d Decoder) -> Self {
        Self {
            decoder,
            prior: Events::prior(&decoder.models.grammar),
            by_side: FxHashMap::default(),
            lm_words: FxHashMap::default(),
            groups: Vec::new(),
            options: Vec::new(),
            words: Vec::new(),
            sorted: Vec::new(),
            target: Vec::new(),
            weighed: Vec::new(),
        }
    }

    /// Bounds the memory held. Numbers of groups and options are invalid afterwards.
    pub fn trim(&mut self) {
        if self.options.len() > CAPACITY {
            self.by_side.clear();
            self.groups.clear();
            self.options.clear();
            self.words.clear();
            self.sorted.clear();
        }
    }

    /// The numbers of the groups of `side`.
    pub fn groups_of(&mut self, side: SourceSide) -> Range<u32> {
        if let Some(groups) = self.by_side.get(&side) {
            return groups.clone();
        }
        let Decoder { models, limits, .. } = self.decoder;
        for (id, rule) in models
            .grammar
            .rules(side)
            .take(limits.max_translations.saturating_mul(WEIGHED_PER_KEPT))
        {
            self.target.clear();
            for word in rule.target() {
                let look_up = || lm_words(self.decoder, models.grammar.target_words().word(word));
                self.target.push(*self.lm_words.entry(word).or_insert_with(look_up));
            }
            self.weigh(Some((id, rule)));
        }
        let groups = self.keep_best();
        self.by_side.insert(side, groups.clone());
        groups
    }

    /// The number of a group whose one option gives `word`, or nothing.
    pub fn pass_through(&mut self, word: Option<&str>) -> u32 {
        self.target.clear();
        self.target.extend(word.map(|word| lm_words(self.decoder, word)));
        self.weigh(None);
        self.keep_best().start
    }

    fn weigh(&mut self, rule: Option<(RuleId, TargetNormalizedRule)>) {
        let weights = self.decoder.weights.values();
        let mut own = Weighted::new(weights);
        let mut lm_estimate = 0.0;
        let first_word = self.words.len() as u32;
        for (number, lm) in self.decoder.models.lms.iter().enumerate() {
            let (start, mut state, mut total) = (self.words.len(), LmState::EMPTY, 0.0);
            for word in self.target.iter().map(|words| words[number]) {
                let score;
                (score, state) = lm.score(state, word);
                total += score;
                self.words.push(ScoredWord { word, state, rest: -total });
                own.add(feature::language_model(number) + 1, lm.is_unknown(word).into());
            }
            self.words[start..].iter_mut().for_each(|word| word.rest += total);
            lm_estimate += weights[feature::language_model(number)] * total;
        }
        let (id, rule) = rule.unzip();
        rule_features(self.decoder, rule.as_ref(), self.target.len(), &mut own);
        let given_rule = RuleOrientation::new(
            &self.prior,
            rule.map(|rule| rule.orientations()).unwrap_or_default(),
        );
        let scores = Orientation::ALL.map(|orientation| {
            let mut placed = Weighted::new(weights);
            given_rule.features(orientation, &mut placed);
            own.score + placed.score
        });
        let fingerprint = rule.map_or(0, |rule| rule.target_fingerprint());
        let option = TranslationOption {
            rule: id,
            fingerprint,
            scores,
            lm_estimate,
            first_word,
            length: self.target.len() as u32,
        };
        self.weighed.push((rule.is_some_and(|rule| rule.is_swapped()), option));
    }

    /// Turns the best of the options just weighed into groups.
    fn keep_best(&mut self) -> Range<u32> {
        let limit = self.decoder.limits.max_translations.max(1);
        if self.weighed.len() > limit {
            self.weighed.sort_by(|a, b| b.1.best_estimate().total_cmp(&a.1.best_estimate()));
            self.weighed.truncate(limit);
        }
        let first_group = self.groups.len() as u32;
        for swapped in [false, true] {
            let start = self.options.len();
            self.options.extend(
                self.weighed.iter().filter(|entry| entry.0 == swapped).map(|entry| entry.1),
            );
            let kept = &self.options[start..];
            if !kept.is_empty() {
                let best = |o: usize| {
                    kept.iter()
                        .map(|option| option.scores[o] + option.lm_estimate)
                        .fold(f32::MIN, f32::max)
                };
                let options = start as u32..self.options.len() as u32;
                self.groups.push(OptionGroup {
                    options,
                    swapped,
                    best: std::array::from_fn(best),
                    sorted: [None; 5],
                });
            }
        }
        self.weighed.clear();
        first_group..self.groups.len() as u32
    }

    /// The numbers of a group's options with their estimates in `orientation`, the best first.
    #[inline]
    pub fn sorted(&mut self, group: u32, orientation: Orientation) -> &[Ranked] {
        let OptionGroup { options, sorted, .. } = &mut self.groups[group as usize];
        let start = *sorted[orientation as usize].get_or_insert_with(|| {
            let start = self.sorted.len();
            self.sorted.extend(options.clone().map(|number| {
                let option = &self.options[number as usize];
                Ranked::new(
                    option.scores[orientation as usize] + option.lm_estimate,
                    number as usize,
                )
            }));
            self.sorted[start..].sort_unstable_by(|a, b| b.cmp(a));
            start as u32
        });
        &self.sorted[start as usize..][..options.len()]
    }

    #[inline]
    fn words_of(&self, option: &TranslationOption, lm: usize) -> &[ScoredWord] {
        &self.words[option.first_word as usize + lm * option.length as usize..]
            [..option.length as usize]
    }

    /// Starts loading what [`Self::append`] will read first.
    #[inline]
    pub fn prefetch(&self, option: &TranslationOption, states: &LmStates) {
        for (number, lm) in self.decoder.models.lms.iter().enumerate() {
            if let Some(first) = self.words_of(option, number).first() {
                lm.prefetch(states[number], first.word);
            }
        }
    }

    /// The weighted LM scores of the option's words after `states`, which move past them.
    #[inline]
    pub fn append(&self, option: &TranslationOption, states: &mut LmStates) -> f32 {
        let mut weighted = Weighted::new(self.decoder.weights.values());
        for (number, (lm, state)) in self.decoder.models.lms.iter().zip(states).enumerate() {
            let words = self.words_of(option, number);
            let mut total = 0.0;
            for word in words {
                let score;
                (score, *state) = lm.score(*state, word.word);
                total += score;
                // The context is forgotten, so the rest scores as it did without any.
                if *state == word.state {
                    total += word.rest;
                    *state = words[words.len() - 1].state;
                    break;
                }
            }
            weighted.add(feature::language_model(number), total);
        }
        weighted.score
    }

    /// Lists all the features that `option` has after `states` in `orientation`, and moves the states.
    pub fn features(
        &self,
        option: &TranslationOption,
        orientation: Orientation,
        states: &mut LmStates,
        values: &mut Vec<f32>,
    ) {
        let rule = option.rule.map(|id| self.decoder.models.grammar.rule(id));
        rule_features(self.decoder, rule.as_ref(), option.length as usize, values);
        let counts = rule.map(|rule| rule.orientations()).unwrap_or_default();
        RuleOrientation::new(&self.prior, counts).features(orientation, values);
        for (number, (lm, state)) in self.decoder.models.lms.iter().zip(states).enumerate() {
            for word in self.words_of(option, number) {
                let score;
                (score, *state) = lm.score(*state, word.word);
                values.add(feature::language_model(number), score);
                values.add(feature::language_model(number) + 1, lm.is_unknown(word.word).into());
            }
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
fn rule_features(
    decoder: &Decoder,
    rule: Option<&TargetNormalizedRule>,
    length: usize,
    sink: &mut impl Sink,
) {
    sink.count(Feature::WordCount, length as f32);
    sink.count(Feature::RuleCount, 1.0);
    let Some(rule) = rule else { return sink.count(Feature::PassThrough, 1.0) };
    let places = feature::language_model(decoder.models.lms.len())..decoder.weights.values().len();
    places.zip(rule.features()).for_each(|(index, value)| sink.add(index, value));
}
