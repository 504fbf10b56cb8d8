//! The translations of a long line's segments, and how they are concatenated into one for the line.
//!
//! A *segment* is a part of a long line that the decoder searches alone.

use std::rc::Rc;

use hiero_io::words;

use crate::candidate::{Candidate, DerivationStep};

/// A translation of one segment.
///
/// A derivation takes some fifty times the memory of its words, and the candidates of a list differ
/// in few steps, so they share the steps that they have in common.
pub struct SegmentCandidate {
    /// The target words, with single spaces between them.
    pub text: String,
    /// The feature values, which add up over segments.
    pub features: Vec<f32>,
    /// The score that ranks it in its segment's list.
    pub score: f32,
    /// Source positions count from the start of the line, and target positions from the start of
    /// `text`.
    pub derivation: Vec<Rc<DerivationStep>>,
}

impl From<SegmentCandidate> for Candidate {
    fn from(SegmentCandidate { text, features, score, derivation }: SegmentCandidate) -> Self {
        let derivation = derivation.into_iter().map(Rc::unwrap_or_clone).collect();
        Self { text, features, score, derivation, ..Self::default() }
    }
}

/// The text, summed features and derivation of one candidate of each segment. Its score is 0.
pub(crate) fn concatenate<'a>(segments: impl Iterator<Item = &'a SegmentCandidate>) -> Candidate {
    let (mut line, mut length) = (Candidate::default(), 0);
    for segment in segments {
        line.features.resize(segment.features.len(), 0.0);
        line.features.iter_mut().zip(&segment.features).for_each(|(sum, value)| *sum += value);
        line.derivation.extend(segment.derivation.iter().map(|step| {
            let mut step = DerivationStep::clone(step);
            step.shift(0, length);
            step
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
