//! Position-independent error rate (Tillmann et al. 1997) against the nearest reference (mPER).
//!
//! PER is the word error rate that the hypothesis would have if its words were in the best order.

use crate::error_rates::word_ids::EncodedReferences;
use crate::{EditStatistics, Metric, Preprocessing, Tokenization};

/// The settings of PER. The default is that of BLEU: `13a`, and case matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Per {
    /// The tokenizer that splits segments into words.
    pub tokenization: Tokenization,
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl Metric for Per {
    fn label(&self) -> &'static str {
        "PER"
    }

    fn preprocessing(&self) -> Preprocessing {
        Preprocessing { tokenization: self.tokenization, lowercase: self.lowercase }
    }

    fn signature(&self, reference_count: usize) -> String {
        self.preprocessing()
            .signature(reference_count, &format!("tok:{}|len:mean", self.tokenization))
    }

    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let encoded = EncodedReferences::new(self.preprocessing(), references.iter().copied());
        let words = encoded.encode(hypothesis);
        let nearest = EditStatistics::against_nearest(&encoded, words.len(), |reference| {
            let mut unmatched = vec![0u32; encoded.id_count()];
            reference.iter().for_each(|&word| unmatched[word as usize] += 1);
            // The errors are the length of the longer side, less the words that the two share.
            let mut errors = words.len().max(reference.len());
            for &word in &words {
                if let Some(remaining) = unmatched[word as usize].checked_sub(1) {
                    unmatched[word as usize] = remaining;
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
