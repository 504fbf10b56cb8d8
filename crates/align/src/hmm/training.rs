//! The sweeps over a corpus.
//!
//! A sweep takes the corpus in batches. The pairs of a batch are sampled in parallel under the
//! same counts, each with its own random numbers, and their changes are counted afterwards. The
//! corpus alone decides the batches, so the thread count changes nothing.

use hiero_corpus::ParallelCorpus;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::lexicon::{Event, Lexicon};
use super::pair::{self, Origin, Pair, Twins};
use super::sampler::Stage;
use super::structure::{Counts, Structure};
use super::worker::Worker;
use super::{Both, Model, SOURCE, TARGET};
use crate::Link;

/// The batches of a sweep. The fewer they are, the staler the counts that a pair sees.
const BATCHES: usize = 32;

/// The most pairs in a batch, which bounds the changes that wait to be counted.
const MAX_BATCH: usize = 1 << 14;

/// The first links are counted so many at a time.
const FIRST_EVENTS: usize = 1 << 16;

/// The pairs that a thread takes at a time.
const BLOCK: usize = 16;

/// The share of the words that start with no link.
const FIRST_NULL_SHARE: f64 = 0.1;

/// The rounds over which a pair's marginals are averaged, once its links have settled.
const ROUNDS: usize = 6;

/// The stage of each sweep. A small corpus needs more sweeps, and can afford them.
pub(super) fn schedule(corpus: &ParallelCorpus) -> Vec<Stage> {
    let sweeps = (900 / pairs(corpus).count().isqrt()).clamp(2, 25);
    let stages = [Stage::Model1, Stage::Hmm, Stage::Fertility, Stage::Fertility];
    stages.into_iter().flat_map(|stage| std::iter::repeat_n(stage, sweeps)).collect()
}

/// The pairs in a batch, of a corpus of so many `pairs`.
pub(super) fn batch_pairs(pairs: usize) -> usize {
    pairs.div_ceil(BATCHES).min(MAX_BATCH)
}

/// The origin that a word starts with, among so many `given_words`.
pub(super) fn random_origin(given_words: usize, rng: &mut impl Rng) -> Origin {
    if rng.random_bool(FIRST_NULL_SHARE) {
        return Origin::NULL;
    }
    Origin::at(rng.random_range(0..given_words))
}

/// The lines that training does not skip, and their words.
fn pairs(corpus: &ParallelCorpus) -> impl Iterator<Item = (usize, Pair<'_>)> {
    (0..corpus.len()).filter_map(|line| Some((line, corpus.pair(line)?.into())))
}

/// A Markov chain over the links of a corpus. Between calls, the model counts exactly those links.
pub(super) struct Chain<'a> {
    pub model: Model,
    corpus: &'a ParallelCorpus,
    twins: Twins,
    /// The lines that training does not skip.
    lines: Vec<usize>,
    origins: Vec<Origin>,
    /// Where the origins of each line start, and those of the last end.
    bounds: Vec<usize>,
    rng: Xoshiro256PlusPlus,
}

impl<'a> Chain<'a> {
    /// Starts with the origins that `start` gives for a line, a side and a position.
    pub fn new(
        corpus: &'a ParallelCorpus,
        seed: u64,
        mut start: impl FnMut(usize, usize, usize) -> Origin,
    ) -> Self {
        // One more word on each side, which has no counts, stands for all unknown ones.
        let sizes = [corpus.source(), corpus.target()].map(|side| side.vocabulary().len() + 1);
        let (mut lexicon, mut frequencies) = (Lexicon::new(sizes), sizes.map(|size| vec![0; size]));
        let (mut origins, mut bounds) = (Vec::new(), vec![0; corpus.len() + 1]);
        let mut events = Vec::new();
        for (line, pair) in pairs(corpus) {
            bounds[line] = origins.len();
            for side in [SOURCE, TARGET] {
                for (position, &word) in pair[side].iter().enumerate() {
                    let origin = start(line, side, position);
                    events.push((Event::new(side, word, origin, pair[1 - side]), 1));
                    frequencies[side][word.index()] += 1;
                    origins.push(origin);
                }
            }
            bounds[line + 1] = origins.len();
            if events.len() >= FIRST_EVENTS {
                lexicon.add(events.iter().copied());
                events.clear();
            }
        }
        lexicon.add(events.into_iter());
        let structures = [SOURCE, TARGET]
            .map(|side| Structure::new(Counts::new(&frequencies[side], sizes[1 - side])));
        let mut chain = Self {
            model: Model { lexicon, structures, seed },
            corpus,
            twins: Twins::new(corpus),
            lines: pairs(corpus).map(|(line, _)| line).collect(),
            origins,
            bounds,
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
        };
        chain.count_structures();
        chain
    }

