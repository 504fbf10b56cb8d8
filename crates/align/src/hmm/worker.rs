//! One thread's work on one pair at a time, in both directions, under a model that holds still.
//!
//! The translation tables are collapsed: a probability is a smoothed ratio of the link counts of
//! all *other* pairs. Leaving the whole pair out keeps a rare word from explaining its neighbours.

use hiero_corpus::WordId;
use rand::Rng;

use super::matrix::Matrix;
use super::pair::{self, Origin, Pair};
use super::sampler::{MIN_SUPPORT, Sampler, Stage};
use super::{Both, Model, SOURCE, TARGET};
use crate::Link;

/// The Dirichlet prior's count for each translation. Far below 1, it favours few translations.
const ALPHA: f32 = 0.001;

/// The prior's count for a translation that is spelled the same, as names and numbers are.
const TWIN_COUNT: f32 = 1.0;

/// The least product of a link's marginal and its support. A word with no such link gets none.
const MIN_SCORE: f32 = 0.05;

#[derive(Default)]
pub(crate) struct Worker {
    samplers: Both<Sampler>,
    /// For each position, the first that has the same word.
    firsts: Both<Vec<usize>>,
    /// For each side, how many words each position of the other side generates in other pairs.
    totals: Both<Vec<f32>>,
    /// For each side, the sums of its links' probabilities, with a row for each given position.
    marginals: Both<Matrix>,
}

impl Worker {
    /// Loads a pair, with its `origins` if the model has counted them, and otherwise unlinked.
    ///
    /// `twins` are the links between words of the same spelling.
    pub(super) fn load(
        &mut self,
        model: &Model,
        stage: Stage,
        pair: Pair,
        twins: impl Iterator<Item = Link>,
        origins: Option<&[Origin]>,
    ) {
        for side in [SOURCE, TARGET] {
            let (sampler, words, given) = (&mut self.samplers[side], pair[side], pair[1 - side]);
            sampler.origins.clear();
            match origins {
                Some(origins) => sampler.origins.extend(pair::sides(pair, origins)[side]),
                None => sampler.origins.resize(words.len(), Origin::NULL),
            }
            sampler.load(&model.structures[side], [words, given], stage, origins.is_some());
            sampler.translations.reset(words.len(), given.len());
            let first = |word| words.iter().take_while(|&other| other != word).count();
            self.firsts[side].clear();
            self.firsts[side].extend(words.iter().map(first));
        }
        self.look_up(model, pair);
        for Link { source, target } in twins {
            let (source, target) = (usize::from(source), usize::from(target));
            self.samplers[SOURCE].translations.row_mut(source)[target] += TWIN_COUNT;
            self.samplers[TARGET].translations.row_mut(target)[source] += TWIN_COUNT;
        }
        for side in [SOURCE, TARGET] {
            self.estimate(model, pair, side, origins.is_some());
        }
    }

    /// Fills the translation matrices with the model's counts.
    fn look_up(&mut self, model: &Model, pair: Pair) {
        let [of_source, of_target] = &mut self.samplers;
        for (source, &word) in pair[SOURCE].iter().enumerate() {
            let (row, cells) = (model.lexicon.row(word), of_source.translations.row_mut(source));
            for (target, word) in pair[TARGET].iter().enumerate() {
                if let Some(counts) = row.get(word) {
                    cells[target] = counts[SOURCE] as f32;
                    of_target.translations.row_mut(target)[source] = counts[TARGET] as f32;
                }
            }
        }
    }

