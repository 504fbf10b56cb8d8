//! How the decoder meets rules, wherever they come from.
//!
//! To the decoder, a source of rules is a trie of source sides. It starts from the empty prefix,
//! extends that by the words of the sentence and by gaps, and lists the rules of each prefix that is
//! a whole source side. It copies the rules that it keeps, so none is asked for twice.

use std::sync::atomic::{AtomicU64, Ordering};

use hiero_corpus::WordId;

use crate::orientation::{Boundary, OrientationCounts};
use crate::rule::{Symbol, TargetNormalizedRule};

/// A source side that has rules. Only its [`RuleSource`] knows what the number means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceSide(pub u64);

/// Identifies one state of a model's component within this process. What was computed from the
/// component stays valid while it has the same revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision(u64);

impl Revision {
    /// One that differs from all others.
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// The beginning of at least one source side.
pub trait SourcePrefix: Copy {
    /// This prefix followed by `symbol`, if some source side begins so.
    fn then(&self, symbol: Symbol) -> Option<Self>;

    /// The source side that is exactly this prefix, if there is one.
    fn side(&self) -> Option<SourceSide>;
}

/// Rules, the vocabularies that number their words, and what is known of single words.
pub trait RuleSource {
    /// It must change whenever an answer of another method may.
    fn revision(&self) -> Revision;

    /// The empty prefix, from which all source sides are reached.
    fn root(&self) -> impl SourcePrefix;

    /// A hint that the rules of `side` will soon be listed.
    fn prefetch(&self, _side: SourceSide) {}

    /// The rules of `side`, the most frequent first. The decoder may stop before the last.
    fn rules(&self, side: SourceSide) -> impl Iterator<Item = TargetNormalizedRule<'_>>;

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

    /// Whether it has counts of orientations, which an imported grammar lacks.
    fn has_orientations(&self) -> bool;

    /// How often each orientation occurs among all phrases of the training text.
    fn orientation_totals(&self) -> [u64; 5];

    /// The orientations of the phrases that had the source `word` at `boundary`.
    fn boundary_counts(&self, word: WordId, boundary: Boundary) -> OrientationCounts;
}
