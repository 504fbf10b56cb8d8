//! The BPE vocabulary that all languages share, with each language's subword counts.
//!
//! With two languages, the ids are 0 for padding, 1 for EOS, 2 and 3 for the tags, 4 for the
//! unknown token, and 5 onwards for the subwords. A *tag* is the token that asks for a translation
//! into one language. The `BPE` model has its own ids, which begin with 0 for the unknown token, so
//! ours are greater by [`Vocabulary::unknown`].
//!
//! A word's first subword begins with a space. No word contains a space or a newline, so no input
//! text can be mistaken for a word boundary or for a special token.

use hiero_corpus::LanguageIdentifier;
use hiero_io::{Error, Result, words};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tokenizers::models::bpe::{BPE, BpeTrainer};
use tokenizers::{AddedToken, Model, Trainer};

/// The id of a subword or of a special token.
pub type SubwordId = u32;
/// The padding token, which fills the rows of a batch to one length.
pub const PAD: SubwordId = 0;
/// The end-of-sentence token.
pub const EOS: SubwordId = 1;
const FIRST_TAG: SubwordId = 2;
/// The text of the unknown token. It is a newline, which no line contains.
const UNKNOWN: &str = "\n";

/// A language, by its index in the model's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Language(pub usize);

impl Language {
    /// The token that asks for a translation into this language.
    pub fn tag(self) -> SubwordId {
        FIRST_TAG + self.0 as SubwordId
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
    /// Learns a BPE vocabulary of about `size` subwords, or more if `lines` have more distinct
    /// characters. The counts are 0 until [`Self::count`] is called.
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
    pub fn count(&mut self, language: Language, sentences: &[Vec<SubwordId>]) {
        sentences.iter().flatten().for_each(|&id| self.counts[language.0][id as usize] += 1);
    }

    /// How often the training text of `language` has the subword `id`.
    pub(crate) fn frequency(&self, id: SubwordId, language: Language) -> u64 {
        self.counts[language.0][id as usize]
    }

    /// How often all the training text has the subword `id`.
    pub(crate) fn total_frequency(&self, id: SubwordId) -> u64 {
        self.counts.iter().map(|counts| counts[id as usize]).sum()
    }

    /// A CRC-32 of the texts of all ids, which ties a file of weights to this vocabulary.
    pub fn checksum(&self) -> u32 {
        crc32fast::hash(
            (0..self.size() as SubwordId).map(|id| self.subword_text(id)).join(UNKNOWN).as_bytes(),
        )
    }

    /// Whether a vocabulary that was read from a file has the invariants that the methods rely on.
    pub(crate) fn is_consistent(&self, languages: usize) -> bool {
        self.counts.len() == languages
            && self.counts.iter().all(|counts| counts.len() == self.size())
            && self.subwords.token_to_id(UNKNOWN) == Some(0)
            && self.subwords.get_unk_token().as_deref() == Some(UNKNOWN)
            && (0..self.subwords.get_vocab_size())
                .all(|id| self.subwords.id_to_token(id as SubwordId).is_some())
    }

    /// The id of the unknown token, which stands for characters that the vocabulary lacks.
    pub fn unknown(&self) -> SubwordId {
        FIRST_TAG + self.counts.len() as SubwordId
    }

    /// The number of ids.
    pub fn size(&self) -> usize {
        self.unknown() as usize + self.subwords.get_vocab_size()
    }

    /// The subwords of some space-separated `tokens`.
    pub fn encode(&self, tokens: &str) -> Vec<SubwordId> {
        let subwords =
            |word: String| self.subwords.tokenize(&word).expect("the unknown character has an id");
        spaced_words(tokens).flat_map(subwords).map(|subword| self.unknown() + subword.id).collect()
    }

    /// The text of a subword. It is empty for a special token.
    pub fn subword_text(&self, id: SubwordId) -> String {
        (id > self.unknown())
            .then(|| self.subwords.id_to_token(id - self.unknown()))
            .flatten()
            .unwrap_or_default()
    }

    /// Whether `id` is the first subword of a word.
    pub fn starts_word(&self, id: SubwordId) -> bool {
        self.subword_text(id).starts_with(' ')
    }

    /// [`Self::starts_word`] for each id.
    pub(crate) fn word_starts(&self) -> Vec<bool> {
        (0..self.size() as SubwordId).map(|id| self.starts_word(id)).collect()
    }

    /// Joins the subwords `ids` into space-separated tokens.
    pub fn decode(&self, ids: &[SubwordId]) -> String {
        words(&ids.iter().map(|&id| self.subword_text(id)).collect::<String>())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Whether search may output `id`. EOS is always allowed, and the other special tokens never.
    /// If a `language` is given, a subword is allowed only if that language's training text has it.
    pub fn may_output(&self, id: SubwordId, language: Option<Language>) -> bool {
        let is_used = language.is_none_or(|language| self.counts[language.0][id as usize] > 0);
        id == EOS || (id > self.unknown() && is_used)
    }

    /// A classifier that identifies the model's languages by the subword counts of its training
    /// text.
    pub fn language_identifier(&self) -> LanguageIdentifier<SubwordId> {
        let counts = self.counts.iter().map(|counts| (0..).zip(counts.iter().copied()));
        LanguageIdentifier::from_counts(counts)
    }
}
