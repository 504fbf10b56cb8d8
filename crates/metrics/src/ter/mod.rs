//! Translation edit rate (Snover et al. 2006) as sacreBLEU computes it by default.
//!
//! TER is an edit distance in which moving a phrase is one edit. The exact value is NP-hard, so
//! the metric is defined by a greedy search, and its limits and tie-breaking are part of the score.

mod table;

use std::cmp::Reverse;
use std::ops::Range;

use crate::reading::{NumberedReferences, Word};
use crate::{EditStatistics, Metric, Reading, Tokenization};
use table::{Alignment, Table};

const MAX_PHRASE: usize = 10;
/// How far apart a phrase may start in the hypothesis and the reference.
const MAX_DISTANCE: usize = 50;
/// The search gives up in the round that brings the shifts it has tried to this many.
const MAX_TRIED: usize = 1000;

/// TER on the words between spaces, whatever their case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ter;

impl Metric for Ter {
    fn label(&self) -> &'static str {
        "TER"
    }

    fn reading(&self) -> Reading {
        Reading { tokenization: Tokenization::None, lowercase: true }
    }

    fn signature(&self, reference_count: usize) -> String {
        self.reading().signature(reference_count, "tok:tercom|norm:no|punct:yes|asian:no")
    }

    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let numbered = NumberedReferences::new(self.reading(), references.iter().copied());
        let words = numbered.words(hypothesis);
        EditStatistics::nearest(&numbered, words.len(), |reference| edits(&words, reference))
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

/// A move of the `length` words at `start` to before the word at `target`.
#[derive(Clone, Copy)]
struct Shift {
    start: usize,
    length: usize,
    target: usize,
}

impl Shift {
    /// Returns the positions that may have changed.
    fn apply(self, words: &mut [Word]) -> Range<usize> {
        let Self { start, length, target } = self;
        if target < start {
            words[target..start + length].rotate_right(length);
            return target..start + length;
        }
        // A target that touches the phrase is counted as if the phrase were already taken out.
        let end = if target > start + length { target } else { words.len().min(target + length) };
        words[start..end].rotate_left(length);
        start..end
    }
}

/// Makes the shift that saves most, for as long as one saves anything.
fn edits(hypothesis: &[Word], reference: &[Word]) -> usize {
    if hypothesis.is_empty() || reference.is_empty() {
        return hypothesis.len() + reference.len();
    }
    let (mut words, mut shifted) = (hypothesis.to_vec(), hypothesis.to_vec());
    let mut table = Table::new(&words, reference);
    let (mut made, mut tried) = (0, 0);
    loop {
        let distance = table.distance();
        let shifts = shifts(&words, reference, &table.alignment(&words), MAX_TRIED - tried);
        tried += shifts.len();
        if tried >= MAX_TRIED {
            return made + distance;
        }
        let judged = shifts.into_iter().map(|shift| {
            let changed = shift.apply(&mut shifted);
            let after = table.distance_with(&shifted, changed.start);
            shifted[changed.clone()].copy_from_slice(&words[changed]);
            (after, shift)
        });
        let best = judged.min_by_key(|&(after, shift)| {
            (after, Reverse(shift.length), shift.start, shift.target)
        });
        let Some((_, shift)) = best.filter(|&(after, _)| after < distance) else {
            return made + distance;
        };
        shift.apply(&mut shifted);
        let changed = shift.apply(&mut words);
        table.update(&words, changed.start);
        made += 1;
    }
}

/// The shifts that take a phrase with an error to where the reference has that phrase, also with
/// an error. The list is cut short once it has `enough`.
fn shifts(words: &[Word], reference: &[Word], alignment: &Alignment, enough: usize) -> Vec<Shift> {
    let mut shifts = Vec::new();
    for start in 0..words.len() {
        let nearby =
            start.saturating_sub(MAX_DISTANCE)..reference.len().min(start + MAX_DISTANCE + 1);
        for place in nearby.filter(|&place| reference[place] == words[start]) {
            let pairs = words[start..].iter().zip(&reference[place..]).take(MAX_PHRASE);
            for length in 1..=pairs.take_while(|(ours, theirs)| ours == theirs).count() {
                let is_there =
                    (start + 1..=start + length).contains(&alignment.positions[place + 1]);
                if is_there
                    || !alignment.wrong[start..start + length].contains(&true)
                    || !alignment.missed[place..place + length].contains(&true)
                {
                    continue;
                }
                let targets = alignment.positions[place..=place + length].chunk_by(usize::eq);
                shifts.extend(targets.map(|equal| Shift { start, length, target: equal[0] }));
            }
            if shifts.len() >= enough {
                return shifts;
            }
        }
    }
    shifts
}
