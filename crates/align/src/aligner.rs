//! Aligns a corpus in both directions and symmetrizes the links.
//!
//! All that this asks of a model is an [`Alignment`] for a [`Direction`].

use std::sync::Mutex;

use hiero_text::{ParallelCorpus, Progress};
use rayon::prelude::*;

use crate::direction::Direction;
use crate::{Alignment, Symmetrization, diagonal};

/// The lines symmetrized at a time, which bounds the lists that wait to be flattened.
const BATCH_LINES: usize = 1 << 13;

/// How to align a corpus.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AlignSettings {
    /// How the links of the two directions are combined.
    pub symmetrization: Symmetrization,
}

/// Aligns the words of `corpus`. A pair that training skips gets an empty list.
///
/// The result is the same at any thread count.
pub fn align(corpus: &ParallelCorpus, settings: &AlignSettings, progress: Progress) -> Alignment {
    // A lock rather than an atomic, so that the reports arrive in order.
    let passes_done = Mutex::new(0);
    let pass_done = || {
        let mut done = passes_done.lock().expect("reporting progress does not panic");
        *done += 1;
        progress(*done, 2 * diagonal::PASSES);
    };
    let (forward, backward) = rayon::join(
        || diagonal::align(corpus, Direction::Forward, &pass_done),
        || diagonal::align(corpus, Direction::Backward, &pass_done),
    );
    let mut alignment = Alignment::default();
    for start in (0..corpus.len()).step_by(BATCH_LINES) {
        let batch: Vec<_> = (start..corpus.len().min(start + BATCH_LINES))
            .into_par_iter()
            .map(|line| settings.symmetrization.combine(forward.links(line), backward.links(line)))
            .collect();
        batch.into_iter().for_each(|links| alignment.push(links));
    }
    alignment
}
