//! Encodes a rule as a short byte string, its key, which is cheap to sort and compare.
//!
//! A symbol is a LEB128 varint: 1 for a gap, and the id plus 2 for a word. No byte of such a varint
//! is 0, so 0 can separate the fields, and keys sort by source side first. The bytes of the source
//! side are also what the table's fst is keyed by.
//!
//! With word ids das = 5 and the = 7, the rule `das [X,1] → the [X,1]` with the link 0-0 is:
//!
//! ```text
//! source   separator   gaps + 1   target words   separator   swapped   links
//! 7 1      0           2          9              0           0         0x00
//! ```

use hiero_corpus::WordId;

use crate::symbol::Symbol;

pub(crate) const GAP: u8 = 1;
const SEPARATOR: u8 = 0;
/// The most symbols on one side of a rule, since a packed link has four bits for each position.
pub(crate) const MAX_SYMBOLS: usize = 16;

/// The varint that encodes `word`.
#[inline]
pub(crate) fn word_bytes(word: WordId) -> impl Iterator<Item = u8> {
    let code = u64::from(word.0) + 2;
    std::iter::successors(Some(code), |&rest| (rest >= 0x80).then_some(rest >> 7))
        .map(|rest| if rest >= 0x80 { rest as u8 | 0x80 } else { rest as u8 })
}

/// Appends [`word_bytes`].
#[inline]
pub(crate) fn push_word(key: &mut Vec<u8>, word: WordId) {
    let mut rest = u64::from(word.0) + 2;
    while rest >= 0x80 {
        key.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    key.push(rest as u8);
}

/// Appends the key of a source side.
pub(crate) fn push_symbols(key: &mut Vec<u8>, symbols: &[Symbol]) {
    for symbol in symbols {
        match *symbol {
            Symbol::Word(word) => push_word(key, word),
            Symbol::Gap => key.push(GAP),
        }
    }
}

/// Decodes a sequence of symbols.
#[inline]
pub(crate) fn symbols(bytes: &[u8]) -> impl Iterator<Item = Symbol> {
    bytes.split_inclusive(|&byte| byte < 0x80).map(|digits| {
        let code =
            digits.iter().rev().fold(0u32, |code, &digit| code << 7 | u32::from(digit & 0x7f));
        code.checked_sub(2).map_or(Symbol::Gap, |id| Symbol::Word(WordId(id)))
    })
}

/// Decodes a sequence of symbols, and skips the gaps.
#[inline]
pub(crate) fn words(bytes: &[u8]) -> impl Iterator<Item = WordId> {
    symbols(bytes).filter_map(Symbol::word)
}

/// Appends the fields that lie between the source side, which `key` must end with, and the links.
/// `swapped` says that the rule's two gaps change places in the target.
#[inline]
pub(crate) fn push_target(
    key: &mut Vec<u8>,
    words: impl Iterator<Item = WordId>,
    gap_count: usize,
    swapped: bool,
) {
    key.extend([SEPARATOR, gap_count as u8 + 1]);
    words.for_each(|word| push_word(key, word));
    key.extend([SEPARATOR, swapped.into()]);
}

/// Encodes a link as one byte. Both positions must be below [`MAX_SYMBOLS`].
pub(crate) fn pack_link(source: usize, target: usize) -> u8 {
    (source << 4 | target) as u8
}

/// The source and the target position of a packed link.
pub(crate) fn unpack_link(link: u8) -> (usize, usize) {
    (usize::from(link >> 4), usize::from(link & 15))
}

/// A key that has been split into its fields, each of which is still encoded.
#[derive(Clone, Copy)]
pub(crate) struct RuleKey<'a> {
    pub source: &'a [u8],
    pub target_words: &'a [u8],
    pub swapped: bool,
    pub links: &'a [u8],
}

impl<'a> RuleKey<'a> {
    /// Panics if a field is missing. Check a key from a file with [`is_well_formed`] first.
    pub fn parse(key: &'a [u8]) -> Self {
        let mut fields = key.splitn(3, |&byte| byte == SEPARATOR);
        let [source, target_side, rest] =
            std::array::from_fn(|_| fields.next().expect("a key has three fields"));
        Self { source, target_words: &target_side[1..], swapped: rest[0] != 0, links: &rest[1..] }
    }

    pub fn has_gaps(&self) -> bool {
        symbols(self.source).any(|symbol| symbol == Symbol::Gap)
    }
}

/// The number of gaps and the target words of `key`, which together are the e of p(f|e).
pub(crate) fn target_side(key: &[u8]) -> &[u8] {
    key.split(|&byte| byte == SEPARATOR).nth(1).expect("a key has three fields")
}

/// Whether `key` has all its fields, and neither side exceeds [`MAX_SYMBOLS`] symbols or 255 bytes.
/// Extraction's indexes store the length of a source side in one byte.
pub(crate) fn is_well_formed(key: &[u8]) -> bool {
    let mut fields = key.splitn(3, |&byte| byte == SEPARATOR);
    let [Some(source), Some([_gaps, target @ ..]), Some([_swapped, ..])] =
        std::array::from_fn(|_| fields.next())
    else {
        return false;
    };
    let fits = |side: &[u8]| side.len() <= u8::MAX.into() && symbols(side).count() <= MAX_SYMBOLS;
    !source.is_empty() && fits(source) && fits(target)
}
