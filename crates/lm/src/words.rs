//! A model's vocabulary. Words are kept as ARPA text spells them, that is, escaped, so the three
//! markers never collide with a user's literal `<s>`, `</s>` or `<unk>`.

use bytemuck::{Pod, Zeroable};
use hiero_corpus::{StoredVocabulary, Vocabulary, WordId, escape};
use hiero_io::Result;
use hiero_io::store::Store;

/// A word's number in one language model. The default is the unknown word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct LmWord(pub u32);

/// The spellings of the first words of every model.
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

/// A vocabulary that numbers `spellings` in order.
pub(crate) fn numbered(spellings: impl IntoIterator<Item = impl AsRef<str>>) -> Vocabulary {
    let mut vocabulary = Vocabulary::default();
    for spelling in spellings {
        vocabulary.intern(spelling.as_ref());
    }
    vocabulary
}

pub(crate) struct Words(StoredVocabulary);

impl Words {
    pub fn open(store: &Store) -> Result<Self> {
        StoredVocabulary::open(store, "words").map(Self)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The number of a word of the user's text.
    #[inline]
    pub fn find(&self, word: &str) -> LmWord {
        self.0.id(&escape(word)).map_or(LmWord::UNKNOWN, |id| LmWord(id.0))
    }

    /// How ARPA text spells `word`.
    pub fn spelling(&self, word: LmWord) -> &str {
        self.0.word(WordId(word.0))
    }
}