    /// Starts with random origins.
    pub fn random(corpus: &'a ParallelCorpus, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        Self::new(corpus, seed, |line, side, _| {
            let given = [corpus.target(), corpus.source()][side].sentence(line);
            random_origin(given.len(), &mut rng)
        })
    }

    /// Samples every word's origin once.
    pub fn sweep(&mut self, stage: Stage) {
        let lines = std::mem::take(&mut self.lines);
        let seed: u64 = self.rng.random();
        let batch = batch_pairs(lines.len());
        for (number, batch) in lines.chunks(batch).enumerate() {
            let sample = |worker: &mut Worker, (block, lines): (usize, &[usize])| {
                let seed = seed.wrapping_add((number * MAX_BATCH + block) as u64);
                self.sample(worker, stage, lines, &mut Xoshiro256PlusPlus::seed_from_u64(seed))
            };
            let blocks: Vec<_> =
                batch.par_chunks(BLOCK).enumerate().map_init(Worker::default, sample).collect();
            let mut start = self.bounds[batch[0]];
            for (origins, _) in &blocks {
                self.origins[start..][..origins.len()].copy_from_slice(origins);
                start += origins.len();
            }
            self.model.lexicon.add(blocks.iter().flat_map(|(_, changes)| changes).copied());
        }
        self.lines = lines;
        self.model.lexicon.shrink();
        self.count_structures();
    }

    /// The new origins of `lines`, and the events that go and come with them.
    fn sample(
        &self,
        worker: &mut Worker,
        stage: Stage,
        lines: &[usize],
        rng: &mut impl Rng,
    ) -> (Vec<Origin>, Vec<(Event, i32)>) {
        let (mut origins, mut changes) = (Vec::new(), Vec::new());
        for &line in lines {
            let (pair, old) = self.load(worker, stage, line);
            worker.resample(&self.model, stage, rng);
            let start = origins.len();
            origins.extend(worker.origins());
            let (old, new) = (pair::sides(pair, old), pair::sides(pair, &origins[start..]));
            for side in [SOURCE, TARGET] {
                for ((&word, &old), &new) in pair[side].iter().zip(old[side]).zip(new[side]) {
                    if old != new {
                        let event = |origin| Event::new(side, word, origin, pair[1 - side]);
                        changes.extend([(event(old), -1), (event(new), 1)]);
                    }
                }
            }
        }
        (origins, changes)
    }

    /// The likeliest links of each side's words in `line`, which training must not skip.
    pub fn decide(&self, worker: &mut Worker, line: usize) -> Both<Vec<Link>> {
        self.load(worker, Stage::Fertility, line);
        worker.decide(&self.model, ROUNDS, &mut Xoshiro256PlusPlus::seed_from_u64(self.model.seed))
    }

    fn load(&self, worker: &mut Worker, stage: Stage, line: usize) -> (Pair<'a>, &[Origin]) {
        let (pair, origins) = self.line(line);
        worker.load(&self.model, stage, pair, self.twins.links(pair), Some(origins));
        (pair, origins)
    }

    fn line(&self, line: usize) -> (Pair<'a>, &[Origin]) {
        let pair = [self.corpus.source(), self.corpus.target()].map(|side| side.sentence(line));
        (pair, &self.origins[self.bounds[line]..self.bounds[line + 1]])
    }

    fn count_structures(&mut self) {
        let count = |side: usize| {
            let mut counts = self.model.structures[side].counts.clone();
            counts.clear();
            for (pair, origins) in self.lines.iter().map(|&line| self.line(line)) {
                counts.add(pair[side], pair::sides(pair, origins)[side], pair[1 - side]);
            }
            Structure::new(counts)
        };
        self.model.structures = rayon::join(|| count(SOURCE), || count(TARGET)).into();
    }
}
