//! The public language model: opening it, writing it, and querying it.
//!
//! Queries go to hiero's automaton, or to KenLM if the file is one of KenLM's binaries.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use hiero_io::scratch::Scratch;
use hiero_io::store::{self, Store};
use hiero_io::{Error, Input, LineReader, Result};

use crate::arpa::{self, ArpaModel};
use crate::automaton::Lookup;
use crate::blocks::Blocks;
use crate::compile::{CompiledModel, Encoding};
use crate::ngram::group_by_context;
use crate::stored::{FORMAT, StoredModel};
use crate::{LmState, LmWord, TextScore};

const KENLM_MAGIC: &[u8] = b"mmap lm http://kheafield.com/code";

/// An immutable back-off n-gram model. Scores are log10.
///
/// An [`LmState`] or an [`LmWord`] is valid only for the model that returned it.
pub struct LanguageModel(Backend);

enum Backend {
    /// hiero's own binary form, into which ARPA text is compiled too.
    Stored(StoredModel),
    #[cfg(feature = "kenlm")]
    KenLm(crate::kenlm::KenLm),
}

impl LanguageModel {
    /// Opens a binary or an ARPA file, which it tells apart by their content. The file may be
    /// compressed, and `-` is standard input. An uncompressed binary file is memory-mapped.
    pub fn open(path: &Path) -> Result<Self> {
        let mut input = Input::open(path)?;
        if input.starts_with(store::MAGIC)? {
            Self::from_store(Store::from_input(input, FORMAT)?)
        } else if input.starts_with(KENLM_MAGIC)? {
            Self::from_kenlm(path, &input)
        } else {
            Self::from_arpa(input.into())
        }
    }

    #[cfg(feature = "kenlm")]
    fn from_kenlm(path: &Path, input: &Input) -> Result<Self> {
        if !input.is_plain_file() {
            return Err(Error::file(
                input.name(),
                "a KenLM binary must be a file, and not compressed",
            ));
        }
        crate::kenlm::KenLm::open(path).map(Backend::KenLm).map(Self)
    }

    #[cfg(not(feature = "kenlm"))]
    fn from_kenlm(_: &Path, input: &Input) -> Result<Self> {
        let message = "this is a KenLM binary; give the ARPA file that it was built from, \
                       or install hiero with `--features kenlm`";
        Err(Error::file(input.name(), message))
    }

    /// Reads ARPA text. The lower-order n-grams that a pruned file lacks are filled in, which
    /// changes no score.
    pub fn from_arpa(reader: LineReader) -> Result<Self> {
        let (scratch, ArpaModel { vocabulary, ngrams }) = (Scratch::default(), arpa::read(reader)?);
        let blocks = Blocks::new(&scratch, ngrams.iter().map(Vec::len).max().unwrap_or(0));
        let compiled = CompiledModel::new(
            vocabulary,
            None,
            group_by_context(ngrams, &scratch)?,
            Encoding::Exact,
            &blocks,
        )?;
        Self::from_store(Store::build(FORMAT, &scratch, |out| compiled.write(out))?)
    }

    pub(crate) fn from_store(store: Store) -> Result<Self> {
        StoredModel::new(store).map(Backend::Stored).map(Self)
    }

    fn stored(&self) -> Option<&StoredModel> {
        match &self.0 {
            Backend::Stored(lm) => Some(lm),
            #[cfg(feature = "kenlm")]
            Backend::KenLm(_) => None,
        }
    }

    /// Writes the binary form, which opens without parsing. A KenLM binary is copied as it is.
    pub fn write_binary(&self, out: &mut dyn Write) -> io::Result<()> {
        match &self.0 {
            Backend::Stored(lm) => {
                out.write_all(lm.store.bytes())?;
                Ok(lm.store.check_unchanged()?)
            }
            #[cfg(feature = "kenlm")]
            Backend::KenLm(lm) => lm.copy(out),
        }
    }

    /// Writes the model as ARPA text, from which exactly the same scores are read back.
    pub fn write_arpa(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some(lm) = self.stored() else {
            return Err(io::Error::other(
                "a KenLM binary cannot be written as ARPA text; give the ARPA file that it was built from",
            ));
        };
        if lm.classes.is_some() {
            return Err(io::Error::other("ARPA text cannot hold a model over word classes"));
        }
        arpa::write(&lm.words, &lm.automaton, &lm.counts, out)
    }

    /// The checksum of the binary form. A KenLM binary has none.
    pub fn checksum(&self) -> Option<u32> {
        self.stored().map(|lm| lm.store.checksum())
    }

    /// Checks that the model's memory-mapped file has not been overwritten since it was opened, as
    /// [`Store::check_unchanged`] does.
    pub fn check_unchanged(&self) -> Result<()> {
        self.stored().map_or(Ok(()), |lm| lm.store.check_unchanged())
    }

