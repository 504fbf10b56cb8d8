//! Traversal of the trie in which BLEU and NIST store their references' n-grams.

use std::array;

/// The id of an n-gram that occurs in the references. A word's id is that of its unigram.
pub(crate) type NgramId = u32;

/// Moves one word to the right: returns the ids of the n-grams that end at `word`, shortest first,
/// given those that end at the `previous` word. `None` marks an n-gram that no reference has.
///
/// For example, `[b, a b, None]` and the word `c` give `[c, extend(b, c), extend(a b, c)]`.
pub(crate) fn advance<const ORDER: usize>(
    previous: [Option<NgramId>; ORDER],
    word: Option<NgramId>,
    mut extend: impl FnMut(NgramId, NgramId) -> Option<NgramId>,
) -> [Option<NgramId>; ORDER] {
    array::from_fn(|n| if n == 0 { word } else { extend(previous[n - 1]?, word?) })
}
