//! Aligns a corpus: trains the chosen model in both directions, and symmetrizes their links.

use std::sync::Mutex;

use hiero_corpus::ParallelCorpus;
use hiero_io::Progress;

use crate::alignment::Alignment;
use crate::direction::Direction;
use crate::side::PerSide;
use crate::symmetrization::Symmetrization;
use crate::{diagonal, hmm};

/// The statistical model that aligns the words of one side to those of the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AlignmentModel {
    /// An HMM with fertility, trained by Gibbs sampling as in eflomal. It is more accurate.
    #[default]
    Hmm,
    /// IBM Model 2 with a prior that favours the diagonal, as in fast_align. It is faster.
    Diagonal,
}

/// How to align a corpus.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AlignSettings {
    /// The model to train.
    pub model: AlignmentModel,
    /// How the links of the two directions are combined.
    pub symmetrization: Symmetrization,
    /// The seed of the sampler. Training the diagonal model draws no random numbers.
    pub seed: u64,
}

/// Aligns the words of `corpus`. Training skips a pair that has an empty or overlong side, and such
/// a pair gets no links.
///
/// The result is the same at any thread count.
pub fn align(corpus: &ParallelCorpus, settings: &AlignSettings, progress: Progress) -> Alignment {
    let &AlignSettings { model, symmetrization, seed } = settings;
    match model {
        AlignmentModel::Hmm => hmm::align(corpus, seed, symmetrization, progress),
        AlignmentModel::Diagonal => {
            symmetrize(corpus, &align_diagonally(corpus, progress), symmetrization)
        }
    }
}

/// Combines the `links` of the two directions into one alignment.
pub(crate) fn symmetrize(
    corpus: &ParallelCorpus,
    links: &PerSide<Alignment>,
    symmetrization: Symmetrization,
) -> Alignment {
    let links = |(): &mut (), line| links.each_ref().map(|side| side.links(line));
    symmetrization.combine_lines(corpus, links, &|_, _| {})
}

/// Trains the diagonal model in both directions at once, and returns the links of each: first those
/// of P(source | target), then those of P(target | source).
pub(crate) fn align_diagonally(corpus: &ParallelCorpus, progress: Progress) -> PerSide<Alignment> {
    // The counter has a lock and is not an atomic, so that the reports arrive in order.
    let iterations_done = Mutex::new(0);
    let on_iteration = || {
        let mut done = iterations_done.lock().expect("reporting progress does not panic");
        *done += 1;
        progress(*done, 2 * diagonal::ITERATIONS);
    };
    PerSide::from(rayon::join(
        || diagonal::align(corpus, Direction::Backward, &on_iteration),
        || diagonal::align(corpus, Direction::Forward, &on_iteration),
    ))
}