    /// Turns the counts of `side` into probabilities, without the pair's own if it is `counted`.
    fn estimate(&mut self, model: &Model, pair: Pair, side: usize, counted: bool) {
        let (lexicon, sampler) = (&model.lexicon, &mut self.samplers[side]);
        let (words, given) = (pair[side], pair[1 - side]);
        let (firsts, given_firsts) = (&self.firsts[side], &self.firsts[1 - side]);
        let totals = &mut self.totals[side];
        let count = |counts: &[u32], word: &WordId| counts[word.index()] as f32;
        totals.clear();
        totals.extend(given.iter().map(|word| count(&lexicon.totals[side], word)));
        sampler.nulls.clear();
        sampler.nulls.extend(words.iter().map(|word| count(&lexicon.nulls[side], word)));
        let mut null_total = lexicon.null_totals[side] as f32;
        // Repeats of a word share its counts, so these are corrected at its first place only.
        for (origin, &first) in sampler.origins.iter().zip(firsts).filter(|_| counted) {
            let (count, total) = match origin.position().map(|at| given_firsts[at]) {
                Some(at) => (&mut sampler.translations.row_mut(first)[at], &mut totals[at]),
                None => (&mut sampler.nulls[first], &mut null_total),
            };
            *count -= 1.0;
            *total -= 1.0;
        }
        let mass = ALPHA * lexicon.nulls[side].len() as f32;
        totals.iter_mut().for_each(|total| *total = (*total + mass).recip());
        for (word, &first) in firsts.iter().enumerate() {
            if first < word {
                sampler.translations.copy_row(first, word);
                sampler.nulls[word] = sampler.nulls[first];
                continue;
            }
            sampler.nulls[word] = (sampler.nulls[word] + ALPHA) / (null_total + mass);
            let row = sampler.translations.row_mut(word);
            row.iter_mut().zip(&*totals).for_each(|(cell, scale)| *cell = (*cell + ALPHA) * scale);
            given_firsts.iter().enumerate().for_each(|(at, &first)| row[at] = row[first]);
        }
    }

    /// Samples the origins of all words of a pair that was just loaded.
    pub(super) fn resample(&mut self, model: &Model, stage: Stage, rng: &mut impl Rng) {
        let first = usize::from(rng.random::<bool>());
        self.sweep(model, stage, first, false, rng);
        // Model 1 is too unsure of its links for its support to be worth weighing.
        let agree = stage != Stage::Model1;
        self.sweep(model, stage, 1 - first, agree, rng);
        if agree {
            // The side that went first had no support to weigh yet.
            self.sweep(model, stage, first, true, rng);
        }
    }

    /// Takes a pair that was loaded unlinked to likely links.
    pub(super) fn burn_in(&mut self, model: &Model, rng: &mut impl Rng) {
        for stage in [Stage::Model1, Stage::Fertility, Stage::Fertility] {
            self.resample(model, stage, rng);
        }
    }

    fn sweep(&mut self, model: &Model, stage: Stage, side: usize, agree: bool, rng: &mut impl Rng) {
        let [sampler, other] = self.samplers.get_disjoint_mut([side, 1 - side]).expect("two sides");
        sampler.sweep(&model.structures[side], stage, agree, &mut other.support, rng);
    }

    /// The current origins, source side first.
    pub(super) fn origins(&self) -> impl Iterator<Item = Origin> {
        self.samplers.iter().flat_map(|sampler| &sampler.origins).copied()
    }

    /// For each side, the likeliest link of each word, by both directions' marginals over `rounds`.
    pub(super) fn decide(
        &mut self,
        model: &Model,
        rounds: usize,
        rng: &mut impl Rng,
    ) -> Both<Vec<Link>> {
        let lengths = self.firsts.each_ref().map(Vec::len);
        for side in [SOURCE, TARGET] {
            self.marginals[side].reset(lengths[1 - side], lengths[side]);
        }
        for round in 0..rounds {
            for side in [SOURCE, TARGET] {
                self.sweep(model, Stage::Fertility, side, round > 0, rng);
                self.marginals[side].add(&self.samplers[1 - side].support);
            }
        }
        let share = (rounds as f32).recip();
        [SOURCE, TARGET].map(|side| {
            let best_link = |word| {
                let mut best = (None, MIN_SCORE);
                for (at, support) in
                    self.marginals[1 - side].row(word)[..lengths[1 - side]].iter().enumerate()
                {
                    let score = self.marginals[side].row(at)[word]
                        * share
                        * (MIN_SUPPORT + support * share);
                    if score > best.1 {
                        best = (Some(at), score);
                    }
                }
                let ends = [word as u16, best.0? as u16];
                Some(Link { source: ends[side], target: ends[1 - side] })
            };
            let mut links: Vec<_> = (0..lengths[side]).filter_map(best_link).collect();
            links.sort_unstable();
            links
        })
    }
}
