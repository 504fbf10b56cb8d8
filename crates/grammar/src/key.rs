//! Rules as short byte strings, which sort fast and serve as keys of the fst index.
//!
//! A symbol is a base-128 number: 1 for a gap, and a word's id plus 2. No byte of it is 0, so 0
//! separates fields, and keys sort by source side first. A whole key is
//! `source 0 gaps target 0 swapped links`, where `gaps` is the number of gaps plus 1.

use hiero_corpus::WordId;

use crate::Symbol;

pub(crate) const GAP: u8 = 1;
const SEPARATOR: u8 = 0;
/// The most symbols on a side whose positions a link can hold.
pub(crate) const MAX_SYMBOLS: usize = 16;

/// The bytes of `word`.
#[inline]
pub(crate) fn word_bytes(word: WordId) -> impl Iterator<Item = u8> {
    let first = u64::from(word.0) + 2;
    std::iter::successors(Some(first), |&rest| (rest >= 0x80).then_some(rest >> 7))
        .map(|rest| if rest >= 0x80 { rest as u8 | 0x80 } else { rest as u8 })
}

/// The symbols of one field.
#[inline]
pub(crate) fn symbols(bytes: &[u8]) -> impl Iterator<Item = Symbol> {
    bytes.split_inclusive(|&byte| byte < 0x80).map(|digits| {
        let code =
            digits.iter().rev().fold(0u32, |code, &digit| code << 7 | u32::from(digit & 0x7f));
        code.checked_sub(2).map_or(Symbol::Gap, |id| Symbol::Word(WordId(id)))
    })
}

/// The words of one field.
#[inline]
pub(crate) fn words(bytes: &[u8]) -> impl Iterator<Item = WordId> {
    symbols(bytes).filter_map(Symbol::word)
}

/// Appends to a source side all of its key but the links.
#[inline]
pub(crate) fn push_target(
    key: &mut Vec<u8>,
    words: impl Iterator<Item = WordId>,
    gaps: usize,
    swapped: bool,
) {
    key.extend([SEPARATOR, gaps as u8 + 1]);
    words.for_each(|word| key.extend(word_bytes(word)));
    key.extend([SEPARATOR, swapped.into()]);
}

/// A link as one byte; both positions are below [`MAX_SYMBOLS`].
pub(crate) fn pack_link(source: usize, target: usize) -> u8 {
    (source << 4 | target) as u8
}

pub(crate) fn unpack_link(link: u8) -> (usize, usize) {
    (usize::from(link >> 4), usize::from(link & 15))
}

/// The fields of a whole key.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    pub source: &'a [u8],
    /// The target side with its number of gaps: what p(f|e) is conditioned on.
    pub target_side: &'a [u8],
    pub swapped: bool,
    pub links: &'a [u8],
}

impl<'a> Fields<'a> {
    pub fn of(key: &'a [u8]) -> Self {
        let mut fields = key.splitn(3, |&byte| byte == SEPARATOR);
        let [source, target_side, rest] =
            std::array::from_fn(|_| fields.next().expect("a key has three fields"));
        Self { source, target_side, swapped: rest[0] != 0, links: &rest[1..] }
    }

    pub fn has_gaps(&self) -> bool {
        self.target_side[0] > 1
    }

    pub fn target_words(&self) -> &'a [u8] {
        &self.target_side[1..]
    }
}

/// Whether `key` has three fields, and sides that links can reach.
pub(crate) fn is_whole(key: &[u8]) -> bool {
    let mut fields = key.splitn(3, |&byte| byte == SEPARATOR);
    let [Some(source), Some([_, target @ ..]), Some([_, ..])] =
        std::array::from_fn(|_| fields.next())
    else {
        return false;
    };
    let fits = |side: &[u8]| side.len() <= u8::MAX.into() && symbols(side).count() <= MAX_SYMBOLS;
    !source.is_empty() && fits(source) && fits(target)
}
