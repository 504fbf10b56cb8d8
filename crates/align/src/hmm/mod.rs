//! IBM Model 1, then an HMM, then the HMM with fertility, under sparse Dirichlet priors and by
//! collapsed Gibbs sampling (Östling and Tiedemann 2016).
//!
//! Both directions are sampled together, and each favours the links that the other finds likely
//! (after Liang, Taskar and Klein 2006). Jumps depend on the word that they follow. Marginals are
//! averaged one pair at a time under the final counts, so they take no memory between pairs.

mod lexicon;
mod matrix;
mod memory;
mod pair;
mod sampler;
mod stored;
mod structure;
mod training;
mod worker;

use hiero_corpus::{ParallelCorpus, Vocabulary, WordId};
use hiero_io::Progress;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use self::lexicon::Lexicon;
pub(crate) use self::memory::training_bytes;
use self::pair::{Origin, Twins};
use self::sampler::Stage;
use self::structure::Structure;
use self::training::Chain;
pub(crate) use self::worker::Worker;
use crate::batches::map_pairs;
use crate::{Alignment, Link, Symmetrization};

/// Something of each side. Something of a direction is kept with the side that it generates.
pub(crate) type Both<T> = [T; 2];
const SOURCE: usize = 0;
const TARGET: usize = 1;

/// The rounds over which a new pair's marginals are averaged.
const NEW_PAIR_ROUNDS: usize = 12;

/// The counts of both directions.
pub(crate) struct Model {
    lexicon: Lexicon,
    structures: Both<Structure>,
    seed: u64,
}

impl Model {
    /// Trains a model only to align `corpus`. The links of the two directions are never all held.
    pub fn align(
        corpus: &ParallelCorpus,
        seed: u64,
        symmetrization: Symmetrization,
        progress: Progress,
    ) -> Alignment {
        run_chain(corpus, seed, progress, |chain| {
            let decide = |worker: &mut Worker, line| chain.decide(worker, line);
            symmetrization.combine_lines(corpus, decide, &|_, _| {})
        })
    }

    /// Trains a model, and gives the links of each side's words, which [`Self::align`] combines.
    pub fn train(
        corpus: &ParallelCorpus,
        seed: u64,
        progress: Progress,
    ) -> (Self, Both<Alignment>) {
        run_chain(corpus, seed, progress, |chain| {
            let mut sides = Both::<Alignment>::default();
            for links in map_pairs(corpus, |worker, line| chain.decide(worker, line)) {
                sides.iter_mut().zip(links).for_each(|(side, links)| side.push(links));
            }
            (chain.model, sides)
        })
    }

    /// Counts the links that another model gave the words of each side.
    pub fn from_links(corpus: &ParallelCorpus, seed: u64, links: &Both<Alignment>) -> Self {
        let origin = |line, side: usize, position| {
            let ends = links[side]
                .links(line)
                .iter()
                .map(|link| [link.source, link.target].map(usize::from));
            ends.into_iter()
                .find(|ends| ends[side] == position)
                .map_or(Origin::NULL, |ends| Origin::at(ends[1 - side]))
        };
        Chain::new(corpus, seed, origin).model
    }
}

/// Makes all the sweeps of training. `finish` counts as the last step of its progress.
fn run_chain<T>(
    corpus: &ParallelCorpus,
    seed: u64,
    progress: Progress,
    finish: impl FnOnce(Chain) -> T,
) -> T {
    let schedule = training::schedule(corpus);
    let steps = schedule.len() as u64 + 1;
    let mut chain = Chain::random(corpus, seed);
    for (stage, done) in schedule.into_iter().zip(1..) {
        chain.sweep(stage);
        progress(done, steps);
    }
    let result = finish(chain);
    progress(steps, steps);
    result
}

/// Aligns the pairs of a corpus that a model has not counted, each on its own.
pub(crate) struct NewPairs<'a> {
    model: &'a Model,
    corpus: &'a ParallelCorpus,
    /// The model's id for each word of the corpus's vocabularies. All unknown words share one.
    pub ids: Both<Vec<WordId>>,
    twins: Twins,
}

impl<'a> NewPairs<'a> {
    /// `known` holds the words that `model` was trained on.
    pub fn new(model: &'a Model, known: &Both<Vocabulary>, corpus: &'a ParallelCorpus) -> Self {
        let sides = [corpus.source(), corpus.target()];
        let ids = [SOURCE, TARGET].map(|side| {
            let unknown = WordId(known[side].len() as u32);
            let words = sides[side].vocabulary().iter();
            words.map(|word| known[side].id(word).unwrap_or(unknown)).collect()
        });
        Self { model, corpus, ids, twins: Twins::new(corpus) }
    }

    /// The likeliest links of each side's words in `line`, which training must not skip.
    pub fn links(&self, worker: &mut Worker, line: usize) -> Both<Vec<Link>> {
        let Self { model, corpus, ids, twins } = self;
        let pair = [corpus.source(), corpus.target()].map(|side| side.sentence(line));
        let words: Both<Vec<_>> = [SOURCE, TARGET]
            .map(|side| pair[side].iter().map(|word| ids[side][word.index()]).collect());
        let words = words.each_ref().map(Vec::as_slice);
        worker.load(model, Stage::Fertility, words, twins.links(pair), None);
        // Every pair gets the same random numbers, so its place in the corpus is of no account.
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(model.seed);
        worker.burn_in(model, &mut rng);
        worker.decide(model, NEW_PAIR_ROUNDS, &mut rng)
    }
}
