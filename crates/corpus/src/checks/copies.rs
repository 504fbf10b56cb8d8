//! Finds one text given as both sides of a corpus.

use hiero_tokenize::{unescape, unmarked};

use super::fingerprint::{TextHash, fingerprints, sentence_hashes};
use super::{Refusal, both_names};
use crate::Corpus;

/// Sides are one text if this share of their pairs are copies. Related languages, and corpora of
/// corrections, stay well below it.
const MIN_COPIED_SHARE: f64 = 0.9;

/// Sides that differ in case or punctuation need this many copies to be refused.
const MIN_LOOSE_COPIES: usize = 100;

/// Of the pairs that have text on both sides, how many have the same.
struct Copies {
    pairs: usize,
    copied: usize,
}

impl Copies {
    fn count(hashes: impl Iterator<Item = (Option<u64>, Option<u64>)>) -> Self {
        let mut copies = Self { pairs: 0, copied: 0 };
        for (source, target) in hashes.filter_map(|(source, target)| source.zip(target)) {
            copies.pairs += 1;
            copies.copied += usize::from(source == target);
        }
        copies
    }

    fn prevail(&self) -> bool {
        self.copied > 0 && self.copied as f64 >= MIN_COPIED_SHARE * self.pairs as f64
    }
}

pub(super) fn check(source: &Corpus, target: &Corpus) -> Result<(), Refusal> {
    let refuse = |Copies { pairs, copied }, apart_from: &str| {
        let cause = format!(
            "{} are the same text: {copied} of {pairs} pairs have the same words on both \
             sides{apart_from}; one side must be the translation of the other",
            both_names(source, target)
        );
        Err(Refusal { cause })
    };
    let spelling = |word: &str| TextHash::of(unescape(unmarked(word)).chars());
    let exact =
        Copies::count(sentence_hashes(source, spelling).zip(sentence_hashes(target, spelling)));
    if exact.prevail() {
        return refuse(exact, "");
    }
    let loose = Copies::count(fingerprints(source).zip(fingerprints(target)));
    if loose.prevail() && loose.copied >= MIN_LOOSE_COPIES {
        return refuse(loose, ", apart from case and punctuation");
    }
    Ok(())
}
