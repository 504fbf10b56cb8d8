//! The sparse features of the groups AL (word alignments by IBM Model 1), RU (the derivation's
//! rules) and NG (n-grams). Each counts an event in a candidate.
//!
//! Each `add_` function calls `add` once for each occurrence of a feature.

use hiero_io::words;
use hiero_nbest::DerivationStep;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::features::model1::{Model1Aligner, Model1Scores, TargetWord};

/// Longer jumps in the source are clamped to this distance.
const MAX_JUMP: i64 = 2;
/// The empty word of an alignment, or the boundary before and after a sentence.
const NO_WORD: TargetWord = TargetWord::from_raw_unchecked(u32::MAX);
/// The source position of the empty word.
const NO_POSITION: u32 = u32::MAX;

/// Numbers distinct values in the order of their first occurrence.
pub(super) type Interner<T> = IndexSet<T, FxBuildHasher>;

/// A sparse feature, in a form that is cheap to hash but has meaning only within one list.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum SparseFeature<'a> {
    /// A target word, and the source word that the Viterbi alignment generates it from.
    WordPair { source_position: u32, target: TargetWord },
    /// A source word, and the target word that the opposite alignment generates it from.
    ReverseWordPair { source_position: u32, target: TargetWord },
    /// A rule of the derivation.
    Rule { source: &'a str, target: &'a str },
    /// A rule's [`pattern`], and how many source spans it leaves to later rules.
    RulePattern { source: &'a str, target: &'a str, children: usize },
    /// A source word, and its distance from the source word that was translated before it.
    Jump { source_position: u32, distance: i8 },
    /// A target word.
    Unigram(TargetWord),
    /// Two adjacent target words.
    Bigram(TargetWord, TargetWord),
}

impl SparseFeature<'_> {
    /// The name that identifies it across lists, and under which its weight is stored.
    pub fn name(self, source_words: &[&str], target_words: &Interner<&str>) -> String {
        // A system for raw text reranks with its source in lower case, while its N-best files have
        // the source as written. A feature must get the same name from both.
        let source_word =
            |position: u32| source_words.get(position as usize).unwrap_or(&"∅").to_lowercase();
        let target_word =
            |word: TargetWord| target_words.get_index(word.index()).copied().unwrap_or("∅");
        match self {
            Self::WordPair { source_position, target } => {
                format!("AL link: {} → {}", source_word(source_position), target_word(target))
            }
            Self::ReverseWordPair { source_position, target } => {
                format!("AL back link: {} ← {}", source_word(source_position), target_word(target))
            }
            Self::Rule { source, target } => format!("RU rule: {source} → {target}"),
            Self::RulePattern { source, target, children } => {
                format!("RU pattern: {} → {}, leaving {children}", pattern(source), pattern(target))
            }
            Self::Jump { source_position, distance } => {
                format!("RU jump: {distance:+} to {}", source_word(source_position))
            }
            Self::Unigram(word) => format!("NG word: {}", target_word(word)),
            Self::Bigram(first, second) => {
                format!("NG bigram: {} {}", target_word(first), target_word(second))
            }
        }
    }
}

/// A rule's side with `w` for each word: `das [X,1] lesen` gives `w [X,1] w`.
fn pattern(side: &str) -> String {
    words(side).map(|symbol| if symbol.starts_with("[X") { symbol } else { "w" }).join(" ")
}

/// Adds the word pairs of AL. Returns the group's dense features.
pub(super) fn add_word_pairs<'a>(
    aligner: &Model1Aligner,
    sentence: &[TargetWord],
    add: &mut impl FnMut(SparseFeature<'a>),
) -> Model1Scores {
    for &target in sentence {
        let source_position = aligner.best_source(target).unwrap_or(NO_POSITION);
        add(SparseFeature::WordPair { source_position, target });
    }
    let (targets, scores) = aligner.best_targets(sentence);
    for (target, source_position) in targets.iter().zip(0..) {
        add(SparseFeature::ReverseWordPair { source_position, target: target.unwrap_or(NO_WORD) });
    }
    scores
}

/// Adds the rules, rule patterns and jumps of RU.
pub(super) fn add_rules<'a>(
    derivation: &'a [DerivationStep],
    add: &mut impl FnMut(SparseFeature<'a>),
) {
    let mut previous_position = -1;
    for DerivationStep { source, target, children, links, .. } in derivation {
        add(SparseFeature::Rule { source, target });
        add(SparseFeature::RulePattern { source, target, children: children.len() });
        let mut links = SmallVec::<[_; 16]>::from_slice(links);
        links.sort_unstable_by_key(|&(source, target)| (target, source));
        for (position, _) in links {
            let distance = (position as i64 - previous_position).clamp(-MAX_JUMP, MAX_JUMP) as i8;
            if distance != 0 {
                add(SparseFeature::Jump { source_position: position as u32, distance });
            }
            previous_position = position as i64;
        }
    }
}

/// Adds the unigrams and bigrams of NG, with the sentence's boundaries.
pub(super) fn add_ngrams<'a>(sentence: &[TargetWord], add: &mut impl FnMut(SparseFeature<'a>)) {
    let mut previous = NO_WORD;
    for &word in sentence.iter().chain([&NO_WORD]) {
        add(SparseFeature::Unigram(word));
        add(SparseFeature::Bigram(previous, word));
        previous = word;
    }
}
