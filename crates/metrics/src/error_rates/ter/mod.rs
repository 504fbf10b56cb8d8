//! Translation edit rate (Snover et al. 2006) as sacreBLEU computes it by default.
//!
//! TER is an edit distance in which a *shift*, the move of a phrase, counts as one edit. The exact
//! value is NP-hard to find, so the metric is defined by a greedy search. The limits and the
//! tie-breaking of that search affect the score, and must stay equal to sacreBLEU's.

mod edit_distance;

use std::cmp::Reverse;
use std::ops::Range;

use crate::error_rates::word_ids::{EncodedReferences, WordId};
use crate::{EditStatistics, Metric, Preprocessing, Tokenization};
use edit_distance::{Alignment, BeamEditDistance};

/// The most words that one shift may move.
const MAX_SHIFT_SIZE: usize = 10;
/// The greatest distance between a shifted phrase's start in the hypothesis and in the reference.
const MAX_SHIFT_DISTANCE: usize = 50;
/// The search stops once it has listed this many candidate shifts over all its rounds. The round
/// that reaches the limit makes no shift.
const MAX_SHIFT_CANDIDATES: usize = 1000;

/// TER with sacreBLEU's defaults: text is lowercased and split at white space only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ter;

impl Metric for Ter {
    fn label(&self) -> &'static str {
        "TER"
    }

    fn preprocessing(&self) -> Preprocessing {
        Preprocessing { tokenization: Tokenization::None, lowercase: true }
    }

    fn signature(&self, reference_count: usize) -> String {
        self.preprocessing().signature(reference_count, "tok:tercom|norm:no|punct:yes|asian:no")
    }

    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let encoded = EncodedReferences::new(self.preprocessing(), references.iter().copied());
        let words = encoded.encode(hypothesis);
        EditStatistics::against_nearest(&encoded, words.len(), |reference| {
            count_edits(&words, reference)
        })
        .to_row()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        EditStatistics::from_row(statistics).score()
    }

    fn lower_is_better(&self) -> bool {
        true
    }

    fn max_words(&self) -> Option<usize> {
        Some(10_000)
    }
}

/// A move of the `length` words at `start` to before the word at `destination`.
#[derive(Clone, Copy)]
struct Shift {
    start: usize,
    length: usize,
    destination: usize,
}

impl Shift {
    /// Shifts the phrase within `words`, and returns the positions that may have changed.
    fn apply(self, words: &mut [WordId]) -> Range<usize> {
        let Self { start, length, destination } = self;
        if destination < start {
            words[destination..start + length].rotate_right(length);
            return destination..start + length;
        }
        // As in sacreBLEU, a destination inside the phrase or just after it is an index into the
        // words that remain once the phrase is removed.
        let end = if destination > start + length {
            destination
        } else {
            words.len().min(destination + length)
        };
        words[start..end].rotate_left(length);
        start..end
    }
}

/// Returns the number of shifts plus the remaining edit distance. Each round makes the shift that
/// lowers the edit distance most, until no shift lowers it.
fn count_edits(hypothesis: &[WordId], reference: &[WordId]) -> usize {
    if hypothesis.is_empty() || reference.is_empty() {
        return hypothesis.len() + reference.len();
    }
    let (mut words, mut shifted) = (hypothesis.to_vec(), hypothesis.to_vec());
    let mut matrix = BeamEditDistance::new(&words, reference);
    let (mut shift_count, mut candidates_checked) = (0, 0);
    loop {
        let distance = matrix.distance();
        let candidates = shift_candidates(
            &words,
            reference,
            &matrix.alignment(&words),
            MAX_SHIFT_CANDIDATES - candidates_checked,
        );
        candidates_checked += candidates.len();
        if candidates_checked >= MAX_SHIFT_CANDIDATES {
            return shift_count + distance;
        }
        let scored = candidates.into_iter().map(|shift| {
            let changed = shift.apply(&mut shifted);
            let new_distance = matrix.distance_with(&shifted, changed.start);
            shifted[changed.clone()].copy_from_slice(&words[changed]);
            (new_distance, shift)
        });
        let best = scored.min_by_key(|&(new_distance, shift)| {
            (new_distance, Reverse(shift.length), shift.start, shift.destination)
        });
        let Some((_, shift)) = best.filter(|&(new_distance, _)| new_distance < distance) else {
            return shift_count + distance;
        };
        shift.apply(&mut shifted);
        let changed = shift.apply(&mut words);
        matrix.update(&words, changed.start);
        shift_count += 1;
    }
}

/// Lists the candidate shifts. A candidate moves a phrase of the hypothesis to where the reference
/// has the same phrase, and both occurrences must contain an error under `alignment`. The listing
/// stops early once it has `limit` candidates or more.
fn shift_candidates(
    words: &[WordId],
    reference: &[WordId],
    alignment: &Alignment,
    limit: usize,
) -> Vec<Shift> {
    let Alignment { hypothesis_positions, hypothesis_errors, reference_errors } = alignment;
    let mut candidates = Vec::new();
    for start in 0..words.len() {
        let nearby = start.saturating_sub(MAX_SHIFT_DISTANCE)
            ..reference.len().min(start + MAX_SHIFT_DISTANCE + 1);
        for ref_start in nearby.filter(|&ref_start| reference[ref_start] == words[start]) {
            let pairs = words[start..].iter().zip(&reference[ref_start..]).take(MAX_SHIFT_SIZE);
            let max_length = pairs.take_while(|(word, ref_word)| word == ref_word).count();
            for length in 1..=max_length {
                let (end, ref_end) = (start + length, ref_start + length);
                let is_already_aligned =
                    (start + 1..=end).contains(&hypothesis_positions[ref_start + 1]);
                if is_already_aligned
                    || !hypothesis_errors[start..end].contains(&true)
                    || !reference_errors[ref_start..ref_end].contains(&true)
                {
                    continue;
                }
                // The phrase may go after the hypothesis word that is aligned to any of its words
                // in the reference, or to the reference word before them. Each distinct position is
                // tried once.
                let destinations = hypothesis_positions[ref_start..=ref_end].chunk_by(usize::eq);
                candidates.extend(destinations.map(|run| Shift {
                    start,
                    length,
                    destination: run[0],
                }));
            }
            if candidates.len() >= limit {
                return candidates;
            }
        }
    }
    candidates
}
