//! Detects that the same text was given as both sides of a corpus.
//!
//! A pair is an *exact* copy if its sides have the same characters, apart from spaces, Moses'
//! escapes and the tokenizer's spacing marks (`￭`, `▁`). It is a *loose* copy if they have the same
//! fingerprint, which also ignores case and punctuation.

use hiero_tokenize::{unescape, unmarked};

use super::fingerprint::{TextHash, fingerprints, sentence_hashes};
use super::refusal::{Refusal, both_names};
use crate::Corpus;

/// The sides count as the same text if this share of the pairs are copies. Related languages, and
/// corpora of corrections, stay well below it.
const MIN_COPIED_SHARE: f64 = 0.9;

/// A refusal for loose copies also needs at least this many of them.
const MIN_LOOSE_COPIES: usize = 100;

struct CopyCounts {
    /// The number of pairs that have text on both sides.
    pairs: usize,
    /// The number of those whose sides are equal.
    copied: usize,
}

impl CopyCounts {
    fn count(hashes: impl Iterator<Item = (Option<u64>, Option<u64>)>) -> Self {
        let mut copies = Self { pairs: 0, copied: 0 };
        for (source, target) in hashes.filter_map(|(source, target)| source.zip(target)) {
            copies.pairs += 1;
            copies.copied += usize::from(source == target);
        }
        copies
    }

    fn exceeds_threshold(&self) -> bool {
        self.copied > 0 && self.copied as f64 >= MIN_COPIED_SHARE * self.pairs as f64
    }
}

pub(super) fn check(source: &Corpus, target: &Corpus) -> Result<(), Refusal> {
    let refuse = |CopyCounts { pairs, copied }, apart_from: &str| {
        let cause = format!(
            "{} are the same text: {copied} of {pairs} pairs have the same words on both \
             sides{apart_from}; one side must be the translation of the other",
            both_names(source, target)
        );
        Err(Refusal { cause })
    };
    let exact_hash = |word: &str| TextHash::of(unescape(unmarked(word)).chars());
    let exact = CopyCounts::count(
        sentence_hashes(source, exact_hash).zip(sentence_hashes(target, exact_hash)),
    );
    if exact.exceeds_threshold() {
        return refuse(exact, "");
    }
    let loose = CopyCounts::count(fingerprints(source).zip(fingerprints(target)));
    if loose.exceeds_threshold() && loose.copied >= MIN_LOOSE_COPIES {
        return refuse(loose, ", apart from case and punctuation");
    }
    Ok(())
}
