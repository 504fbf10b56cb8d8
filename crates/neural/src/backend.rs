//! The interface between search and scoring, and whatever runs the network.

use std::panic::{RefUnwindSafe, UnwindSafe};

use crate::beam::{Hypothesis, Search};
use crate::vocabulary::Id;

/// A sentence and a translation of it, as subwords.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    /// The sentence.
    pub source: &'a [Id],
    /// The translation, without the end.
    pub target: &'a [Id],
    /// The tag of the translation's language.
    pub tag: Id,
}

impl Pair<'_> {
    /// What it counts for in the size of a padded batch: the length of its target, or half that of
    /// its source if that is more.
    pub fn batch_tokens(&self) -> usize {
        self.target.len().max(self.source.len() / 2) + 1
    }
}

/// What forced decoding finds at one position of a given translation.
pub struct ForcedSubword {
    /// The log probability of the translation's subword.
    pub given: f32,
    /// The log probability of the likeliest subword.
    pub best: f32,
}

/// Runs a network with fixed weights. It takes any number of sentences, and batches them itself.
pub trait Backend: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// For each of `sources`, its translations into the language of `tag`, the best first. None has
    /// any of the `barred` subwords.
    fn search(
        &self,
        search: Search,
        sources: &[&[Id]],
        tag: Id,
        barred: &[Id],
    ) -> Vec<Vec<Hypothesis>>;

    /// Forced decoding: for each pair, an entry for each subword of its target and for the end.
    fn force(&self, pairs: &[Pair]) -> Vec<Vec<ForcedSubword>>;

    /// The output of the decoder's last attention over the source, in forced decoding. It has a row
    /// for each entry that [`Self::force`] gives, in the same order.
    fn context_vectors(&self, pairs: &[Pair]) -> Vec<f32>;
}
