//! A model in hiero's binary form: a back-off automaton and its vocabulary, read in place from a
//! *store*, the container of hiero's binary formats.

use hiero_io::Result;
use hiero_io::store::{Format, Store};

use crate::automaton::Automaton;
use crate::vocabulary::LmVocabulary;
use crate::{LmWord, MAX_ORDER};

/// The format that an LM is stored in. Version 1 is never quantized.
pub const FORMAT: Format = Format { kind: "language model", version: 2 };

/// An opened model. Its vocabulary and unigram table are checked to have matching sizes.
pub(crate) struct StoredModel {
    pub store: Store,
    pub words: LmVocabulary,
    pub automaton: Automaton,
    /// The number of n-grams of each order.
    pub counts: Vec<u64>,
    /// In a model over word classes, this maps each word to the id of its class in the automaton.
    pub classes: Option<Vec<LmWord>>,
}

impl StoredModel {
    pub fn new(store: Store) -> Result<Self> {
        let counts: Vec<u64> = store.record("counts")?;
        let (words, automaton) = (LmVocabulary::open(&store)?, Automaton::open(&store)?);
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

    /// Returns the automaton's id for a word of text.
    #[inline]
    pub fn word(&self, word: &str) -> LmWord {
        let word = self.words.find(word);
        self.classes
            .as_ref()
            .map_or(word, |classes| classes.get(word.index()).copied().unwrap_or_default())
    }
}
