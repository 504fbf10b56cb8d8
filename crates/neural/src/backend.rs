//! The interface to an implementation of the network.
//!
//! Translating and scoring use only this trait, so they work alike with our CPU kernels and with
//! libtorch.
//!
//! A *tag* is the token that tells the network its target language.

use std::panic::{RefUnwindSafe, UnwindSafe};

use crate::beam::{BeamSearch, Hypothesis};
use crate::guide::Guide;
use crate::vocabulary::SubwordId;

/// A source sentence and a translation of it, as subword ids.
#[derive(Clone, Copy)]
pub struct SentencePair<'a> {
    /// The source, without a tag or EOS.
    pub source: &'a [SubwordId],
    /// The translation, without EOS.
    pub target: &'a [SubwordId],
    /// The tag of the translation's language.
    pub tag: SubwordId,
}

impl SentencePair<'_> {
    /// The pair's size for batching: the length of its target, or half the length of its source if
    /// that is greater, plus 1 for EOS.
    pub fn batch_tokens(&self) -> usize {
        self.target.len().max(self.source.len() / 2) + 1
    }
}

/// A sentence to translate.
#[derive(Clone, Copy)]
pub struct SearchInput<'a> {
    /// Its subwords, without a tag or EOS.
    pub source: &'a [SubwordId],
    /// The rewards to add to the log probabilities. Only hybrids have guides, and they run on our
    /// own CPU back end.
    pub guide: Option<&'a Guide>,
}

/// The result of forced decoding at one target position.
pub struct ForcedSubword {
    /// The log probability of the subword that the target has at this position.
    pub log_probability: f32,
    /// The log probability of the subword that the model finds most probable here.
    pub best_log_probability: f32,
}

/// Runs a network with fixed weights. It takes any number of sentences, and batches them itself.
pub trait Backend: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Translates each of `inputs` into the language of `tag` by beam search. Each list is sorted
    /// best first, and no hypothesis contains a `banned` subword.
    fn search(
        &self,
        search: BeamSearch,
        inputs: &[SearchInput],
        tag: SubwordId,
        banned: &[SubwordId],
    ) -> Vec<Vec<Hypothesis>>;

    /// Scores each pair's target by forced decoding. A pair gets one entry for each target subword
    /// and one for EOS.
    fn force_decode(&self, pairs: &[SentencePair]) -> Vec<Vec<ForcedSubword>>;

    /// The context vectors of forced decoding: the output of the last decoder layer's attention
    /// over the source. There is one row for each entry of [`Self::force_decode`], in the same
    /// order.
    fn context_vectors(&self, pairs: &[SentencePair]) -> Vec<f32>;
}
