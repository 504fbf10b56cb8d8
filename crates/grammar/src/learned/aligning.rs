//! Aligns the pairs that are about to be learned.
//!
//! A word's translation probabilities come from the stored lexical tables, from the links of the
//! pairs that were learned before, and from spelling, since new words are often names and cognates.
//! Every translation has some probability, so a new word is linked by its position. Pairs that are
//! learned together are aligned in several passes, each with the links that the others got in the
//! pass before.

use hiero_align::{Link, Translations, align_pair};
use hiero_corpus::WordId;
use hiero_tokenize::casing::folded;
use hiero_tokenize::unmarked;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lexicon::{EXPLAINED, linked_words};
use super::text::{LearnedText, PairText};
use crate::enumeration::Words;
use crate::grammar::Grammar;
use crate::lexical_tables::{EMPTY_WORD, FUNCTION_WORD_SHARE};
use crate::per_side::PerSide;

/// The stored tables weigh as much as so many learned links of a word.
const STORED_LINKS: f32 = 5.0;
/// The least probability of any word, given another word or the empty word.
const FLOOR: f32 = 3e-5;
const NULL_FLOOR: f32 = 3e-6;
/// What is added to the probability of one [leftover word](leftover_words) given another. A corrected
/// word and its new translation are such words.
const LEFTOVER_BONUS: f32 = 0.01;
/// The passes over pairs that are learned together.
const PASSES: usize = 3;
/// What is added to the probability of a word that is spelt the same, and of one that begins with
/// the same [`COGNATE_LETTERS`].
const SAME_SPELLING: f32 = 0.3;
const COGNATE: f32 = 0.05;
const COGNATE_LETTERS: usize = 4;

/// The numbers of links between words, and of each word.
#[derive(Default)]
struct LinkCounts {
    pairs: FxHashMap<(WordId, WordId), i32>,
    words: PerSide<FxHashMap<WordId, i32>>,
}

impl LinkCounts {
    fn add(&mut self, words: Words, links: &[Link]) {
        for (source, target) in linked_words(words, links) {
            *self.pairs.entry((source, target)).or_default() += 1;
            *self.words.source.entry(source).or_default() += 1;
            *self.words.target.entry(target).or_default() += 1;
        }
    }
}

/// A word's letters in lower case. A number has only its digits, since languages group them
/// differently.
fn spelling(word: &str) -> Vec<char> {
    let is_number = word.contains(char::is_numeric);
    folded(unmarked(word)).chars().filter(|c| !is_number || c.is_alphanumeric()).collect()
}

fn spelling_bonus(source: &[char], target: &[char]) -> f32 {
    if source == target {
        SAME_SPELLING
    } else if source.len() >= COGNATE_LETTERS && target.starts_with(&source[..COGNATE_LETTERS]) {
        COGNATE
    } else {
        0.0
    }
}

/// The positions of the content words that have none of their translations in the other sentence.
/// The tables have a row for each source word and a column for each target word.
fn leftover_words(
    stored: &Grammar,
    words: Words,
    of_target: &[Vec<f32>],
    of_source: &[Vec<f32>],
) -> PerSide<Vec<usize>> {
    let tables = stored.lexical_tables();
    let (rows, columns) = (0..words.source.len(), 0..words.target.len());
    let is_source_left = |&row: &usize| {
        let [_, share_of_all_unlinked] = tables.row(Some(words.source[row])).probabilities(None);
        share_of_all_unlinked < FUNCTION_WORD_SHARE
            && columns.clone().all(|column| of_target[row][column] < EXPLAINED)
    };
    let is_target_left = |&column: &usize| {
        let [share_of_all_unlinked, _] = tables.row(None).probabilities(Some(words.target[column]));
        share_of_all_unlinked < FUNCTION_WORD_SHARE
            && rows.clone().all(|row| of_source[row][column] < EXPLAINED)
    };
    PerSide {
        source: rows.clone().filter(is_source_left).collect(),
        target: columns.clone().filter(is_target_left).collect(),
    }
}

