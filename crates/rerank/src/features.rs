//! The features of a list. They are keyed by text, since they are learned with one grammar and
//! used with another, but each distinct one is spelt only once a list.

use hiero_grammar::LexicalTables;
use hiero_io::words;
use hiero_learn::FeatureRows;
use hiero_nbest::{Candidate, DerivationStep};
use indexmap::IndexSet;
use itertools::Itertools;
use ndarray::Array2;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::Group;
use crate::viterbi::Viterbi;

/// Aligning takes the product of the lengths, so longer lines go without.
const MAX_ALIGNED_WORDS: usize = 300;
/// Longer jumps in the source count as this long.
const MAX_JUMP: i64 = 2;
/// In place of a word's number: the empty word, or what lies beyond a sentence's edge.
const NONE: u32 = u32::MAX;

/// One sentence's candidates, the best first.
#[derive(Clone, Copy)]
pub struct List<'a> {
    /// The source words, if they are known.
    pub source: &'a [&'a str],
    /// The names of the candidates' scores.
    pub names: &'a [String],
    /// At least one.
    pub candidates: &'a [Candidate],
}

/// A list's features, with the name of each column.
pub struct Described {
    pub(crate) names: Vec<String>,
    pub(crate) rows: FeatureRows,
}

/// A sparse feature. Numbers are source positions and the list's own numbers for target words.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Link { source: u32, target: u32 },
    BackLink { source: u32, target: u32 },

    Rule(&'a str, &'a str),
    Pattern(&'a str, &'a str, usize),
    Jump { source: u32, distance: i8 },
    Unigram(u32),
    Bigram(u32, u32),
}

type Set<T> = IndexSet<T, FxBuildHasher>;

impl Key<'_> {
    fn name(self, source: &[&str], targets: &Set<&str>) -> String {
        // A raw-text model sees its source in lower case, and its lists show it as written.
        let f = |position: u32| source.get(position as usize).unwrap_or(&"∅").to_lowercase();
        let e = |word: u32| targets.get_index(word as usize).copied().unwrap_or("∅");
        match self {
            Self::Link { source, target } => format!("AL link: {} → {}", f(source), e(target)),
            Self::BackLink { source, target } => {
                format!("AL back link: {} ← {}", f(source), e(target))
            }
            Self::Rule(source, target) => format!("RU rule: {source} → {target}"),
            Self::Pattern(source, target, spans) => {
                format!("RU pattern: {} → {}, leaving {spans}", pattern(source), pattern(target))
            }
            Self::Jump { source, distance } => format!("RU jump: {distance:+} to {}", f(source)),
            Self::Unigram(a) => format!("NG word: {}", e(a)),
            Self::Bigram(a, b) => format!("NG bigram: {} {}", e(a), e(b)),
        }
    }
}

/// A rule's side with `w` for each word.
fn pattern(side: &str) -> String {
    words(side).map(|symbol| if symbol.starts_with("[X") { symbol } else { "w" }).join(" ")
}

impl<'a> List<'a> {
    /// The features of `groups`. Those of the alignment need `tables`.
    pub fn describe(self, groups: &[Group], tables: Option<&LexicalTables>) -> Described {
        let has = |group| groups.contains(&group);
        let mut targets = Set::default();
        let number = |candidate: &'a Candidate| {
            words(&candidate.text).map(|word| targets.insert_full(word).0 as u32).collect_vec()
        };
        let sentences = self.candidates.iter().map(number).collect_vec();
        let is_short = sentences
            .iter()
            .map(Vec::len)
            .chain([self.source.len()])
            .all(|length| length <= MAX_ALIGNED_WORDS);
        let viterbi = tables
            .filter(|_| has(Group::Alignment) && is_short)
            .map(|tables| Viterbi::new(tables, self.source, targets.iter().copied()));

        let scores = if has(Group::Scores) { self.names } else { &[] };
        let mut names = scores.iter().map(|name| format!("SC {name}")).collect_vec();
        names.extend(viterbi.iter().flat_map(|_| {
            ["AL score: target given source", "AL score: source given target"].map(String::from)
        }));
        let mut dense = Vec::with_capacity(self.candidates.len());
        let mut keys = Set::default();
        let mut found: Vec<Vec<u32>> = Vec::with_capacity(self.candidates.len());
        for (candidate, sentence) in self.candidates.iter().zip(&sentences) {
            let mut row = Vec::with_capacity(8 * sentence.len());
            let mut add = |key| row.push(keys.insert_full(key).0 as u32);
            let mut values = candidate.features[..scores.len()].to_vec();
            if let Some(viterbi) = &viterbi {
                values.extend(add_links(viterbi, sentence, &mut add));
            }
            if has(Group::Rules) {
                add_rules(&candidate.derivation, &mut add);
            }
            if has(Group::Ngrams) {
                add_ngrams(sentence, &mut add);
            }
            dense.push(values);
            found.push(row);
        }
        if has(Group::Ngrams) {
            names.extend(["NG agreement: words", "NG agreement: bigrams"].map(String::from));
            dense
                .iter_mut()
                .zip(agreements(&found, &keys))
                .for_each(|(values, sums)| values.extend(sums));
        }

