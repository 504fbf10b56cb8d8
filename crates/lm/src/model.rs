//! The language model as its users see it: how one is opened, written and asked.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use hiero_text::scratch::Scratch;
use hiero_text::store::{self, Format, Store};
use hiero_text::{Error, Input, LineReader, Result};

use crate::automaton::{Automaton, Lookup};
use crate::compile::Compiled;
use crate::ngram::grouped;
use crate::pieces::Pieces;
use crate::words::Words;
use crate::{LmState, LmWord, MAX_ORDER, TextScore, arpa};

/// The format that an LM is stored in.
pub const FORMAT: Format = Format { kind: "language model", version: 1 };
const KENLM_MAGIC: &[u8] = b"mmap lm http://kheafield.com/code";

/// An immutable back-off n-gram model. Scores are log10.
///
/// States and words mean something only to the model that gave them. Any others get a meaningless
/// score, but never a panic.
pub struct LanguageModel {
    store: Store,
    words: Words,
    automaton: Automaton,
    counts: Vec<u64>,
    /// For a model over word classes, what stands for each word in the automaton.
    classes: Option<Vec<LmWord>>,
}

impl LanguageModel {
    /// Opens a binary or an ARPA file, whichever it holds. It may be gzipped, and `-` is standard
    /// input. A plain binary file is mapped.
    pub fn open(path: &Path) -> Result<Self> {
        let mut input = Input::open(path)?;
        if input.starts_with(store::MAGIC)? {
            Self::from_store(Store::from_input(input, FORMAT)?)
        } else if input.starts_with(KENLM_MAGIC)? {
            let message = "this is a KenLM binary; give the ARPA file that it was built from";
            Err(Error::file(input.name(), message))
        } else {
            Self::from_arpa(input.into())
        }
    }

    /// Reads ARPA text. The lower-order n-grams that a pruned file lacks are filled in, which
    /// changes no score.
    pub fn from_arpa(reader: LineReader) -> Result<Self> {
        let (scratch, (words, lists)) = (Scratch::default(), arpa::read(reader)?);
        let pieces = Pieces::new(&scratch, lists.iter().map(Vec::len).max().unwrap_or(0));
        let compiled = Compiled::new(words, None, grouped(lists, &scratch)?, &pieces)?;
        Self::from_store(Store::made(FORMAT, &scratch, |out| compiled.write(out))?)
    }

    pub(crate) fn from_store(store: Store) -> Result<Self> {
        let counts: Vec<u64> = store.record("counts")?;
        let (words, automaton) = (Words::open(&store)?, Automaton::open(&store)?);
        let classes = store
            .has_section("classes")
            .then(|| store.section::<LmWord>("classes"))
            .transpose()?
            .map(|classes| classes.to_vec());
        if !(1..=MAX_ORDER).contains(&counts.len())
            || automaton.unigrams.len() != counts[0] as usize
            || words.len() != classes.as_ref().map_or(counts[0] as usize, Vec::len)
        {
            return Err(store.damaged("its counts do not match its tables"));
        }
        Ok(Self { store, words, automaton, counts, classes })
    }

    /// Writes the model in the form that opens without parsing.
    pub fn write_binary(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.store.bytes())
    }

    /// Writes the model as ARPA text, from which exactly the same scores are read back.
    pub fn write_arpa(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.is_over_classes() {
            return Err(io::Error::other("ARPA text cannot hold a model over word classes"));
        }
        arpa::write(&self.words, &self.automaton, &self.counts, out)
    }

    /// Whether it scores words by their classes.
    pub fn is_over_classes(&self) -> bool {
        self.classes.is_some()
    }

    /// The length of the longest n-grams.
    pub fn order(&self) -> usize {
        self.counts.len()
    }

    /// How many n-grams each order has, from 1 up, with the markers and any that were filled in.
    pub fn ngram_counts(&self) -> &[u64] {
        &self.counts
    }

    /// The number of a word of text, or the unknown word. `<s>` and its like are ordinary words.
    #[inline]
    pub fn word(&self, word: &str) -> LmWord {
        let word = self.words.find(word);
        self.classes
            .as_ref()
            .map_or(word, |classes| classes.get(word.index()).copied().unwrap_or_default())
    }

    /// Whether `word` is the one that stands for all words that the model lacks.
    #[inline]
    pub fn is_unknown(&self, word: LmWord) -> bool {
        word == LmWord::UNKNOWN
    }

    /// The state at the start of a sentence.
    #[inline]
    pub fn begin(&self) -> LmState {
        self.automaton.unigram(LmWord::BEGIN).next
    }

    /// The word to score after the last one of a sentence.
    #[inline]
    pub fn end_of_sentence(&self) -> LmWord {
        LmWord::END
    }

    /// The log10 probability of `word` in `state`, and the state after it.
    #[inline]
    pub fn score(&self, state: LmState, word: LmWord) -> (f32, LmState) {
        self.automaton.score(state, word)
    }

    /// Begins what [`Self::score`] does, for callers that do other work while memory answers.
    #[inline(always)]
    pub fn look_up(&self, state: LmState, word: LmWord) -> Lookup {
        let lookup = Lookup::new(state, word);
        self.automaton.prefetch(&lookup);
        lookup
    }

    /// Goes on by one cache line, and gives the result or asks for the next line.
    #[inline(always)]
    pub fn advance(&self, lookup: &mut Lookup) -> Option<(f32, LmState)> {
        let found = self.automaton.visit(lookup);
        if found.is_none() {
            self.automaton.prefetch(lookup);
        }
        found
    }

    /// Scores a whole sentence, with its end.
    pub fn score_sentence<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> TextScore {
        let (mut total, mut state) = (TextScore::default(), self.begin());
        for word in words.into_iter().map(|word| self.word(word)).chain([LmWord::END]) {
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
        f.debug_struct("LanguageModel").field("counts", &self.counts).finish_non_exhaustive()
    }
}
