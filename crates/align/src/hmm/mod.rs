//! IBM Model 1, then an HMM, then the HMM with fertility, under sparse Dirichlet priors and by
//! collapsed Gibbs sampling (Östling and Tiedemann 2016).
//!
//! Both directions are sampled together, and each favours the links that the other finds likely
//! (after Liang, Taskar and Klein 2006). Jumps depend on the word that they follow. Marginals are
//! averaged one pair at a time under the final counts, so they take no memory between pairs.

mod lexicon;
mod matrix;
mod pair;
mod sampler;
mod stored;
mod structure;
mod training;
mod worker;

use hiero_text::{ParallelCorpus, Progress, Vocabulary, WordId};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use self::lexicon::Lexicon;
use self::pair::{Origin, Twins};
use self::sampler::Stage;
use self::structure::Structure;
use self::training::Chain;
use self::worker::Worker;
use crate::{Alignment, Symmetrization};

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
    /// Trains a model, and aligns the corpus with it.
    pub fn train(
        corpus: &ParallelCorpus,
        seed: u64,
        symmetrization: Symmetrization,
        progress: Progress,
    ) -> (Self, Alignment) {
        let schedule = training::schedule(corpus);
        let steps = schedule.len() as u64 + 1;
        let mut chain = Chain::random(corpus, seed);
        for (stage, done) in schedule.into_iter().zip(1..) {
            chain.sweep(stage);
            progress(done, steps);
        }
        let decide = |worker: &mut Worker, line| chain.decide(worker, line);
        let alignment = symmetrization.combine_lines(corpus, decide, &|_, _| {});
        progress(steps, steps);
        (chain.model, alignment)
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

    /// Aligns new pairs, each on its own. `known` holds the words that the model was trained on.
    pub fn apply(
        &self,
        known: &Both<Vocabulary>,
        corpus: &ParallelCorpus,
        symmetrization: Symmetrization,
        progress: Progress,
    ) -> Alignment {
        let sides = [corpus.source(), corpus.target()];
        let ids: Both<Vec<_>> = [SOURCE, TARGET].map(|side| {
            let unknown = WordId(known[side].len() as u32);
            sides[side]
                .vocabulary()
                .iter()
                .map(|word| known[side].id(word).unwrap_or(unknown))
                .collect()
        });
        let twins = Twins::new(corpus);
        let decide = |worker: &mut Worker, line| {
            let pair = sides.map(|side| side.sentence(line));
            let words: Both<Vec<_>> = [SOURCE, TARGET]
                .map(|side| pair[side].iter().map(|word| ids[side][word.index()]).collect());
            worker.load(
                self,
                Stage::Fertility,
                words.each_ref().map(Vec::as_slice),
                twins.links(pair),
                None,
            );
            // Every pair gets the same random numbers, so its place in the corpus is of no account.
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
            worker.burn_in(self, &mut rng);
            worker.decide(self, NEW_PAIR_ROUNDS, &mut rng)
        };
        symmetrization.combine_lines(corpus, decide, progress)
    }
}