        // Only differences matter to a ranking, and most features are those of the first candidate.
        let dense = Array2::from_shape_fn((dense.len(), names.len()), |(row, column)| {
            dense[row][column] - dense[0][column]
        });
        let mut columns = vec![None; keys.len()];
        let (sparse, bounds) = differences(&found, keys.len(), |key| {
            *columns[key].get_or_insert_with(|| {
                names.push(keys[key].name(self.source, &targets));
                names.len() as u32 - 1
            })
        });
        Described { names, rows: FeatureRows { base: self.base_scores(), dense, sparse, bounds } }
    }

    /// Model 1's log probabilities of each candidate and of the source, less the first candidate's.
    pub fn model1_scores(self, tables: &LexicalTables) -> Vec<[f32; 2]> {
        let dense = self.describe(&[Group::Alignment], Some(tables)).rows.dense;
        let scores = |row: ndarray::ArrayView1<f32>| [0, 1].map(|at| *row.get(at).unwrap_or(&0.0));
        dense.outer_iter().map(scores).collect()
    }

    /// The scores below the first's, made to fall, so that ranking starts from the list's order.
    fn base_scores(self) -> Vec<f32> {
        let first = self.candidates[0].score;
        let lowest = |lowest: &mut f32, candidate: &Candidate| {
            *lowest = lowest.min(candidate.score - first);
            Some(*lowest)
        };
        self.candidates.iter().scan(0.0, lowest).collect()
    }
}

fn add_links<'a>(viterbi: &Viterbi, sentence: &[u32], add: &mut impl FnMut(Key<'a>)) -> [f32; 2] {
    for &target in sentence {
        add(Key::Link { source: viterbi.source_of(target).unwrap_or(NONE), target });
    }
    let (targets, scores) = viterbi.targets_of(sentence);
    targets
        .iter()
        .zip(0..)
        .for_each(|(target, source)| add(Key::BackLink { source, target: target.unwrap_or(NONE) }));
    scores
}

fn add_rules<'a>(derivation: &'a [DerivationStep], add: &mut impl FnMut(Key<'a>)) {
    let mut last = -1;
    for step in derivation {
        add(Key::Rule(&step.source, &step.target));
        add(Key::Pattern(&step.source, &step.target, step.children.len()));
        let mut links = SmallVec::<[_; 16]>::from_slice(&step.links);
        links.sort_unstable_by_key(|&(source, target)| (target, source));
        for (source, _) in links {
            let distance = (source as i64 - last).clamp(-MAX_JUMP, MAX_JUMP) as i8;
            if distance != 0 {
                add(Key::Jump { source: source as u32, distance });
            }
            last = source as i64;
        }
    }
}

fn add_ngrams<'a>(sentence: &[u32], add: &mut impl FnMut(Key<'a>)) {
    let mut before = NONE;
    for &word in sentence.iter().chain([&NONE]) {
        add(Key::Unigram(word));
        add(Key::Bigram(before, word));
        before = word;
    }
}

/// For each row, how far its words and its bigrams are those of the whole list, in which the top
/// counts most. An n-gram that half of the list has adds nothing, which keeps length out of it.
fn agreements(rows: &[Vec<u32>], keys: &Set<Key>) -> Vec<[f32; 2]> {
    let weight = |rank: usize| 1.0 / (rank + 5) as f32;
    let total: f32 = (0..rows.len()).map(weight).sum();
    let mut shares = vec![0.0f32; keys.len()];
    for (rank, row) in rows.iter().enumerate() {
        row.iter().for_each(|&key| shares[key as usize] += weight(rank) / total);
    }
    let agreement = |row: &Vec<u32>| {
        let mut sums = [0.0; 2];
        for &key in row {
            let order = match keys[key as usize] {
                Key::Unigram(..) => 0,
                Key::Bigram(..) => 1,
                _ => continue,
            };
            sums[order] += shares[key as usize].min(1.0) - 0.5;
        }
        sums
    };
    rows.iter().map(agreement).collect()
}

/// The counts of the keys in each row less those in the first, as sparse rows with their bounds.
fn differences(
    rows: &[Vec<u32>],
    keys: usize,
    mut column: impl FnMut(usize) -> u32,
) -> (Vec<(u32, f32)>, Vec<u32>) {
    let mut counts = vec![0.0; keys];
    let (mut sparse, mut bounds) = (Vec::new(), vec![0]);
    for row in rows {
        row.iter().for_each(|&key| counts[key as usize] += 1.0);
        rows[0].iter().for_each(|&key| counts[key as usize] -= 1.0);
        for &key in row.iter().chain(&rows[0]) {
            let count = std::mem::take(&mut counts[key as usize]);
            if count != 0.0 {
                sparse.push((column(key as usize), count));
            }
        }
        bounds.push(sparse.len() as u32);
    }
    sparse.shrink_to_fit();
    (sparse, bounds)
}
