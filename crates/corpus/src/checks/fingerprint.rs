//! Sentence fingerprints, for finding duplicates. Two sentences have the same fingerprint if they
//! have the same letters and digits in the same order. Case, spacing and punctuation are ignored,
//! as are Moses' escapes and the marks `￭` and `▁`, with which hiero's tokenizer records spacing.
//!
//! Grammars store fingerprints, so **their values must never change**. That is why the hash and the
//! list of ignored characters are written out here. The only table taken from Rust is that of lower
//! case, which changes only when Unicode adds a letter.

use hiero_tokenize::unescape;
use rustc_hash::FxHashMap;

use crate::Corpus;

/// The hash is a polynomial in `BASE` modulo this Mersenne prime.
const MODULUS: u64 = (1 << 61) - 1;
const BASE: u64 = 0x0b50_4f33_3f9d_e649;

/// The polynomial hash of a string. The hash of a concatenation follows from the hashes of the two
/// strings. So each word type is hashed only once, and `ab c` has the same hash as `a bc`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TextHash {
    pub value: u64,
    /// `BASE` to the power of the string's length.
    shift: u64,
}

impl TextHash {
    const EMPTY: Self = Self { value: 0, shift: 1 };

    pub fn of(characters: impl Iterator<Item = char>) -> Self {
        characters.map(|c| Self { value: c.into(), shift: BASE }).fold(Self::EMPTY, Self::concat)
    }

    fn concat(self, next: Self) -> Self {
        Self {
            value: multiply_add(self.value, next.shift, next.value),
            shift: multiply_add(self.shift, next.shift, 0),
        }
    }

    fn unless_empty(self) -> Option<u64> {
        (self != Self::EMPTY).then_some(self.value)
    }
}

/// `a * b + c` modulo [`MODULUS`], for numbers below it.
fn multiply_add(a: u64, b: u64, c: u64) -> u64 {
    let wide = u128::from(a) * u128::from(b) + u128::from(c);
    ((wide as u64 & MODULUS) + (wide >> 61) as u64) % MODULUS
}

/// Whether `c` is punctuation, a symbol or white space, in the Unicode blocks that tokenizers
/// rewrite. Fingerprints ignore these characters.
pub(super) fn is_punctuation_or_symbol(c: char) -> bool {
    match u32::from(c) {
        0..=0x7f => !c.is_ascii_alphanumeric(),
        0x80..=0xbf | 0xd7 | 0xf7 => true,
        // Arabic and Indic stops, and the Ogham space.
        0x60c | 0x61b | 0x61f | 0x6d4 | 0x964 | 0x965 | 0x1680 => true,
        // General punctuation and symbols, with the spacing mark `▁`.
        0x2000..=0x20cf | 0x2190..=0x2bff | 0x2e00..=0x2e7f => true,
        // East Asian punctuation, with the spacing mark `￭`.
        0x3000..=0x3004 | 0x3008..=0x3020 | 0x30fb | 0xfe00..=0xfe6f | 0xfeff => true,
        0xff01..=0xff0f | 0xff1a..=0xff20 | 0xff3b..=0xff40 | 0xff5b..=0xff65 => true,
        0xffe0..=0xffff => true,
        _ => false,
    }
}

/// `text` in lower case, with the same result if any other tool has lowercased it first. This takes
/// care because Greek has two small sigmas, and because `I` and `İ` become `ı` and `i` in Turkish
/// but `i` and `i̇` elsewhere. (U+0307 is the combining dot of that `i̇`.)
pub(super) fn case_folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase).filter(|&c| c != '\u{307}').map(|c| match c {
        'ς' => 'σ',
        'ı' => 'i',
        _ => c,
    })
}

fn hash_letters(text: &str) -> TextHash {
    TextHash::of(case_folded(&unescape(text)).filter(|&c| !is_punctuation_or_symbol(c)))
}

/// The fingerprint of a line of raw or tokenized text, or `None` if it has no letter or digit.
pub fn fingerprint(line: &str) -> Option<u64> {
    hash_letters(line).unless_empty()
}

/// The [`fingerprint`] of each sentence of `corpus`. Each word type is hashed only once.
pub fn fingerprints(corpus: &Corpus) -> impl ExactSizeIterator<Item = Option<u64>> {
    sentence_hashes(corpus, hash_letters)
}

/// For each sentence, the concatenation of its words' hashes under `hash_word`. It is `None` if no
/// character was hashed.
pub(super) fn sentence_hashes(
    corpus: &Corpus,
    hash_word: fn(&str) -> TextHash,
) -> impl ExactSizeIterator<Item = Option<u64>> {
    let words: Vec<TextHash> = corpus.vocabulary().iter().map(hash_word).collect();
    corpus.sentences().map(move |sentence| {
        let hashes = sentence.iter().map(|word| words[word.index()]);
        hashes.fold(TextHash::EMPTY, TextHash::concat).unless_empty()
    })
}

/// One fingerprint for a sentence pair, from those of its sides. It must never change either. The
/// source's bits are mixed first, so that swapping the sides gives another value.
pub fn pair_fingerprint(source: u64, target: u64) -> u64 {
    source.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(31) ^ target
}

/// The indices, in order, of the dev sentences that occur in the training text as a pair with one
/// of their references. Only the dev set's fingerprints are held in memory.
pub fn seen_pairs(
    training_source: &Corpus,
    training_target: &Corpus,
    dev_source: &Corpus,
    references: &[Corpus],
) -> Vec<usize> {
    let mut unseen = FxHashMap::<u64, Vec<usize>>::default();
    for reference in references {
        for (index, pair) in pair_fingerprints(dev_source, reference) {
            unseen.entry(pair).or_default().push(index);
        }
    }
    let mut seen: Vec<usize> = pair_fingerprints(training_source, training_target)
        .filter_map(|(_, pair)| unseen.remove(&pair))
        .flatten()
        .collect();
    seen.sort_unstable();
    seen.dedup();
    seen
}

/// The index and fingerprint of each pair that has letters or digits on both sides.
pub fn pair_fingerprints(source: &Corpus, target: &Corpus) -> impl Iterator<Item = (usize, u64)> {
    let pairs = fingerprints(source).zip(fingerprints(target)).enumerate();
    pairs.filter_map(|(index, (source, target))| Some((index, pair_fingerprint(source?, target?))))
}
