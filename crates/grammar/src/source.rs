//! The interface through which the decoder finds rules, however they are kept.
//!
//! To the decoder, a [`RuleSource`] is a trie of source sides. It starts from the empty prefix,
//! extends the prefix by the words of the sentence and by gaps, and lists the rules of each prefix
//! that is a whole source side. The decoder caches copies of the rules that it keeps, so it does
//! not list a source side again while that side is in its cache.

use std::sync::atomic::{AtomicU64, Ordering};

use hiero_corpus::WordId;

use crate::orientation::{Boundary, OrientationCounts, PerOrientation};
use crate::rule_buffer::RuleBuffer;
use crate::symbol::Symbol;

/// An opaque handle to a source side that may have rules. It is valid only for the [`RuleSource`] that
/// returned it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceSide(pub u64);

/// Identifies one state of a component, such as a grammar or a decoder's weights, within this
/// process. A cache of values that were computed from the component is valid as long as the
/// component's revision is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision(u64);

impl Revision {
    /// Returns a revision that no earlier call has returned.
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A node of the trie: a sequence of symbols with which some source side may begin.
pub trait SourcePrefix: Copy {
    /// Extends this prefix by `symbol`. Returns `None` if no source side begins with the result.
    fn then(&self, symbol: Symbol) -> Option<Self>;

    /// The source side that is exactly this prefix, unless it is known to have no rules.
    fn side(&self) -> Option<SourceSide>;
}

/// A set of rules, with their vocabularies and the statistics of single words.
pub trait RuleSource {
    /// The revision must change whenever the result of any other method may have changed.
    fn revision(&self) -> Revision;

    /// The empty prefix, from which all source sides are reached.
    fn root(&self) -> impl SourcePrefix;

    /// A hint that the rules of `side` will soon be listed.
    fn prefetch(&self, _side: SourceSide) {}

    /// Adds up to `most` rules of `side`, which has these `symbols`, to those that `buffer` lists.
    /// The most promising come first, which for extracted rules means the most frequent.
    fn list(&self, side: SourceSide, symbols: &[Symbol], most: usize, buffer: &mut RuleBuffer);

    /// The name of each feature of a rule, in the order of its values, with its untuned weight.
    fn starting_weights(&self) -> impl Iterator<Item = (&str, f32)>;

    /// The id of a source word, unless it is unknown.
    fn source_word_id(&self, word: &str) -> Option<WordId>;

    /// The id of a target word, unless it is unknown.
    fn target_word_id(&self, word: &str) -> Option<WordId>;

    /// The target word with this `id`.
    fn target_word(&self, id: WordId) -> &str;

    /// The likeliest translation of a source `word`, for use when it has no rule of its own.
    fn best_translation(&self, word: WordId) -> Option<WordId>;

    /// Whether there are orientation counts, which are those of the lexicalized reordering model. A
    /// grammar that was imported from another toolkit has none.
    fn has_orientations(&self) -> bool;

    /// How often each orientation occurs among all phrases of the training text.
    fn orientation_totals(&self) -> PerOrientation<u64>;

    /// The orientation counts of the phrases that had the source `word` at `boundary`.
    fn boundary_counts(&self, word: WordId, boundary: Boundary) -> OrientationCounts;
}
