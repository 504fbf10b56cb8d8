//! Traversal of the trie in which BLEU and NIST store their references' n-grams.

use std::array;

/// The id of an n-gram that occurs in the references. A word's id is that of its unigram.
pub(crate) type NgramId = u32;

/// Moves one word to the right: returns the ids of the n-grams that end at `word`, shortest first,
/// given those that end at the `previous` word. `None` marks an n-gram that no reference has, or
/// that would start before the segment does.
///
/// `ORDER` is the highest n-gram order, and entry `n` is the n-gram of `n + 1` words. `extend`
/// takes the ids of an n-gram and of a word, and returns the id of that n-gram followed by the
/// word.
///
/// For example, with `ORDER` = 3 and the text "x a b c", where no reference has "x a b":
///
/// ```text
/// previous  [id("b"), id("a b"), None]
/// word      id("c")
/// result    [id("c"), extend(id("b"), id("c")), extend(id("a b"), id("c"))]
/// ```
pub(crate) fn advance<const ORDER: usize>(
    previous: [Option<NgramId>; ORDER],
    word: Option<NgramId>,
    mut extend: impl FnMut(NgramId, NgramId) -> Option<NgramId>,
) -> [Option<NgramId>; ORDER] {
    array::from_fn(|n| if n == 0 { word } else { extend(previous[n - 1]?, word?) })
}
