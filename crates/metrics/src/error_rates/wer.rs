//! Word error rate against the nearest of several references (mWER).
//!
//! The edit distance is computed by the bit-vector algorithm of Myers (1999), which handles 64
//! reference words at once.

use crate::error_rates::word_ids::{EncodedReferences, WordId};
use crate::{EditStatistics, Metric, Preprocessing, Tokenization};

/// The settings of word error rate. The default is that of BLEU: `13a`, and case matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wer {
    /// The tokenizer that splits segments into words.
    pub tokenization: Tokenization,
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl Wer {
    /// Prepares the references of one segment. An empty one counts, as a reference of length 0.
    pub fn references<'a>(&self, references: impl IntoIterator<Item = &'a str>) -> WerReferences {
        WerReferences(EncodedReferences::new(self.preprocessing(), references))
    }
}

impl Metric for Wer {
    fn label(&self) -> &'static str {
        "WER"
    }

    fn preprocessing(&self) -> Preprocessing {
        Preprocessing { tokenization: self.tokenization, lowercase: self.lowercase }
    }

    fn signature(&self, reference_count: usize) -> String {
        self.preprocessing()
            .signature(reference_count, &format!("tok:{}|len:mean", self.tokenization))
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
pub struct WerReferences(EncodedReferences);

impl WerReferences {
    /// The statistics of `hypothesis`. The time is proportional to its length times the number of
    /// 64-word blocks in the references.
    pub fn statistics(&self, hypothesis: &str) -> EditStatistics {
        let words = self.0.encode(hypothesis);
        let mut match_masks = vec![0; self.0.id_count()];
        let mut carries = vec![0; words.len()];
        EditStatistics::against_nearest(&self.0, words.len(), |reference| {
            edit_distance(&words, reference, &mut match_masks, &mut carries)
        })
    }
}

/// The Levenshtein distance between `hypothesis` and `reference`.
///
/// The dynamic-programming matrix has a row for each reference word and a column for each
/// hypothesis word. Neighbouring cells differ by −1, 0 or 1, so one column of a block of 64 rows is
/// stored as two bit masks: the rows whose vertical delta is +1, and those where it is −1.
///
/// The last two arguments are buffers. `match_masks` (Myers's Peq) has, for each word id, the rows
/// of the block that hold that word; it must be all zero, and is left so. `carries` has, for each
/// column, the horizontal delta in the last row of the previous block.
fn edit_distance(
    hypothesis: &[WordId],
    reference: &[WordId],
    match_masks: &mut [u64],
    carries: &mut [i8],
) -> usize {
    carries.fill(1);
    for block in reference.chunks(u64::BITS as usize) {
        for (row, &word) in block.iter().enumerate() {
            match_masks[word as usize] |= 1 << row;
        }
        let last_row = block.len() - 1;
        let (mut vertical_plus, mut vertical_minus) = (u64::MAX, 0);
        for (&word, carry) in hypothesis.iter().zip(carries.iter_mut()) {
            let (carry_plus, carry_minus) = (u64::from(*carry > 0), u64::from(*carry < 0));
            let known_zero = match_masks[word as usize] | vertical_minus | carry_minus;
            // The rows whose cell equals its upper left neighbour.
            let diagonal_zero = ((known_zero & vertical_plus).wrapping_add(vertical_plus)
                ^ vertical_plus)
                | known_zero;
            let (horizontal_plus, horizontal_minus) =
                (vertical_minus | !(diagonal_zero | vertical_plus), vertical_plus & diagonal_zero);
            *carry =
                (horizontal_plus >> last_row & 1) as i8 - (horizontal_minus >> last_row & 1) as i8;
            let (horizontal_plus, horizontal_minus) =
                (horizontal_plus << 1 | carry_plus, horizontal_minus << 1 | carry_minus);
            (vertical_plus, vertical_minus) = (
                horizontal_minus | !(diagonal_zero | horizontal_plus),
                horizontal_plus & diagonal_zero,
            );
        }
        for &word in block {
            match_masks[word as usize] = 0;
        }
    }
    reference.len().saturating_add_signed(carries.iter().map(|&carry| isize::from(carry)).sum())
}
