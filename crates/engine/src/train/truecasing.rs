//! Truecases the source side of a training corpus: gives each word its usual case wherever its
//! capital says nothing about it, as at the start of a sentence.
//!
//! Elsewhere the case stays, so that the grammar can tell `IT` from `it` and `Essen` from `essen`.
//! The grammar's vocabulary then has all that translation needs to know about case.

use hiero_corpus::{Corpus, WordId};
use hiero_tokenize::casing::{CaseMapping, capitals_are_evidence};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A form that is not its word's usual one stays apart only if it has this many occurrences in
/// which its case is evidence.
const MIN_OCCURRENCES: usize = 3;

/// `corpus`, whose words have no spacing marks, in their true case.
pub(crate) fn truecased(corpus: &Corpus, mapping: CaseMapping) -> Corpus {
    let words = corpus.vocabulary().iter().collect_vec();
    let is_lower = words.iter().map(|word| !word.contains(char::is_uppercase)).collect_vec();
    let with_evidence = |sentence: &[WordId]| {
        let evidence =
            capitals_are_evidence(&sentence.iter().map(|id| words[id.index()]).collect_vec());
        sentence
            .iter()
            .zip(evidence)
            .map(|(id, is_evidence)| (id.index(), is_evidence || is_lower[id.index()]))
            .collect_vec()
    };
    let mut counts = vec![Occurrences::default(); words.len()];
    for (word, is_evidence) in corpus.sentences().flat_map(with_evidence) {
        counts[word].evident += usize::from(is_evidence);
        counts[word].all += 1;
    }
    let lower = words.iter().map(|word| mapping.lower(word)).collect_vec();
    let mut usual = FxHashMap::<&str, usize>::default();
    for word in 0..words.len() {
        let best = usual.entry(&lower[word]).or_insert(word);
        if counts[word] > counts[*best] {
            *best = word;
        }
    }
    let usual = lower.iter().map(|lower| usual[&**lower]).collect_vec();
    let mut truecased = Corpus::new(corpus.name()).with_outline(corpus.outline());
    let form = |(word, is_evidence): (usize, bool)| {
        words[if is_evidence && counts[word].evident >= MIN_OCCURRENCES {
            word
        } else {
            usual[word]
        }]
    };
    corpus
        .sentences()
        .for_each(|sentence| truecased.push(with_evidence(sentence).into_iter().map(form)));
    truecased
}

/// How often one form occurs. The greatest is its word's usual form.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Occurrences {
    /// Where its case is evidence.
    evident: usize,
    all: usize,
}
