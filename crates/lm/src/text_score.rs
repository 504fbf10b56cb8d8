//! The score of running text, which adds up over sentences.

use std::ops::AddAssign;

/// How well a model predicts some sentences. Unknown words and sentence ends count, as in KenLM.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TextScore {
    /// The sum over all tokens.
    pub log10_probability: f64,
    /// The words, and one end for each sentence.
    pub tokens: u64,
    /// The words that the model does not know.
    pub oovs: u64,
}

impl TextScore {
    /// The perplexity per token, which is 1 if there are no tokens.
    pub fn perplexity(&self) -> f64 {
        10f64.powf(-self.log10_probability / self.tokens.max(1) as f64)
    }
}

impl AddAssign for TextScore {
    fn add_assign(&mut self, other: Self) {
        self.log10_probability += other.log10_probability;
        self.tokens += other.tokens;
        self.oovs += other.oovs;
    }
}
