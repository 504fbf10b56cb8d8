//! The subwords that all languages share, and how often each language uses them.
//!
//! The ids are padding, the end, a tag for each language, the unknown character, and the subwords.
//! A word's first subword begins with a space, which no word contains, so any text is only text.

use hiero_corpus::LanguageIdentifier;
use hiero_io::{Error, Result, words};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tokenizers::models::bpe::{BPE, BpeTrainer};
use tokenizers::{AddedToken, Model, Trainer};

/// A subword, or one of the special tokens.
pub type Id = u32;
/// Fills the rows of a batch to one length.
pub const PAD: Id = 0;
/// Ends a sentence.
pub const END: Id = 1;
const FIRST_TAG: Id = 2;
/// The name of the unknown character, which no line contains.
const UNKNOWN: &str = "\n";

/// A language, by its index in the model's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Language(pub usize);

impl Language {
    /// The token that asks for a translation into this language.
    pub fn tag(self) -> Id {
        FIRST_TAG + self.0 as Id
    }
}

/// A model's byte-pair encoding.
#[derive(Clone, Serialize, Deserialize)]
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
    pub(crate) fn is_consistent(&self, languages: usize) -> bool {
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

    /// The number of ids.
    pub fn size(&self) -> usize {
        self.unknown() as usize + self.subwords.get_vocab_size()
    }

    /// The subwords of some space-separated `tokens`.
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

    /// Whether `id` is the first subword of a word.
    pub fn starts_word(&self, id: Id) -> bool {
        self.spell(id).starts_with(' ')
    }

    /// The space-separated tokens that `ids` spell.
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

    /// Tells the model's languages apart by their subwords, from the counts in its training text.
    pub fn language_identifier(&self) -> LanguageIdentifier<Id> {
        let counts = self.counts.iter().map(|counts| (0..).zip(counts.iter().copied()));
        LanguageIdentifier::from_counts(counts)
    }
}
