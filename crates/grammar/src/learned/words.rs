//! The words of one language that the stored grammar lacks. Their ids follow its own.

use std::sync::Arc;

use hiero_corpus::{StoredVocabulary, WordId};
use hiero_io::SnapshotMap;

#[derive(Clone, Default)]
pub(super) struct AddedWords {
    ids: SnapshotMap<Arc<str>, WordId>,
    words: SnapshotMap<WordId, Arc<str>>,
    count: u32,
}

impl AddedWords {
    pub fn id(&self, word: &str) -> Option<WordId> {
        self.ids.get(word).copied()
    }

    pub fn word(&self, id: WordId) -> Option<&str> {
        self.words.get(&id).map(|word| &**word)
    }

    /// The id of `word` in the `stored` vocabulary, or else here, where it is added if it is new.
    pub fn intern(&mut self, stored: &StoredVocabulary, word: &str) -> WordId {
        stored.id(word).or_else(|| self.id(word)).unwrap_or_else(|| {
            let (id, word) = (WordId(stored.len() as u32 + self.count), Arc::<str>::from(word));
            self.count += 1;
            self.ids.insert(Arc::clone(&word), id);
            self.words.insert(id, word);
            id
        })
    }
}
