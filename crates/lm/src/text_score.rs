//! The log probability and perplexity of text. Scores of sentences add up to that of a corpus.

use std::ops::AddAssign;

/// How well a model predicts some sentences. Unknown words and sentence ends count, as in KenLM.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TextScore {
    /// The sum of the log10 probabilities of all tokens.
    pub log10_probability: f64,
    /// The number of words, plus one `</s>` for each sentence.
    pub tokens: u64,
    /// The number of words that the model does not know.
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
