//! A model in hiero's own form: an automaton and its words, read in place from a store.

use hiero_io::Result;
use hiero_io::store::{Format, Store};

use crate::automaton::Automaton;
use crate::words::Words;
use crate::{LmWord, MAX_ORDER};

/// The format that an LM is stored in.
pub const FORMAT: Format = Format { kind: "language model", version: 1 };

pub(crate) struct Stored {
    pub store: Store,
    pub words: Words,
    pub automaton: Automaton,
    pub counts: Vec<u64>,
    /// For a model over word classes, what stands for each word in the automaton.
    pub classes: Option<Vec<LmWord>>,
}

impl Stored {
    pub fn new(store: Store) -> Result<Self> {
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

    #[inline]
    pub fn word(&self, word: &str) -> LmWord {
        let word = self.words.find(word);
        self.classes
            .as_ref()
            .map_or(word, |classes| classes.get(word.index()).copied().unwrap_or_default())
    }
}
