//! The subwords that all languages share, and how often each language uses them.
//!
//! The ids are padding, the end, a tag for each language, the unknown character, and the subwords.
//! A word's first subword begins with a space, which no word contains, so any text is only text.

use hiero_text::{Error, Result, words};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tokenizers::models::bpe::{BPE, BpeTrainer};
use tokenizers::{AddedToken, Model, Trainer};

pub type Id = u32;
pub const PAD: Id = 0;
pub const END: Id = 1;
const FIRST_TAG: Id = 2;
/// The name of the unknown character, which no line contains.
const UNKNOWN: &str = "\n";

/// A language, by its place in the model's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Language(pub usize);

impl Language {
    pub fn tag(self) -> Id {
        FIRST_TAG + self.0 as Id
    }
}

#[derive(Serialize, Deserialize)]
pub struct Vocabulary {
    subwords: BPE,
    /// For each language, how often its training text has each id.
    counts: Vec<Vec<u64>>,
}

fn spaced_words(tokens: &str) -> impl Iterator<Item = String> {
    words(tokens).map(|word| format!(" {word}"))
}

impl Vocabulary {
    /// Learns about `size` subwords, or as many as there are characters. Nothing is counted yet.
    pub fn learn<'a>(
        lines: impl Iterator<Item = &'a String> + Send,
        languages: usize,
        size: usize,
    ) -> Result<Self> {
        let learn = || {
            let mut trainer = BpeTrainer::builder()
                .vocab_size(size)
                .min_frequency(2)
                .special_tokens(vec![AddedToken::from(UNKNOWN, true)])
                .show_progress(false)
                .build();
            trainer.feed(lines, |line| Ok(spaced_words(line).collect()))?;
            let mut subwords =
                BPE::builder().unk_token(UNKNOWN.to_owned()).fuse_unk(true).build()?;
            trainer.train(&mut subwords).map(|_| subwords)
        };
        let subwords =
            learn().map_err(|cause| Error::Invalid(format!("cannot learn subwords: {cause}")))?;
        let ids = FIRST_TAG as usize + languages + subwords.get_vocab_size();
        Ok(Self { subwords, counts: vec![vec![0; ids]; languages] })
    }

    /// Adds training text to a language's counts.
    pub fn count(&mut self, language: Language, sentences: &[Vec<Id>]) {
        sentences.iter().flatten().for_each(|&id| self.counts[language.0][id as usize] += 1);
    }

    /// A CRC-32 of what each id stands for.
    pub fn checksum(&self) -> u32 {
        crc32fast::hash((0..self.size() as Id).map(|id| self.spell(id)).join(UNKNOWN).as_bytes())
    }

    /// Whether a vocabulary from a file has the parts that the methods rely on.
    pub fn is_whole(&self, languages: usize) -> bool {
        self.counts.len() == languages
            && self.counts.iter().all(|counts| counts.len() == self.size())
            && self.subwords.token_to_id(UNKNOWN) == Some(0)
            && self.subwords.get_unk_token().as_deref() == Some(UNKNOWN)
            && (0..self.subwords.get_vocab_size())
                .all(|id| self.subwords.id_to_token(id as Id).is_some())
    }

    /// The id of any characters that the subwords were not learned from.
    pub fn unknown(&self) -> Id {
        FIRST_TAG + self.counts.len() as Id
    }

    pub fn size(&self) -> usize {
        self.unknown() as usize + self.subwords.get_vocab_size()
    }

    pub fn encode(&self, tokens: &str) -> Vec<Id> {
        let subwords =
            |word: String| self.subwords.tokenize(&word).expect("the unknown character has an id");
        spaced_words(tokens).flat_map(subwords).map(|subword| self.unknown() + subword.id).collect()
    }

    /// The text of a subword, and nothing for another id.
    pub fn spell(&self, id: Id) -> String {
        (id > self.unknown())
            .then(|| self.subwords.id_to_token(id - self.unknown()))
            .flatten()
            .unwrap_or_default()
    }

    pub fn starts_word(&self, id: Id) -> bool {
        self.spell(id).starts_with(' ')
    }

    pub fn decode(&self, ids: &[Id]) -> String {
        words(&ids.iter().map(|&id| self.spell(id)).collect::<String>())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Whether a translation may have `id`: any subword, or only those of one `language`'s text.
    pub fn is_output(&self, id: Id, language: Option<Language>) -> bool {
        let is_used = language.is_none_or(|language| self.counts[language.0][id as usize] > 0);
        id == END || (id > self.unknown() && is_used)
    }

    /// A naive Bayes classifier of sentences, over their subwords. An empty one has no language.
    pub fn classifier(&self) -> impl Fn(&[Id]) -> Option<Language> {
        let log_probabilities = |counts: &Vec<u64>| {
            let total = counts.iter().map(|&count| count as f64 + 0.5).sum::<f64>();
            counts.iter().map(|&count| ((count as f64 + 0.5) / total).ln()).collect()
        };
        let tables: Vec<Vec<f64>> = self.counts.iter().map(log_probabilities).collect();
        move |ids| {
            let scores =
                tables.iter().map(|table| ids.iter().map(|&id| table[id as usize]).sum::<f64>());
            let best = scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            best.filter(|_| !ids.is_empty()).map(|best| Language(best.0))
        }
    }
}
