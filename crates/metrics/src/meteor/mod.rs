//! METEOR (Banerjee and Lavie 2005), with the paper's parameters and NLTK's greedy alignment.
//!
//! Words are aligned in stages: first exact matches, then equal stems, then synonyms. A segment
//! gets the score against its best reference, and the corpus score is the mean of the segments'
//! scores.

mod language;
mod wordnet;

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::{Metric, Preprocessing, Tokenization};
pub use language::Language;
pub use wordnet::WordNet;

/// The weight of recall in the harmonic mean.
const ALPHA: f64 = 0.9;
/// The exponent of the *fragmentation* in the penalty, which is the number of chunks divided by
/// that of matched words. A *chunk* is a run of matches that are adjacent and in the same order on
/// both sides.
const BETA: i32 = 3;
/// The largest fragmentation penalty.
const GAMMA: f64 = 0.5;

/// The settings of METEOR. Case never matters.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Meteor<'a> {
    /// The tokenizer that splits segments into words.
    pub tokenization: Tokenization,
    /// The language of the stemmer, or `None` to skip the stem stage.
    pub language: Option<Language>,
    /// The database of synonyms, or `None` to skip the synonym stage.
    pub wordnet: Option<&'a WordNet>,
}

impl Meteor<'_> {
    fn words(&self, segment: &str) -> Vec<String> {
        let mut words = Vec::new();
        self.tokenization.for_each_word(segment, |word| words.push(word.to_lowercase()));
        words
    }

    fn segment_score(&self, hypothesis: &[String], reference: &[String]) -> f64 {
        let (links, is_aligned) = (vec![None; hypothesis.len()], vec![false; reference.len()]);
        let mut alignment = Alignment { hypothesis, reference, links, is_aligned };
        alignment.align_stage(|word| [word]);
        if let Some(language) = self.language {
            alignment.align_stage(|word| [language.stem(word)]);
        }
        if let Some(wordnet) = self.wordnet {
            alignment.align_stage(|word| wordnet.synsets(word));
        }
        alignment.score()
    }
}

/// A one-to-one alignment between the words of a hypothesis and of a reference.
struct Alignment<'a> {
    hypothesis: &'a [String],
    reference: &'a [String],
    /// For each word of the hypothesis, the position of the reference word that it is aligned to.
    links: Vec<Option<usize>>,
    /// For each word of the reference, whether it is aligned.
    is_aligned: Vec<bool>,
}

impl<'a> Alignment<'a> {
    /// Runs one stage. Going from right to left, it aligns each unaligned hypothesis word to the
    /// last unaligned reference word with which it shares a key. `keys` gives a word's surface
    /// form, stem or synsets.
    fn align_stage<Keys: IntoIterator<Item: Hash + Eq>>(&mut self, keys: impl Fn(&'a str) -> Keys) {
        let mut positions = FxHashMap::<_, Vec<usize>>::default();
        for (position, word) in
            self.reference.iter().enumerate().filter(|(position, _)| !self.is_aligned[*position])
        {
            keys(word).into_iter().for_each(|key| positions.entry(key).or_default().push(position));
        }
        let words = self.hypothesis.iter().zip(&mut self.links).rev();
        for (word, link) in words.filter(|(_, link)| link.is_none()) {
            let last_unaligned = |key| {
                let positions = positions.get_mut(&key)?;
                while positions.pop_if(|position| self.is_aligned[*position]).is_some() {}
                positions.last().copied()
            };
            *link = keys(word).into_iter().filter_map(last_unaligned).max();
            if let Some(position) = *link {
                self.is_aligned[position] = true;
            }
        }
    }

    fn score(&self) -> f64 {
        let matches = self.links.iter().flatten().count() as f64;
        if matches == 0.0 {
            return 0.0;
        }
        let is_same_chunk =
            |pair: &&[_]| matches!(pair, [Some(one), Some(next)] if one + 1 == *next);
        let chunks = matches - self.links.windows(2).filter(is_same_chunk).count() as f64;
        // `matches / length` is the weighted harmonic mean of precision and recall.
        let length =
            ALPHA * self.reference.len() as f64 + (1.0 - ALPHA) * self.hypothesis.len() as f64;
        100.0 * matches / length * (1.0 - GAMMA * (chunks / matches).powi(BETA))
    }
}

impl Metric for Meteor<'_> {
    fn label(&self) -> &'static str {
        "METEOR"
    }

    fn preprocessing(&self) -> Preprocessing {
        Preprocessing { tokenization: self.tokenization, lowercase: true }
    }

    fn signature(&self, reference_count: usize) -> String {
        let (mut stages, mut sources) = ("exact".to_owned(), String::new());
        if let Some(language) = self.language {
            stages += "+stem";
            sources += &format!("|lang:{}", language.code());
        }
        if let Some(wordnet) = self.wordnet {
            stages += "+syn";
            sources += &format!("|wordnet:{}", wordnet.version().unwrap_or("unknown"));
        }
        let settings = format!("tok:{}|match:{stages}{sources}", self.tokenization);
        self.preprocessing().signature(reference_count, &settings)
    }

    /// Returns the segment's score and a 1, so that the sums over a corpus give the mean.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let words = self.words(hypothesis);
        let scores = references.iter().map(|line| self.segment_score(&words, &self.words(line)));
        vec![scores.fold(0.0, f64::max), 1.0]
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        statistics[0] / statistics[1].max(1.0)
    }
}
