//! METEOR (Banerjee and Lavie 2005), with the paper's parameters and NLTK's greedy alignment.
//!
//! Words are paired in stages: equal words, then equal stems, then synonyms. A segment scores as
//! against its best reference, and a corpus scores the mean of its segments.

mod language;
mod wordnet;

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::{Metric, Reading, Tokenization};
pub use language::Language;
pub use wordnet::WordNet;

/// The weight of recall in the harmonic mean.
const ALPHA: f64 = 0.9;
/// The power of fragmentation in the penalty.
const BETA: i32 = 3;
/// The largest penalty.
const GAMMA: f64 = 0.5;

/// The settings of METEOR. Case never matters.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Meteor<'a> {
    /// How segments are split into words.
    pub tokenization: Tokenization,
    /// The language of the stems, if they are to match.
    pub language: Option<Language>,
    /// The source of synonyms, if they are to match.
    pub wordnet: Option<&'a WordNet>,
}

impl Meteor<'_> {
    fn words(&self, segment: &str) -> Vec<String> {
        let mut words = Vec::new();
        self.tokenization.for_each_word(segment, |word| words.push(word.to_lowercase()));
        words
    }

    fn against(&self, hypothesis: &[String], reference: &[String]) -> f64 {
        let (partners, taken) = (vec![None; hypothesis.len()], vec![false; reference.len()]);
        let mut alignment = Alignment { hypothesis, reference, partners, taken };
        alignment.pair(|word| [word]);
        if let Some(language) = self.language {
            alignment.pair(|word| [language.stem(word)]);
        }
        if let Some(wordnet) = self.wordnet {
            alignment.pair(|word| wordnet.synsets(word));
        }
        alignment.score()
    }
}

struct Alignment<'a> {
    hypothesis: &'a [String],
    reference: &'a [String],
    /// For each word of the hypothesis, the place of its partner in the reference.
    partners: Vec<Option<usize>>,
    /// For each word of the reference, whether it has a partner.
    taken: Vec<bool>,
}

impl<'a> Alignment<'a> {
    /// From the end, pairs each free word with the last free word of the reference that shares one
    /// of its `keys`.
    fn pair<Keys: IntoIterator<Item: Hash + Eq>>(&mut self, keys: impl Fn(&'a str) -> Keys) {
        let mut places = FxHashMap::<_, Vec<usize>>::default();
        for (place, word) in self.reference.iter().enumerate().filter(|(at, _)| !self.taken[*at]) {
            keys(word).into_iter().for_each(|key| places.entry(key).or_default().push(place));
        }
        let words = self.hypothesis.iter().zip(&mut self.partners).rev();
        for (word, partner) in words.filter(|(_, partner)| partner.is_none()) {
            let last_free = |key| {
                let places = places.get_mut(&key)?;
                while places.pop_if(|place| self.taken[*place]).is_some() {}
                places.last().copied()
            };
            *partner = keys(word).into_iter().filter_map(last_free).max();
            if let Some(place) = *partner {
                self.taken[place] = true;
            }
        }
    }

    fn score(&self) -> f64 {
        let matches = self.partners.iter().flatten().count() as f64;
        if matches == 0.0 {
            return 0.0;
        }
        let is_joined = |pair: &&[_]| matches!(pair, [Some(one), Some(next)] if one + 1 == *next);
        let chunks = matches - self.partners.windows(2).filter(is_joined).count() as f64;
        let length =
            ALPHA * self.reference.len() as f64 + (1.0 - ALPHA) * self.hypothesis.len() as f64;
        100.0 * matches / length * (1.0 - GAMMA * (chunks / matches).powi(BETA))
    }
}

impl Metric for Meteor<'_> {
    fn label(&self) -> &'static str {
        "METEOR"
    }

    fn reading(&self) -> Reading {
        Reading { tokenization: self.tokenization, lowercase: true }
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
        self.reading().signature(reference_count, &settings)
    }

    /// The segment's score, and 1 to count it.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let words = self.words(hypothesis);
        let scores = references.iter().map(|line| self.against(&words, &self.words(line)));
        vec![scores.fold(0.0, f64::max), 1.0]
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        statistics[0] / statistics[1].max(1.0)
    }
}
