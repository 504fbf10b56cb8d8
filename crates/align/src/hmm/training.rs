//! Trains the HMM aligner: runs the Gibbs sampler's Markov chain, and then chooses each pair's
//! links by their posteriors.
//!
//! A *sweep* resamples every link of the corpus. The schedule is n sweeps of IBM Model 1, n of the
//! HMM, and 2n of the HMM with fertility. n is 900 / √pairs, kept between 2 and 25.

use hiero_corpus::ParallelCorpus;
use hiero_io::Progress;

use super::chain::{Chain, training_pairs};
use super::model::Model;
use super::pair::AlignedPosition;
use super::sampler::ModelLevel;
use super::worker::Worker;
use crate::alignment::Alignment;
use crate::batches::map_pairs;
use crate::side::PerSide;
use crate::symmetrization::Symmetrization;

/// Trains a model and returns only the symmetrized links. It needs less memory than [`train`],
/// because it never holds the directional links of the whole corpus.
pub(crate) fn align(
    corpus: &ParallelCorpus,
    seed: u64,
    symmetrization: Symmetrization,
    progress: Progress,
) -> Alignment {
    run_chain(corpus, seed, progress, |chain| {
        let decode_posteriors = |worker: &mut Worker, line| chain.decode_posteriors(worker, line);
        symmetrization.combine_lines(corpus, decode_posteriors, &|_, _| {})
    })
}

/// Trains a model, and returns it with the links of each direction.
pub(crate) fn train(
    corpus: &ParallelCorpus,
    seed: u64,
    progress: Progress,
) -> (Model, PerSide<Alignment>) {
    run_chain(corpus, seed, progress, |chain| {
        let mut sides = PerSide::<Alignment>::default();
        for links in map_pairs(corpus, |worker, line| chain.decode_posteriors(worker, line)) {
            sides.iter_mut().zip(links).for_each(|(side, links)| side.push(links));
        }
        (chain.model, sides)
    })
}

/// Builds a model from the counts of the directional `links` that another aligner found.
/// `links[side]` has at most one link for each word of that side.
pub(crate) fn model_from_links(
    corpus: &ParallelCorpus,
    seed: u64,
    links: &PerSide<Alignment>,
) -> Model {
    let aligned_position = |line, side: usize, position| {
        let positions =
            links[side].links(line).iter().map(|link| [link.source, link.target].map(usize::from));
        positions
            .into_iter()
            .find(|positions| positions[side] == position)
            .map_or(AlignedPosition::NULL, |positions| AlignedPosition::at(positions[1 - side]))
    };
    Chain::new(corpus, seed, aligned_position).model
}

/// Runs all sweeps and then calls `finish`, which counts as the last unit of progress.
fn run_chain<T>(
    corpus: &ParallelCorpus,
    seed: u64,
    progress: Progress,
    finish: impl FnOnce(Chain) -> T,
) -> T {
    let schedule = schedule(corpus);
    let total = schedule.len() as u64 + 1;
    let mut chain = Chain::random(corpus, seed);
    for (level, done) in schedule.into_iter().zip(1..) {
        chain.sweep(level);
        progress(done, total);
    }
    let result = finish(chain);
    progress(total, total);
    result
}

/// Returns the model level of each sweep. A small corpus needs more sweeps, and can afford them.
fn schedule(corpus: &ParallelCorpus) -> Vec<ModelLevel> {
    let sweeps = (900 / training_pairs(corpus).count().isqrt()).clamp(2, 25);
    let levels =
        [ModelLevel::Model1, ModelLevel::Hmm, ModelLevel::Fertility, ModelLevel::Fertility];
    levels.into_iter().flat_map(|level| std::iter::repeat_n(level, sweeps)).collect()
}
