//! Position-independent error rate (Tillmann et al. 1997) against the nearest reference (mPER).
//!
//! It is the word error rate that the hypothesis would have in its best order.

use crate::reading::NumberedReferences;
use crate::{EditStatistics, Metric, Reading, Tokenization};

/// The settings of PER. The default is that of BLEU: `13a`, and case matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Per {
    /// How segments are split into words.
    pub tokenization: Tokenization,
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl Metric for Per {
    fn label(&self) -> &'static str {
        "PER"
    }

    fn reading(&self) -> Reading {
        Reading { tokenization: self.tokenization, lowercase: self.lowercase }
    }

    fn signature(&self, reference_count: usize) -> String {
        self.reading().signature(reference_count, &format!("tok:{}|len:mean", self.tokenization))
    }

    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let numbered = NumberedReferences::new(self.reading(), references.iter().copied());
        let words = numbered.words(hypothesis);
        let nearest = EditStatistics::nearest(&numbered, words.len(), |reference| {
            let mut unmatched = vec![0u32; numbered.table_size()];
            reference.iter().for_each(|&word| unmatched[word as usize] += 1);
            let mut errors = words.len().max(reference.len());
            for &word in &words {
                if let Some(left) = unmatched[word as usize].checked_sub(1) {
                    unmatched[word as usize] = left;
                    errors -= 1;
                }
            }
            errors
        });
        nearest.to_row()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        EditStatistics::from_row(statistics).score()
    }

    fn lower_is_better(&self) -> bool {
        true
    }
}
