//! The Markov chain over the alignments of a whole corpus.
//!
//! A *sweep* resamples every word's link. It goes through the corpus in batches. The pairs of a
//! batch are sampled in parallel under the same counts, and their changes are applied to the counts
//! after the batch. The batches and each block's random numbers depend only on the corpus and the
//! seed, so the thread count changes nothing.
//!
//! Both directions are sampled, so every word has an *aligned position*: that of a word in the
//! other sentence of its pair, which is the *given* sentence, or NULL. The *lexicon* counts how
//! often each two words are linked. A sweep's [`ModelLevel`] is IBM Model 1, the HMM, or the HMM
//! with fertility.

use hiero_corpus::ParallelCorpus;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::jump_fertility::{JumpFertilityCounts, JumpFertilityModel};
use super::lexicon::{CountChange, LexicalEvent, Lexicon};
use super::model::Model;
use super::pair::{self, AlignedPosition, IdenticalWords, Pair};
use super::sampler::ModelLevel;
use super::worker::Worker;
use crate::alignment::Link;
use crate::side::{PerSide, SOURCE, TARGET};

/// The number of batches in a sweep, unless they would be too large. With fewer batches, pairs are
/// sampled under staler counts.
const BATCHES_PER_SWEEP: usize = 32;

/// The most pairs in a batch. It bounds the memory of the changes that have not been applied yet.
const MAX_BATCH_SIZE: usize = 1 << 14;

/// The initial links are added to the lexicon in groups of about this size.
const INITIAL_EVENTS_PER_UPDATE: usize = 1 << 16;

/// The number of consecutive pairs that one thread samples with one random number generator.
const BLOCK_SIZE: usize = 16;

/// The probability that a word is aligned to NULL in the random initial alignment.
const INITIAL_NULL_PROBABILITY: f64 = 0.1;

/// The number of sampling rounds over which a training pair's link posteriors are averaged.
const DECODING_ROUNDS: usize = 6;

/// The number of pairs in each batch, for a corpus with this number of `pairs`.
pub(super) fn batch_size(pairs: usize) -> usize {
    pairs.div_ceil(BATCHES_PER_SWEEP).min(MAX_BATCH_SIZE)
}

/// Draws a word's initial link: NULL, or else a uniformly chosen word of the given sentence.
pub(super) fn random_aligned_position(given_length: usize, rng: &mut impl Rng) -> AlignedPosition {
    if rng.random_bool(INITIAL_NULL_PROBABILITY) {
        return AlignedPosition::NULL;
    }
    AlignedPosition::at(rng.random_range(0..given_length))
}

/// Yields the index and the words of each line that training does not skip. Training skips a pair
/// that has an empty or overlong side.
pub(super) fn training_pairs(corpus: &ParallelCorpus) -> impl Iterator<Item = (usize, Pair<'_>)> {
    (0..corpus.len()).filter_map(|line| Some((line, corpus.pair(line)?.into())))
}

/// The result of resampling one block of pairs.
struct SampledBlock {
    /// The new aligned position of every word, in corpus order.
    aligned_positions: Vec<AlignedPosition>,
    /// The changes that bring the lexicon's counts up to date.
    changes: Vec<CountChange>,
}

/// The current alignment of a corpus in both directions. Between calls, `model` holds exactly the
/// counts of this alignment.
pub(super) struct Chain<'a> {
    pub model: Model,
    corpus: &'a ParallelCorpus,
    identical_words: IdenticalWords,
    /// The lines that training does not skip.
    lines: Vec<usize>,
    /// One for each word of each of `lines`, with each pair's source side first.
    aligned_positions: Vec<AlignedPosition>,
    /// The words of line `n` are at `bounds[n]..bounds[n + 1]` in `aligned_positions`.
    bounds: Vec<usize>,
    rng: Xoshiro256PlusPlus,
}

impl<'a> Chain<'a> {
    /// Starts the chain with each word aligned to `initial(line, side, position)`.
    pub fn new(
        corpus: &'a ParallelCorpus,
        seed: u64,
        mut initial: impl FnMut(usize, usize, usize) -> AlignedPosition,
    ) -> Self {
        // Each side gets one extra word id, which has no counts and stands for all unknown words.
        let vocabulary_sizes =
            [corpus.source(), corpus.target()].map(|side| side.vocabulary().len() + 1);
        let (mut lexicon, mut frequencies) =
            (Lexicon::new(vocabulary_sizes), vocabulary_sizes.map(|size| vec![0; size]));
        let (mut aligned_positions, mut bounds) = (Vec::new(), vec![0; corpus.len() + 1]);
        let mut events = Vec::new();
        for (line, pair) in training_pairs(corpus) {
            bounds[line] = aligned_positions.len();
            for side in [SOURCE, TARGET] {
                for (position, &word) in pair[side].iter().enumerate() {
                    let aligned_position = initial(line, side, position);
                    let event = LexicalEvent::new(side, word, aligned_position, pair[1 - side]);
                    events.push(CountChange { event, delta: 1 });
                    frequencies[side][word.index()] += 1;
                    aligned_positions.push(aligned_position);
                }
            }
            bounds[line + 1] = aligned_positions.len();
            if events.len() >= INITIAL_EVENTS_PER_UPDATE {
                lexicon.add(events.iter().copied());
                events.clear();
            }
        }
        lexicon.add(events.into_iter());
        let jump_fertility = [SOURCE, TARGET].map(|side| {
            JumpFertilityModel::new(JumpFertilityCounts::new(
                &frequencies[side],
                vocabulary_sizes[1 - side],
            ))
        });
        let mut chain = Self {
            model: Model { lexicon, jump_fertility, seed },
            corpus,
            identical_words: IdenticalWords::new(corpus),
            lines: training_pairs(corpus).map(|(line, _)| line).collect(),
            aligned_positions,
            bounds,
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
        };
        chain.recount_jumps_and_fertilities();
        chain
    }

