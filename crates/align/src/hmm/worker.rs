//! Samples the links of one pair at a time and chooses its final links, in both directions, while
//! the model stays fixed.
//!
//! The translation tables are collapsed: t(f | e) = (count(f, e) + α) / (count(e) + α × vocabulary
//! size). The counts are those of all *other* pairs. If the pair's own links were counted, a rare
//! word would attract the links of its neighbours (the "garbage collector" effect of Brown et al.).
//!
//! Each word of the *generated* side is aligned to one word of the *given* side, or to NULL. A
//! direction is indexed by the side that it generates. With *agreement*, a link's weight is
//! multiplied by its *agreement factor*: [`AGREEMENT_FLOOR`] plus the link's posterior in the other
//! direction.

use hiero_corpus::WordId;
use rand::Rng;

use super::matrix::Matrix;
use super::model::Model;
use super::pair::{self, AlignedPosition, Pair};
use super::sampler::{AGREEMENT_FLOOR, ModelLevel, Sampler};
use crate::alignment::Link;
use crate::side::{PerSide, SOURCE, TARGET};

/// The Dirichlet prior's pseudo-count for each translation. It is far below 1, which favours words
/// with few translations.
const ALPHA: f32 = 0.001;

/// The extra pseudo-count for a translation that is spelled the same, as names and numbers are.
const IDENTICAL_WORD_COUNT: f32 = 1.0;

/// To be among a pair's final links, a link's posterior times its agreement factor must exceed
/// this. A word that has no such link stays unaligned.
const POSTERIOR_THRESHOLD: f32 = 0.05;

/// The buffers that one thread needs to sample a pair.
#[derive(Default)]
pub(crate) struct Worker {
    samplers: PerSide<Sampler>,
    /// For each position, the first position in its sentence that has the same word. For "a b a" it
    /// is [0, 1, 0].
    first_occurrences: PerSide<Vec<usize>>,
    /// A buffer for the denominator of t(f | e) at each given position.
    given_totals: PerSide<Vec<f32>>,
    /// Each direction's link posteriors, summed over the rounds of decoding. A row is a given
    /// position, and a column is a generated word.
    posterior_sums: PerSide<Matrix>,
}

impl Worker {
    /// Loads a pair. If the model's counts include the pair, `aligned_positions` must be the links
    /// that were counted. Otherwise it is `None`, and every word starts at NULL.
    ///
    /// `identical_words` are the links between words of the same spelling.
    pub(super) fn load(
        &mut self,
        model: &Model,
        level: ModelLevel,
        pair: Pair,
        identical_words: impl Iterator<Item = Link>,
        aligned_positions: Option<&[AlignedPosition]>,
    ) {
        for side in [SOURCE, TARGET] {
            let (sampler, generated, given) =
                (&mut self.samplers[side], pair[side], pair[1 - side]);
            sampler.aligned_positions.clear();
            match aligned_positions {
                Some(aligned_positions) => sampler
                    .aligned_positions
                    .extend(pair::split_sides(pair, aligned_positions)[side]),
                None => sampler.aligned_positions.resize(generated.len(), AlignedPosition::NULL),
            }
            sampler.load(
                &model.jump_fertility[side],
                generated,
                given,
                level,
                aligned_positions.is_some(),
            );
            sampler.translations.reset(generated.len(), given.len());
            let first = |word| generated.iter().take_while(|&other| other != word).count();
            self.first_occurrences[side].clear();
            self.first_occurrences[side].extend(generated.iter().map(first));
        }
        self.load_counts(model, pair);
        for Link { source, target } in identical_words {
            let (source, target) = (usize::from(source), usize::from(target));
            self.samplers[SOURCE].translations.row_mut(source)[target] += IDENTICAL_WORD_COUNT;
            self.samplers[TARGET].translations.row_mut(target)[source] += IDENTICAL_WORD_COUNT;
        }
        for side in [SOURCE, TARGET] {
            self.normalize_counts(model, pair, side, aligned_positions.is_some());
        }
    }

    /// Fills the translation matrices with the model's raw counts.
    fn load_counts(&mut self, model: &Model, pair: Pair) {
        let [source_sampler, target_sampler] = &mut self.samplers;
        for (source, &word) in pair[SOURCE].iter().enumerate() {
            let (row, cells) =
                (model.lexicon.row(word), source_sampler.translations.row_mut(source));
            for (target, word) in pair[TARGET].iter().enumerate() {
                if let Some(counts) = row.get(word) {
                    cells[target] = counts[SOURCE] as f32;
                    target_sampler.translations.row_mut(target)[source] = counts[TARGET] as f32;
                }
            }
        }
    }

