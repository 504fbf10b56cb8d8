//! A model's vocabulary.
//!
//! Words are stored escaped, as ARPA text spells them, so that the *markers* `<unk>`, `<s>` and
//! `</s>` never collide with words of the text. For example, a literal `<s>` in the text is stored
//! as `\<s>`.

use bytemuck::{Pod, Zeroable};
use hiero_corpus::{StoredVocabulary, Vocabulary, WordId, escape};
use hiero_io::Result;
use hiero_io::store::Store;

/// A word's id in one language model. The default is the unknown word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct LmWord(pub u32);

/// The markers, which have the ids 0, 1 and 2 in every model.
pub(crate) const MARKERS: [&str; 3] = ["<unk>", "<s>", "</s>"];

impl LmWord {
    pub(crate) const UNKNOWN: Self = Self(0);
    pub(crate) const BEGIN: Self = Self(1);
    pub(crate) const END: Self = Self(2);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Builds a vocabulary that assigns ids to `spellings` in order, skipping repeats.
pub(crate) fn vocabulary_of(spellings: impl IntoIterator<Item = impl AsRef<str>>) -> Vocabulary {
    let mut vocabulary = Vocabulary::default();
    for spelling in spellings {
        vocabulary.intern(spelling.as_ref());
    }
    vocabulary
}

pub(crate) struct LmVocabulary(StoredVocabulary);

impl LmVocabulary {
    pub fn open(store: &Store) -> Result<Self> {
        StoredVocabulary::open(store, "words").map(Self)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns the id of an unescaped word of text, or the unknown word.
    #[inline]
    pub fn find(&self, word: &str) -> LmWord {
        self.0.id(&escape(word)).map_or(LmWord::UNKNOWN, |id| LmWord(id.0))
    }

    /// Returns the escaped form of `word`, which ARPA text uses.
    pub fn spelling(&self, word: LmWord) -> &str {
        self.0.word(WordId(word.0))
    }
}
