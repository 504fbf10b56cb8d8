//! The step that BLEU and NIST take through a trie of their references' n-grams.

use std::array;

/// The number of an n-gram of the references.
pub(crate) type NgramId = u32;

/// The known n-grams that end at `word`, shortest first, given those that end at the word before.
pub(crate) fn advance<const ORDER: usize>(
    before: [Option<NgramId>; ORDER],
    word: Option<NgramId>,
    mut extend: impl FnMut(NgramId, NgramId) -> Option<NgramId>,
) -> [Option<NgramId>; ORDER] {
    array::from_fn(|n| if n == 0 { word } else { extend(before[n - 1]?, word?) })
}