impl LearnedText {
    /// The sorted links of each of `pairs`, which must [be learnable](PairText::is_learnable).
    pub fn align(&self, stored: &Grammar, pairs: &[PairText]) -> Vec<Vec<Link>> {
        let mut with_new_words = self.clone();
        let ids = pairs.iter().map(|&pair| with_new_words.intern(stored, pair)).collect_vec();
        let words = |index: usize| ids[index].as_ref().map(Vec::as_slice);
        let mut links: Vec<Vec<Link>> = Vec::new();
        for _ in 0..if pairs.len() > 1 { PASSES } else { 1 } {
            let mut batch = LinkCounts::default();
            links.iter().enumerate().for_each(|(index, links)| batch.add(words(index), links));
            let align = |index: usize| {
                let mut own = LinkCounts::default();
                links.get(index).into_iter().for_each(|links| own.add(words(index), links));
                self.align_one(stored, pairs[index], words(index), [&batch, &own])
            };
            links = (0..pairs.len()).into_par_iter().map(align).collect();
        }
        links
    }

    /// `batch` has the links of all the new pairs, and `own` those of this one, which do not count.
    fn align_one(
        &self,
        stored: &Grammar,
        text: PairText,
        words: Words,
        [batch, own]: [&LinkCounts; 2],
    ) -> Vec<Link> {
        let with_empty = words.map(|words| words.iter().copied().chain([EMPTY_WORD]).collect_vec());
        let of_others =
            |all: Option<&i32>, own: Option<&i32>| (all.unwrap_or(&0) - own.unwrap_or(&0)) as f32;
        let source_totals = with_empty.source.iter().map(|word| {
            self.lexicon.source(*word).links as f32
                + of_others(batch.words.source.get(word), own.words.source.get(word))
        });
        let target_totals = with_empty.target.iter().map(|word| {
            self.lexicon.target(*word).links as f32
                + of_others(batch.words.target.get(word), own.words.target.get(word))
        });
        let totals =
            PerSide { source: source_totals.collect_vec(), target: target_totals.collect_vec() };
        let letters = PerSide { source: text.source, target: text.target }
            .map(|words| words.iter().map(|word| spelling(word)).collect_vec());

        // With a row for each source word and a column for each target word, the empty ones last.
        let (mut of_target, mut of_source) = (Vec::new(), Vec::new());
        for (row, &source) in with_empty.source.iter().enumerate() {
            let stored_row = stored.lexical_tables().row(Some(source));
            let cell = |(column, &target): (usize, &WordId)| {
                let pair = (source, target);
                let count = self.lexicon.link(source, target).count as f32
                    + of_others(batch.pairs.get(&pair), own.pairs.get(&pair));
                let spellings = letters.source.get(row).zip(letters.target.get(column));
                let floor = spellings.map_or(NULL_FLOOR, |(a, b)| FLOOR + spelling_bonus(a, b));
                let mixed = |stored: f32, total: f32| {
                    floor + (count + STORED_LINKS * stored) / (total + STORED_LINKS)
                };
                let [target_given_source, source_given_target] =
                    stored_row.probabilities(Some(target));
                (
                    mixed(target_given_source, totals.source[row]),
                    mixed(source_given_target, totals.target[column]),
                )
            };
            let (target_row, source_row): (Vec<f32>, Vec<f32>) =
                with_empty.target.iter().enumerate().map(cell).unzip();
            of_target.push(target_row);
            of_source.push(source_row);
        }
        let (sources, targets) = (words.source.len(), words.target.len());
        let leftovers = leftover_words(stored, words, &of_target, &of_source);
        for (&row, &column) in leftovers.source.iter().cartesian_product(&leftovers.target) {
            of_target[row][column] += LEFTOVER_BONUS;
            of_source[row][column] += LEFTOVER_BONUS;
        }
        let of_target = Translations {
            given_words: (0..targets)
                .map(|at| of_target[..sources].iter().map(|row| row[at]).collect())
                .collect(),
            given_null: of_target[sources][..targets].to_vec(),
        };
        of_source.pop();
        let given_null = of_source.iter_mut().filter_map(Vec::pop).collect();
        align_pair(&of_target, &Translations { given_words: of_source, given_null })
    }
}
