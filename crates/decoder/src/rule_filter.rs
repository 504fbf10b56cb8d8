//! The interface through which a caller keeps some rules out of the search.

use std::panic::{RefUnwindSafe, UnwindSafe};

use hiero_corpus::WordId;
use hiero_grammar::{Symbol, TargetNormalizedRule};

/// Decides which rules may be used. The decoder caches its answers, so they must depend on nothing
/// but the arguments.
pub trait RuleFilter: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Removes the unwanted among `rules`, which are the most frequent of one `source` side.
    fn retain(&self, source: &[Symbol], rules: &mut Vec<TargetNormalizedRule>);

    /// Whether a `source` word that has no rule may be translated by `target`.
    fn allows_word(&self, source: WordId, target: WordId) -> bool;
}