    /// Starts the chain with a random alignment.
    pub fn random(corpus: &'a ParallelCorpus, seed: u64) -> Self {
        // The seed is inverted, so that these numbers differ from those of the chain's own
        // generator.
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        Self::new(corpus, seed, |line, side, _| {
            let given = [corpus.target(), corpus.source()][side].sentence(line);
            random_aligned_position(given.len(), &mut rng)
        })
    }

    /// Resamples the links of every pair.
    pub fn sweep(&mut self, level: ModelLevel) {
        let lines = std::mem::take(&mut self.lines);
        let seed: u64 = self.rng.random();
        for (batch_index, batch) in lines.chunks(batch_size(lines.len())).enumerate() {
            let sample_block = |worker: &mut Worker, (block, lines): (usize, &[usize])| {
                // A batch has fewer than `MAX_BATCH_SIZE` blocks, so no two blocks share a seed.
                let seed = seed.wrapping_add((batch_index * MAX_BATCH_SIZE + block) as u64);
                self.sample_block(
                    worker,
                    level,
                    lines,
                    &mut Xoshiro256PlusPlus::seed_from_u64(seed),
                )
            };
            let blocks: Vec<_> = batch
                .par_chunks(BLOCK_SIZE)
                .enumerate()
                .map_init(Worker::default, sample_block)
                .collect();
            let mut start = self.bounds[batch[0]];
            for SampledBlock { aligned_positions, .. } in &blocks {
                self.aligned_positions[start..][..aligned_positions.len()]
                    .copy_from_slice(aligned_positions);
                start += aligned_positions.len();
            }
            self.model.lexicon.add(blocks.iter().flat_map(|block| &block.changes).copied());
        }
        self.lines = lines;
        self.model.lexicon.shrink();
        self.recount_jumps_and_fertilities();
    }

    /// Resamples the pairs of `lines` without changing the chain.
    fn sample_block(
        &self,
        worker: &mut Worker,
        level: ModelLevel,
        lines: &[usize],
        rng: &mut impl Rng,
    ) -> SampledBlock {
        let (mut aligned_positions, mut changes) = (Vec::new(), Vec::new());
        for &line in lines {
            let (pair, old) = self.load(worker, level, line);
            worker.resample(&self.model, level, rng);
            let start = aligned_positions.len();
            aligned_positions.extend(worker.aligned_positions());
            let (old, new) = (
                pair::split_sides(pair, old),
                pair::split_sides(pair, &aligned_positions[start..]),
            );
            for side in [SOURCE, TARGET] {
                for ((&word, &old), &new) in pair[side].iter().zip(old[side]).zip(new[side]) {
                    if old != new {
                        let event = |aligned_position| {
                            LexicalEvent::new(side, word, aligned_position, pair[1 - side])
                        };
                        changes.extend([
                            CountChange { event: event(old), delta: -1 },
                            CountChange { event: event(new), delta: 1 },
                        ]);
                    }
                }
            }
        }
        SampledBlock { aligned_positions, changes }
    }

    /// Returns the links of `line` in each direction, chosen by their averaged posteriors. It must
    /// not be a line that training skips.
    pub fn decode_posteriors(&self, worker: &mut Worker, line: usize) -> PerSide<Vec<Link>> {
        self.load(worker, ModelLevel::Fertility, line);
        worker.decode_posteriors(
            &self.model,
            DECODING_ROUNDS,
            &mut Xoshiro256PlusPlus::seed_from_u64(self.model.seed),
        )
    }

    /// Loads the pair of `line` into `worker`, and returns the pair with its current links.
    fn load(
        &self,
        worker: &mut Worker,
        level: ModelLevel,
        line: usize,
    ) -> (Pair<'a>, &[AlignedPosition]) {
        let (pair, aligned_positions) = self.aligned_pair(line);
        worker.load(
            &self.model,
            level,
            pair,
            self.identical_words.links(pair),
            Some(aligned_positions),
        );
        (pair, aligned_positions)
    }

    fn aligned_pair(&self, line: usize) -> (Pair<'a>, &[AlignedPosition]) {
        let pair = [self.corpus.source(), self.corpus.target()].map(|side| side.sentence(line));
        (pair, &self.aligned_positions[self.bounds[line]..self.bounds[line + 1]])
    }

    fn recount_jumps_and_fertilities(&mut self) {
        let count = |side: usize| {
            let mut counts = self.model.jump_fertility[side].counts.clone();
            counts.clear();
            for (pair, aligned_positions) in self.lines.iter().map(|&line| self.aligned_pair(line))
            {
                counts.add(
                    pair[side],
                    pair::split_sides(pair, aligned_positions)[side],
                    pair[1 - side],
                );
            }
            JumpFertilityModel::new(counts)
        };
        self.model.jump_fertility = rayon::join(|| count(SOURCE), || count(TARGET)).into();
    }
}