    /// Turns the counts of the direction that generates `side` into probabilities. If the pair
    /// `is_counted`, its own links are subtracted first.
    fn normalize_counts(&mut self, model: &Model, pair: Pair, side: usize, is_counted: bool) {
        let (lexicon, sampler) = (&model.lexicon, &mut self.samplers[side]);
        let (generated, given) = (pair[side], pair[1 - side]);
        let (first_occurrences, given_first_occurrences) =
            (&self.first_occurrences[side], &self.first_occurrences[1 - side]);
        let totals = &mut self.given_totals[side];
        let count = |counts: &[u32], word: &WordId| counts[word.index()] as f32;
        totals.clear();
        totals.extend(given.iter().map(|word| count(&lexicon.given_totals[side], word)));
        sampler.null_probabilities.clear();
        sampler
            .null_probabilities
            .extend(generated.iter().map(|word| count(&lexicon.null_counts[side], word)));
        let mut null_total = lexicon.null_totals[side] as f32;
        // All occurrences of a word share its counts. So the counts are corrected at its first
        // occurrence only, and the result is copied to the others below.
        for (aligned_position, &first) in
            sampler.aligned_positions.iter().zip(first_occurrences).filter(|_| is_counted)
        {
            let (count, total) =
                match aligned_position.position().map(|at| given_first_occurrences[at]) {
                    Some(at) => (&mut sampler.translations.row_mut(first)[at], &mut totals[at]),
                    None => (&mut sampler.null_probabilities[first], &mut null_total),
                };
            *count -= 1.0;
            *total -= 1.0;
        }
        // `null_counts` has an entry for each generated word type, so its length is the vocabulary
        // size.
        let prior_mass = ALPHA * lexicon.null_counts[side].len() as f32;
        totals.iter_mut().for_each(|total| *total = (*total + prior_mass).recip());
        for (word, &first) in first_occurrences.iter().enumerate() {
            if first < word {
                sampler.translations.copy_row(first, word);
                sampler.null_probabilities[word] = sampler.null_probabilities[first];
                continue;
            }
            sampler.null_probabilities[word] =
                (sampler.null_probabilities[word] + ALPHA) / (null_total + prior_mass);
            let row = sampler.translations.row_mut(word);
            row.iter_mut().zip(&*totals).for_each(|(cell, scale)| *cell = (*cell + ALPHA) * scale);
            given_first_occurrences
                .iter()
                .enumerate()
                .for_each(|(at, &first)| row[at] = row[first]);
        }
    }

    /// Resamples all links of the loaded pair, starting with a randomly chosen direction.
    pub(super) fn resample(&mut self, model: &Model, level: ModelLevel, rng: &mut impl Rng) {
        let first_side = usize::from(rng.random::<bool>());
        self.resample_direction(model, level, first_side, false, rng);
        // The posteriors of Model 1 are too flat for agreement to help.
        let with_agreement = level != ModelLevel::Model1;
        self.resample_direction(model, level, 1 - first_side, with_agreement, rng);
        if with_agreement {
            // The direction that went first had no reverse posteriors yet, so it is sampled again.
            self.resample_direction(model, level, first_side, true, rng);
        }
    }

    /// Moves a pair that was loaded without links to a likely alignment.
    pub(super) fn burn_in(&mut self, model: &Model, rng: &mut impl Rng) {
        for level in [ModelLevel::Model1, ModelLevel::Fertility, ModelLevel::Fertility] {
            self.resample(model, level, rng);
        }
    }

    fn resample_direction(
        &mut self,
        model: &Model,
        level: ModelLevel,
        side: usize,
        with_agreement: bool,
        rng: &mut impl Rng,
    ) {
        let [sampler, other] = self.samplers.get_disjoint_mut([side, 1 - side]).expect("two sides");
        sampler.resample(
            &model.jump_fertility[side],
            level,
            with_agreement,
            &mut other.reverse_posteriors,
            rng,
        );
    }

    /// Yields the current link of every word, source side first.
    pub(super) fn aligned_positions(&self) -> impl Iterator<Item = AlignedPosition> {
        self.samplers.iter().flat_map(|sampler| &sampler.aligned_positions).copied()
    }

    /// Averages the link posteriors over `rounds` of sampling, and returns each direction's links.
    /// Each generated word gets the link with the highest product of posterior and agreement
    /// factor.
    pub(super) fn decode_posteriors(
        &mut self,
        model: &Model,
        rounds: usize,
        rng: &mut impl Rng,
    ) -> PerSide<Vec<Link>> {
        let lengths = self.first_occurrences.each_ref().map(Vec::len);
        for side in [SOURCE, TARGET] {
            self.posterior_sums[side].reset(lengths[1 - side], lengths[side]);
        }
        for round in 0..rounds {
            for side in [SOURCE, TARGET] {
                self.resample_direction(model, ModelLevel::Fertility, side, round > 0, rng);
                self.posterior_sums[side].add(&self.samplers[1 - side].reverse_posteriors);
            }
        }
        let per_round = (rounds as f32).recip();
        [SOURCE, TARGET].map(|side| {
            let best_link = |word| {
                let (mut best_position, mut best_score) = (None, POSTERIOR_THRESHOLD);
                for (at, reverse_sum) in
                    self.posterior_sums[1 - side].row(word)[..lengths[1 - side]].iter().enumerate()
                {
                    let score = self.posterior_sums[side].row(at)[word]
                        * per_round
                        * (AGREEMENT_FLOOR + reverse_sum * per_round);
                    if score > best_score {
                        (best_position, best_score) = (Some(at), score);
                    }
                }
                let positions = [word as u16, best_position? as u16];
                Some(Link { source: positions[side], target: positions[1 - side] })
            };
            let mut links: Vec<_> = (0..lengths[side]).filter_map(best_link).collect();
            links.sort_unstable();
            links
        })
    }
}
