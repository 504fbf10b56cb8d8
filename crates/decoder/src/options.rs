//! Translation options: the rules of a source side, weighed and cut once and then kept for later
//! sentences. What is kept depends on the decoder alone, so the cache never changes a result.

use std::ops::Range;

use hiero_grammar::{Orientation, SourceSide};
use hiero_lm::LmState;
use rustc_hash::FxHashMap;

use crate::feature::{self, Sink};
use crate::orientation::{Events, RuleOrientation};
use crate::ranked::Ranked;
use crate::weighing::{ScoredWord, TranslationOption, Weighing, rule_features};
use crate::{Decoder, MAX_LANGUAGE_MODELS};

/// The cache is emptied between sentences once it has this many options.
const CAPACITY: usize = 400_000;
/// Rules are stored by frequency, and this many are weighed for each one that is kept.
const WEIGHED_PER_KEPT: usize = 4;
/// About the rules that are weighed together: what they ask of memory must fit in the cache.
const WEIGHED_TOGETHER: usize = 64;

/// A hypothesis's state in each LM.
pub(crate) type LmStates = [LmState; MAX_LANGUAGE_MODELS];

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
    numbers: FxHashMap<SourceSide, u32>,
    /// The numbers of the groups of each side that has been weighed.
    sides: Vec<Range<u32>>,
    /// The sides that come after those.
    requested: Vec<SourceSide>,
    pub groups: Vec<OptionGroup>,
    pub options: Vec<TranslationOption>,
    pub words: Vec<ScoredWord>,
    sorted: Vec<Ranked>,
    weighing: Weighing<'d>,
    /// How often the cache has been emptied.
    pub generation: u64,
}

impl<'d> Options<'d> {
    pub fn new(decoder: &'d Decoder) -> Self {
        let prior = Events::prior(&decoder.models.grammar);
        let (numbers, sides, requested, groups, options, words, sorted) = Default::default();
        let weighing = Weighing::new(decoder, prior);
        Self {
            decoder,
            prior,
            numbers,
            sides,
            requested,
            groups,
            options,
            words,
            sorted,
            weighing,
            generation: 0,
        }
    }

    /// Bounds the memory held. Numbers of sides, groups and options are invalid afterwards.
    pub fn trim(&mut self) {
        if self.options.len() > CAPACITY {
            self.numbers.clear();
            self.sides.clear();
            self.groups.clear();
            self.options.clear();
            self.words.clear();
            self.sorted.clear();
            self.generation += 1;
        }
    }

    /// The number under which `side` will be known after [`Self::weigh_requested`].
    pub fn request(&mut self, side: SourceSide) -> u32 {
        *self.numbers.entry(side).or_insert_with(|| {
            self.decoder.models.grammar.prefetch(side);
            self.requested.push(side);
            (self.sides.len() + self.requested.len() - 1) as u32
        })
    }

    pub fn weigh_requested(&mut self) {
        let Decoder { models, limits, .. } = self.decoder;
        let most = limits.max_translations.saturating_mul(WEIGHED_PER_KEPT);
        let (mut requested, mut batch) = (std::mem::take(&mut self.requested), Vec::new());
        let mut sides = requested.drain(..);
        while sides.len() > 0 {
            self.weighing.clear();
            while let start @ ..WEIGHED_TOGETHER = self.weighing.options.len()
                && let Some(side) = sides.next()
            {
                let rules = models.grammar.rules(side).take(most);
                rules.for_each(|(id, rule)| self.weighing.add_rule(id, rule));
                batch.push(start..self.weighing.options.len());
            }
            self.weighing.finish();
            for weighed in batch.drain(..) {
                let groups = self.keep_best(weighed);
                self.sides.push(groups);
            }
        }
        drop(sides);
        self.requested = requested;
    }

    /// The numbers of the groups of the side with this `number`.
    pub fn groups_of(&self, number: u32) -> Range<u32> {
        self.sides[number as usize].clone()
    }

    /// The number of a group whose one option gives `word`, or nothing.
    pub fn pass_through(&mut self, word: Option<&str>) -> u32 {
        self.weighing.clear();
        self.weighing.add_word(word);
        self.weighing.finish();
        self.keep_best(0..1).start
    }

    /// Turns the best of these options, which have just been `weighed`, into groups.
    fn keep_best(&mut self, weighed: Range<usize>) -> Range<u32> {
        let (limit, lms) = (self.decoder.limits.max_translations, self.decoder.models.lms.len());
        let mut best = &mut self.weighing.options[weighed];
        if best.len() > limit.max(1) {
            best.sort_by(|a, b| b.best_estimate().total_cmp(&a.best_estimate()));
            best = &mut best[..limit.max(1)];
        }
        let first_group = self.groups.len() as u32;
        for swapped in [false, true] {
            let (start, mut estimates) = (self.options.len() as u32, [f32::MIN; 5]);
            for option in best.iter_mut().filter(|option| option.swapped == swapped) {
                option.move_words(lms, &self.weighing.words, &mut self.words);
                for (most, score) in estimates.iter_mut().zip(option.scores) {
                    *most = most.max(score + option.lm_estimate);
                }
                self.options.push(*option);
            }
            let options = start..self.options.len() as u32;
            if !options.is_empty() {
                let sorted = [None; 5];
                self.groups.push(OptionGroup { options, swapped, best: estimates, sorted });
            }
        }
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

    /// Lists all the features that `option` has after `states` in `orientation`, and moves the states.
    pub fn features(
        &self,
        option: &TranslationOption,
        orientation: Orientation,
        states: &mut LmStates,
        values: &mut Vec<f32>,
    ) {
        let rule = option.rule.map(|id| self.decoder.models.grammar.rule(id));
        rule_features(self.decoder, rule.as_ref(), option.length, values);
        let counts = rule.map(|rule| rule.orientations()).unwrap_or_default();
        RuleOrientation::new(&self.prior, counts).features(orientation, values);
        for (number, (lm, state)) in self.decoder.models.lms.iter().zip(states).enumerate() {
            for word in &self.words[option.words(number)] {
                let score;
                (score, *state) = lm.score(*state, word.word);
                values.add(feature::language_model(number), score);
                values.add(feature::language_model(number) + 1, lm.is_unknown(word.word).into());
            }
        }
    }
}
