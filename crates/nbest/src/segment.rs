//! Concatenates the translations of a long line's segments into one for the line.
//!
//! A *segment* is a part of a long line that the decoder searches alone. In the derivation of its
//! candidate, source positions count from the start of the line, and target positions from the start
//! of the candidate's own text.

use std::sync::Arc;

use hiero_io::words;

use crate::candidate::{Candidate, DerivationStep};

/// The text, summed features and derivation of one candidate of each segment. Its score is 0.
pub(crate) fn concatenate<'a>(segments: impl Iterator<Item = &'a Candidate>) -> Candidate {
    let (mut line, mut length) = (Candidate::default(), 0);
    for segment in segments {
        line.features.resize(segment.features.len(), 0.0);
        line.features.iter_mut().zip(&segment.features).for_each(|(sum, value)| *sum += value);
        line.derivation.extend(segment.derivation.iter().map(|step| {
            let mut step = DerivationStep::clone(step);
            step.shift(0, length);
            Arc::new(step)
        }));
        for word in words(&segment.text) {
            line.text.push_str(if length == 0 { "" } else { " " });
            line.text.push_str(word);
            length += 1;
        }
        line.part_ends.push(length);
    }
    line
}