    /// Whether it scores words by their classes.
    pub fn is_over_classes(&self) -> bool {
        self.stored().is_some_and(|lm| lm.classes.is_some())
    }

    /// Whether its scores are rounded, as [`LmSettings::quantize`](crate::LmSettings) asks.
    pub fn is_quantized(&self) -> bool {
        self.stored().is_some_and(|lm| lm.automaton.is_quantized())
    }

    /// The length of the longest n-grams.
    pub fn order(&self) -> usize {
        match &self.0 {
            Backend::Stored(lm) => lm.counts.len(),
            #[cfg(feature = "kenlm")]
            Backend::KenLm(lm) => lm.order(),
        }
    }

    /// The number of n-grams of each order, from 1 up, including the markers `<unk>`, `<s>` and
    /// `</s>`, and any n-grams that [`Self::from_arpa`] filled in. It is empty for a KenLM binary.
    pub fn ngram_counts(&self) -> &[u64] {
        self.stored().map_or(&[], |lm| &lm.counts)
    }

    /// Returns the id of a word of text, or the unknown word. Text that looks like a marker, such
    /// as `<s>`, is treated as an ordinary word.
    #[inline]
    pub fn word(&self, word: &str) -> LmWord {
        match &self.0 {
            Backend::Stored(lm) => lm.word(word),
            #[cfg(feature = "kenlm")]
            Backend::KenLm(lm) => lm.word(word),
        }
    }

    /// Whether `word` is `<unk>`, which stands for every word that the model lacks.
    #[inline]
    pub fn is_unknown(&self, word: LmWord) -> bool {
        word == LmWord::UNKNOWN
    }

    /// The state at the start of a sentence.
    #[inline]
    pub fn begin(&self) -> LmState {
        match &self.0 {
            Backend::Stored(lm) => lm.automaton.unigram(LmWord::BEGIN).next,
            #[cfg(feature = "kenlm")]
            Backend::KenLm(lm) => lm.begin,
        }
    }

    /// The word to score after the last one of a sentence.
    #[inline]
    pub fn end_of_sentence(&self) -> LmWord {
        match &self.0 {
            Backend::Stored(_) => LmWord::END,
            #[cfg(feature = "kenlm")]
            Backend::KenLm(lm) => lm.end(),
        }
    }

    /// The log10 probability of `word` in `state`, and the state after it.
    #[inline]
    pub fn score(&self, state: LmState, word: LmWord) -> (f32, LmState) {
        match &self.0 {
            Backend::Stored(lm) => lm.automaton.score(state, word),
            #[cfg(feature = "kenlm")]
            Backend::KenLm(lm) => lm.score(state, word),
        }
    }

    /// Starts the query of [`Self::score`] and prefetches its first cache line. The caller can do
    /// other work while that loads, and then calls [`Self::advance`] until it returns the result.
    #[inline(always)]
    pub fn look_up(&self, state: LmState, word: LmWord) -> Lookup {
        let lookup = Lookup::new(state, word);
        self.stored().inspect(|lm| lm.automaton.prefetch(&lookup));
        lookup
    }

    /// Visits one state of a query. Returns what [`Self::score`] would if the query is finished,
    /// and otherwise prefetches the next state.
    #[inline(always)]
    pub fn advance(&self, lookup: &mut Lookup) -> Option<(f32, LmState)> {
        match &self.0 {
            Backend::Stored(lm) => {
                let found = lm.automaton.visit(lookup);
                if found.is_none() {
                    lm.automaton.prefetch(lookup);
                }
                found
            }
            #[cfg(feature = "kenlm")]
            Backend::KenLm(lm) => Some(lm.score(lookup.state, lookup.word)),
        }
    }

    /// Whether the model scores the whole sentence without backing off, as an unpruned model does
    /// for its training text. It is always false for a KenLM binary.
    pub fn covers<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> bool {
        let Some(lm) = self.stored() else { return false };
        let mut words =
            words.into_iter().map(|word| self.word(word)).chain([self.end_of_sentence()]);
        let next_without_backoff = |state, word| {
            let (_, next) = lm.automaton.visit(&mut Lookup::new(state, word))?;
            Some(next)
        };
        words.try_fold(self.begin(), next_without_backoff).is_some()
    }

    /// Scores a whole sentence, including its `</s>`.
    pub fn score_sentence<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> TextScore {
        let (mut total, mut state) = (TextScore::default(), self.begin());
        for word in words.into_iter().map(|word| self.word(word)).chain([self.end_of_sentence()]) {
            let score;
            (score, state) = self.score(state, word);
            let oovs = self.is_unknown(word).into();
            total += TextScore { log10_probability: score.into(), tokens: 1, oovs };
        }
        total
    }
}

impl fmt::Debug for LanguageModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LanguageModel")
            .field("counts", &self.ngram_counts())
            .finish_non_exhaustive()
    }
}
