//! The cache of translation options. An option is a rule with all the scores that do not depend on
//! the sentence. The rules of a source side are scored and cut to the best ones once, and then
//! serve all later sentences.
//!
//! An option's *estimate* is its score with no LM context. It has one for each *orientation*, which
//! says which of the rule's neighbouring source words are still untranslated.
//!
//! What is cached depends only on a [`CacheKey`], and the cache is emptied when that changes, so it
//! never changes a result. It has its own copy of each rule that it keeps.

use std::cmp::Reverse;
use std::num::NonZeroU32;
use std::ops::Range;

use hiero_grammar::{
    Orientation, PerOrientation, Revision, RuleBuffer, RuleList, RuleSource, SourceSide, Symbol,
    TargetNormalizedRule,
};
use hiero_nbest::Ranked;
use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::scoring::{
    OptionScorer, PendingOption, ScoredWord, TranslationOption, add_rule_features,
};
use crate::decoder::Decoder;
use crate::features::{FeatureSink, OrientationModel};
use crate::lm_cursors::LmStates;

/// The options that a cache holds before it is emptied.
pub(crate) const DEFAULT_CAPACITY: usize = 400_000;
/// Rules are listed by frequency, and this many are scored for each one that is kept.
const SCORED_PER_KEPT: usize = 4;
/// A batch takes no further source side once it has this many rules. The LM data that they prefetch
/// must fit in the CPU's cache.
const BATCH_RULES: usize = 64;

define_index_type! {
    /// A source side in the cache.
    pub(crate) struct SideId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}
define_index_type! {
    pub(crate) struct GroupId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}
