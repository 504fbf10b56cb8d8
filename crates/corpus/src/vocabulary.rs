//! Words and their ids: a growing table for training, and a memory-mapped one for stored models.
//! The latter is kept in a [`Store`], hiero's binary file of named sections.

use std::io::{self, Write};

use bytemuck::{Pod, Zeroable};
use hiero_io::Result;
use hiero_io::scratch::Scratch;
use hiero_io::store::{Format, Section, Store, StoreWriter};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A word's number in one vocabulary. Ids are dense and start at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct WordId(pub u32);

impl WordId {
    /// The id as an index into a table.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Numbers words in the order in which they are first seen.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary(IndexSet<Box<str>, FxBuildHasher>);

impl Vocabulary {
    /// The id of `word`, which is added if it is new.
    pub fn intern(&mut self, word: &str) -> WordId {
        self.id(word).unwrap_or_else(|| {
            let (index, _) = self.0.insert_full(word.into());
            WordId(index as u32)
        })
    }

    /// The id of `word`, if it is known.
    pub fn id(&self, word: &str) -> Option<WordId> {
        self.0.get_index_of(word).map(|index| WordId(index as u32))
    }

    /// The word that has `id`, which must come from this vocabulary.
    pub fn word(&self, id: WordId) -> &str {
        &self.0[id.index()]
    }

    /// The words in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(|word| &**word)
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no words.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An estimate of the memory used. Each word costs its text, and 64 bytes for its entry, its
    /// slot in the hash table and its allocation.
    pub fn bytes_in_memory(&self) -> usize {
        self.iter().map(|word| 64 + word.len()).sum()
    }

    /// Converts a copy to a [`StoredVocabulary`] that is held in memory.
    pub fn to_stored(&self) -> Result<StoredVocabulary> {
        const FORMAT: Format = Format { kind: "vocabulary", version: 1 };
        let store = Store::build(FORMAT, &Scratch::default(), |out| {
            let mut store = StoreWriter::new(out, FORMAT)?;
            self.write(&mut store, "words").and_then(|()| store.finish())
        })?;
        StoredVocabulary::open(&store, "words")
    }

    /// Adds this vocabulary to a store, for [`StoredVocabulary::open`] under the same `name`.
    pub fn write(&self, store: &mut StoreWriter<impl Write>, name: &str) -> io::Result<()> {
        let mut sorted: Vec<(&str, u64)> = self.iter().zip(0..).collect();
        sorted.sort_unstable();
        let index = fst::Map::from_iter(sorted).map_err(io::Error::other)?;
        let (mut text, mut bounds) = (String::new(), vec![0u64]);
        for word in self.iter() {
            text.push_str(word);
            bounds.push(text.len() as u64);
        }
        write_sections(store, name, index.as_fst().as_bytes(), text.as_bytes(), &bounds)
    }
}

fn write_sections(
    store: &mut StoreWriter<impl Write>,
    name: &str,
    index: &[u8],
    text: &[u8],
    bounds: &[u64],
) -> io::Result<()> {
    store.section(&format!("{name}.index"), index)?;
    store.section(&format!("{name}.text"), text)?;
    store.section(&format!("{name}.bounds"), bounds)
}

/// A vocabulary that is read in place from a store.
#[derive(Clone)]
pub struct StoredVocabulary {
    /// Maps each word to its id.
    index: fst::Map<Section<u8>>,
    /// All words, concatenated in the order of their ids.
    text: Section<u8>,
    /// Word N is `text[bounds[N]..bounds[N + 1]]`.
    bounds: Section<u64>,
}

impl StoredVocabulary {
    /// Opens the vocabulary that was written to `store` under `name`.
    pub fn open(store: &Store, name: &str) -> Result<Self> {
        let index = store.section(&format!("{name}.index"))?;
        Ok(Self {
            index: fst::Map::new(index).map_err(|cause| store.damaged(cause))?,
            text: store.section(&format!("{name}.text"))?,
            bounds: store.section(&format!("{name}.bounds"))?,
        })
    }

    /// Adds a copy to another store.
    pub fn write(&self, store: &mut StoreWriter<impl Write>, name: &str) -> io::Result<()> {
        write_sections(store, name, self.index.as_fst().as_bytes(), &self.text, &self.bounds)
    }

    /// The id of `word`, if it is known.
    pub fn id(&self, word: &str) -> Option<WordId> {
        self.index.get(word).map(|id| WordId(id as u32))
    }

    /// The word that has `id`, or an empty string if none has.
    pub fn word(&self, id: WordId) -> &str {
        let bounds = self.bounds.get(id.index()..id.index() + 2);
        let bytes = bounds.and_then(|bounds| self.text.get(bounds[0] as usize..bounds[1] as usize));
        bytes.and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or_default()
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// Whether there are no words.
    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }
}
