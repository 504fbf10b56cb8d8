//! Word error rate against the nearest of several references (mWER).
//!
//! The edit distance is Myers's bit-vector algorithm, which takes 64 words of reference a step.

use crate::reading::{NumberedReferences, Word};
use crate::{EditStatistics, Metric, Reading, Tokenization};

/// The settings of word error rate. The default is that of BLEU: `13a`, and case matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wer {
    /// How segments are split into words.
    pub tokenization: Tokenization,
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl Wer {
    /// Prepares the references of one segment. An empty one counts, as a reference of length 0.
    pub fn references<'a>(&self, references: impl IntoIterator<Item = &'a str>) -> WerReferences {
        WerReferences(NumberedReferences::new(self.reading(), references))
    }
}

impl Metric for Wer {
    fn label(&self) -> &'static str {
        "WER"
    }

    fn reading(&self) -> Reading {
        Reading { tokenization: self.tokenization, lowercase: self.lowercase }
    }

    fn signature(&self, reference_count: usize) -> String {
        self.reading().signature(reference_count, &format!("tok:{}|len:mean", self.tokenization))
    }

    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        self.references(references.iter().copied()).statistics(hypothesis).to_row()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        EditStatistics::from_row(statistics).score()
    }

    fn lower_is_better(&self) -> bool {
        true
    }

    fn max_words(&self) -> Option<usize> {
        Some(100_000)
    }
}

/// The references of one segment, ready to score any number of hypotheses.
#[derive(Clone, Debug, Default)]
pub struct WerReferences(NumberedReferences);

impl WerReferences {
    /// The statistics of `hypothesis`, in one step for each of its words and each 64 words of
    /// reference.
    pub fn statistics(&self, hypothesis: &str) -> EditStatistics {
        let words = self.0.words(hypothesis);
        let mut places = vec![0; self.0.table_size()];
        let mut steps = vec![0; words.len()];
        EditStatistics::nearest(&self.0, words.len(), |reference| {
            edit_distance(&words, reference, &mut places, &mut steps)
        })
    }
}

/// Neighbouring cells of the table of distances differ by −1, 0 or 1, so a strip of 64 rows is
/// two bit masks: where a column rises and where it falls. `steps` carries the differences along
/// the strip's last row to the next strip. `places` is all zero before and after.
fn edit_distance(
    words: &[Word],
    reference: &[Word],
    places: &mut [u64],
    steps: &mut [i8],
) -> usize {
    steps.fill(1);
    for strip in reference.chunks(u64::BITS as usize) {
        for (row, &word) in strip.iter().enumerate() {
            places[word as usize] |= 1 << row;
        }
        let last = strip.len() - 1;
        let (mut rises, mut falls) = (u64::MAX, 0);
        for (&word, step) in words.iter().zip(steps.iter_mut()) {
            let (grew_above, shrank_above) = (u64::from(*step > 0), u64::from(*step < 0));
            let seeds = places[word as usize] | falls | shrank_above;
            // The cells that equal the one diagonally before them.
            let level = ((seeds & rises).wrapping_add(rises) ^ rises) | seeds;
            let (grew, shrank) = (falls | !(level | rises), rises & level);
            *step = (grew >> last & 1) as i8 - (shrank >> last & 1) as i8;
            let (grew, shrank) = (grew << 1 | grew_above, shrank << 1 | shrank_above);
            (rises, falls) = (shrank | !(level | grew), grew & level);
        }
        for &word in strip {
            places[word as usize] = 0;
        }
    }
    reference.len().saturating_add_signed(steps.iter().map(|&step| isize::from(step)).sum())
}