define_index_type! {
    pub(crate) struct OptionId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

/// The words and gaps of a source side.
type SourceSymbols = SmallVec<[Symbol; 6]>;

/// All that the cached options depend on.
#[derive(PartialEq)]
struct CacheKey {
    rules: Revision,
    lms_and_weights: Revision,
    cache_lm: Option<Revision>,
    max_translations: usize,
}

/// The options that share a source side and an order of gaps, and so apply to the same spans.
pub(crate) struct OptionGroup {
    options: Range<OptionId>,
    /// Whether their two gaps change places in the target.
    pub swapped: bool,
    /// The estimated score of the best of them.
    pub best_estimates: PerOrientation<f32>,
    /// Where their ranking ends in [`OptionCache::rankings`], once it has been needed. An end,
    /// unlike a start, is never 0.
    ranking_ends: PerOrientation<Option<NonZeroU32>>,
}

#[derive(Default)]
pub(crate) struct OptionCache {
    capacity: usize,
    key: Option<CacheKey>,
    /// It changes whenever the cache is emptied, which makes all its ids invalid. No two caches share
    /// one.
    pub generation: Option<Revision>,
    side_ids: FxHashMap<SourceSide, SideId>,
    /// The groups of each side that has been loaded.
    sides: IndexVec<SideId, Range<GroupId>>,
    /// The sides that have ids, and have yet to be loaded.
    requested: Vec<(SourceSide, SourceSymbols)>,
    /// It is taken while those sides are loaded.
    buffer: Option<Box<RuleBuffer>>,
    pub groups: IndexVec<GroupId, OptionGroup>,
    pub options: IndexVec<OptionId, TranslationOption>,
    /// The target words of all options, once for each LM.
    pub words: Vec<ScoredWord>,
    rules: RuleList,
    /// Runs of the options of one group, each sorted for one orientation.
    rankings: Vec<OptionId>,
    scorer: OptionScorer,
}

impl OptionCache {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    /// Empties the cache if it is over its capacity, or was filled for other rules, weights or
    /// limits.
    pub fn begin_sentence(&mut self, decoder: &Decoder, rules: &impl RuleSource) {
        let key = Some(CacheKey {
            rules: rules.revision(),
            lms_and_weights: decoder.revision,
            cache_lm: decoder.cache.as_ref().map(|&(_, revision)| revision),
            max_translations: decoder.limits.max_translations,
        });
        if self.key != key {
            (self.key, self.scorer) = (key, OptionScorer::new(rules));
            self.clear();
        } else if self.options.len() > self.capacity {
            self.clear();
        }
    }

    fn clear(&mut self) {
        self.side_ids.clear();
        self.sides.clear();
        self.groups.clear();
        self.options.clear();
        self.words.clear();
        self.rules.clear();
        self.rankings.clear();
        self.generation = Some(Revision::unique());
    }

    pub fn orientation_model(&self) -> &OrientationModel {
        &self.scorer.orientation_model
    }

    /// The id of `side`, whose groups are available after [`Self::load_requested`].
    pub fn request(
        &mut self,
        rules: &impl RuleSource,
        side: SourceSide,
        symbols: impl FnOnce() -> SourceSymbols,
    ) -> SideId {
        *self.side_ids.entry(side).or_insert_with(|| {
            rules.prefetch(side);
            self.requested.push((side, symbols()));
            self.sides.next_idx() + (self.requested.len() - 1)
        })
    }

    /// Scores the rules of the requested sides that are not cached yet, and keeps the best of each.
    pub fn load_requested(&mut self, decoder: &Decoder, rules: &impl RuleSource) {
        let most_scored = decoder.limits.max_translations.saturating_mul(SCORED_PER_KEPT);
        let mut requested = std::mem::take(&mut self.requested);
        let mut buffer = std::mem::take(&mut self.buffer).unwrap_or_default();
        buffer.clear();
        let list = |(side, symbols): (SourceSide, SourceSymbols)| {
            let start = buffer.listed.end();
            rules.list(side, &symbols, most_scored, &mut buffer);
            (start..buffer.listed.end(), symbols)
        };
        let mut sides = requested.drain(..).map(list).collect::<Vec<_>>().into_iter();
        let (mut batch, mut side_ranges, mut listed) = (Vec::new(), Vec::new(), Vec::new());
        while sides.len() > 0 {
            self.scorer.clear();
            batch.clear();
            while let start @ ..BATCH_RULES = batch.len()
                && let Some((bytes, symbols)) = sides.next()
            {
                listed.extend(buffer.listed.between(bytes));
                decoder.filter.iter().for_each(|filter| filter.retain(&symbols, &mut listed));
                for rule in listed.drain(..) {
                    self.scorer.add_rule(decoder, rules, &rule);
                    batch.push(rule);
                }
                side_ranges.push(start..batch.len());
            }
            self.scorer.finish(decoder);
            for range in side_ranges.drain(..) {
                let groups = self.keep_best(decoder, range, &batch);
                self.sides.push(groups);
            }
        }
        (self.requested, self.buffer) = (requested, Some(buffer));
    }

    pub fn groups_of(&self, side: SideId) -> impl Iterator<Item = GroupId> + use<> {
        let Range { start, end } = self.sides[side];
        (start.raw()..end.raw()).map(GroupId::from_raw)
    }

    /// Adds a group of those options of `group` whose rules `is_kept` accepts, unless there is
    /// none.
    pub fn subgroup(
        &mut self,
        group: GroupId,
        is_kept: impl Fn(&TargetNormalizedRule) -> bool,
    ) -> Option<GroupId> {
        let (OptionGroup { options, swapped, .. }, first) =
            (&self.groups[group], self.options.next_idx());
        let mut best_estimates = PerOrientation::from_fn(|_| f32::MIN);
        for id in (options.start.raw()..options.end.raw()).map(OptionId::from_raw) {
            if self.rule(id).is_some_and(|rule| is_kept(&rule)) {
                let option = self.options[id];
                best_estimates =
                    PerOrientation::from_fn(|it| best_estimates[it].max(option.estimate(it)));
                self.options.push(option);
            }
        }
        let (options, swapped) = (first..self.options.next_idx(), *swapped);
        let ranking_ends = PerOrientation::default();
        (!options.is_empty()).then(|| {
            self.groups.push(OptionGroup { options, swapped, best_estimates, ranking_ends })
        })
    }

    /// Adds a group whose one option has no rule, and whose target is `words`.
    pub fn add_pass_through<'w>(
        &mut self,
        decoder: &Decoder,
        words: impl Iterator<Item = &'w str> + Clone,
        log_probability: f32,
    ) -> GroupId {
        self.scorer.clear();
        self.scorer.add_pass_through(decoder, words, log_probability);
        self.scorer.finish(decoder);
        self.keep_best(decoder, 0..1, &[]).start
    }

    /// Caches the best of one side's options, which are at `range` in the scorer's batch. `rules`
    /// are those of the whole batch.
    fn keep_best(
        &mut self,
        decoder: &Decoder,
        range: Range<usize>,
        rules: &[TargetNormalizedRule],
    ) -> Range<GroupId> {
        let limit = decoder.limits.max_translations.max(1);
        let lm_count = decoder.lm_count();
        let mut best = &mut self.scorer.options[range];
        if best.len() > limit {
            best.sort_by(|a, b| b.option.best_estimate().total_cmp(&a.option.best_estimate()));
            best = &mut best[..limit];
        }
        let first_group = self.groups.next_idx();
        for swapped in [false, true] {
            let first_option = self.options.next_idx();
            let mut best_estimates = PerOrientation::from_fn(|_| f32::MIN);
            for PendingOption { option, index, .. } in
                best.iter().filter(|it| it.swapped == swapped)
            {
                best_estimates = PerOrientation::from_fn(|orientation| {
                    best_estimates[orientation].max(option.estimate(orientation))
                });
                self.options.push(TranslationOption {
                    rule: rules.get(*index).map(|rule| self.rules.push(rule)),
                    first_word: self.words.len() as u32,
                    ..*option
                });
                let words = option.words(0).start..option.words(lm_count).start;
                self.words.extend_from_slice(&self.scorer.words[words]);
            }
            let options = first_option..self.options.next_idx();
            if !options.is_empty() {
                let ranking_ends = PerOrientation::default();
                self.groups.push(OptionGroup { options, swapped, best_estimates, ranking_ends });
            }
        }
        first_group..self.groups.next_idx()
    }

    /// A group's options from the best down, by their estimates in `orientation`. Only those from
    /// `rank` on are given.
    #[inline]
    pub fn ranked_from(
        &mut self,
        group: GroupId,
        orientation: Orientation,
        rank: usize,
    ) -> impl Iterator<Item = (OptionId, &TranslationOption)> {
        let OptionGroup { options, ranking_ends, .. } = &mut self.groups[group];
        let ids = (options.start.raw()..options.end.raw()).map(OptionId::from_raw);
        let end = ranking_ends[orientation].get_or_insert_with(|| {
            let start = self.rankings.len();
            self.rankings.extend(ids.clone());
            let key =
                |&id: &OptionId| Reverse(Ranked::new(self.options[id].estimate(orientation), id));
            self.rankings[start..].sort_unstable_by_key(key);
            NonZeroU32::new(self.rankings.len() as u32).expect("a group has an option")
        });
        let end = end.get() as usize;
        self.rankings[end - ids.len() + rank..end].iter().map(|&id| (id, &self.options[id]))
    }

    /// The rule of an option. A pass-through option, which a word without a rule gets, has none.
    #[inline]
    pub fn rule(&self, option: OptionId) -> Option<TargetNormalizedRule<'_>> {
        self.options[option].rule.map(|offset| self.rules.get(offset))
    }

    /// Adds the features of an option that follows the LMs' `states`, and advances the states.
    pub fn add_features(
        &self,
        decoder: &Decoder,
        id: OptionId,
        orientation: Orientation,
        states: &mut LmStates,
        sink: &mut impl FeatureSink,
    ) {
        let (option, rule) = (&self.options[id], self.rule(id));
        add_rule_features(decoder, rule.as_ref(), option.length, sink);
        let counts = rule.map(|rule| rule.orientations()).unwrap_or_default();
        self.orientation_model().given_rule(counts).add_features(orientation, sink);
        for word in option.lm_words(decoder, &self.words) {
            decoder.add_lm_scores(&decoder.score_word(states, word), sink);
            decoder.add_unknown_word(word, sink);
        }
    }
}
