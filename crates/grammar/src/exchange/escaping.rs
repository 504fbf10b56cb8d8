//! Escapes the words that a toolkit would read as syntax, such as `|||` or `[X]`.
//!
//! Moses and Joshua have escape sequences of their own, and a word of a grammar matches their input
//! only if it uses the same ones. cdec has none, so it gets hiero's own escape: [`escape`] puts a
//! backslash before a reserved word, as in `\|||`, `\[X]` or `\<s>`.
//!
//! An escape sequence can also be a word in its own right: a corpus that was prepared for Moses has
//! the word `&#124;`, which import must not turn into `|`. Export therefore marks each word that it
//! has escaped with a sparse feature, such as `EscapedTarget0` for a rule's first target word. The
//! mark has no weight, and import unescapes only the marked words.

use std::borrow::Cow;
use std::iter::successors;

use hiero_corpus::{StoredVocabulary, WordId, escape};
use hiero_tokenize::MOSES_ENTITIES;

use super::toolkit::Toolkit;

/// The name of a mark is one of these prefixes, followed by the word's position in its side.
pub(super) const SOURCE_MARK_PREFIX: &str = "EscapedSource";
pub(super) const TARGET_MARK_PREFIX: &str = "EscapedTarget";

/// The escape sequences that Joshua applies to its input and undoes in its output. As in
/// [`MOSES_ENTITIES`], each is followed by the character that it stands for.
const JOSHUA_ESCAPES: [(&str, &str); 3] = [("-lsb-", "["), ("-rsb-", "]"), ("-pipe-", "|")];

/// Escapes the words of one vocabulary for one toolkit.
pub struct Escaper<'a> {
    toolkit: Toolkit,
    vocabulary: &'a StoredVocabulary,
    /// Whether the corpus was already escaped for Moses, so that its entities are not literal text.
    is_escaped_corpus: bool,
}

impl<'a> Escaper<'a> {
    /// Reads the whole `vocabulary`, to find out whether its corpus was already escaped for Moses.
    pub fn new(toolkit: Toolkit, vocabulary: &'a StoredVocabulary) -> Self {
        // An escaped corpus may have a few stray special characters, so the majority decides: a
        // word with entities, such as `&amp;`, votes for "escaped", and a word with an unescaped
        // special character votes against.
        let vote = |word: &str| match is_escaped_for_moses(word) {
            true => isize::from(word.contains('&')),
            false => -1,
        };
        let words = (0..vocabulary.len() as u32).map(|id| vocabulary.word(WordId(id)));
        Self { toolkit, vocabulary, is_escaped_corpus: words.map(vote).sum::<isize>() > 0 }
    }

    /// The form of `word` in the exported grammar and LM. It has the toolkit's escapes if it needs
    /// them, and otherwise a leading backslash if it is a reserved word.
    pub fn spelling<'w>(&self, word: &'w str) -> Cow<'w, str> {
        self.with_toolkit_escapes(word).map_or_else(|| escape(word), Cow::from)
    }

    /// Applies the toolkit's own escapes to `word`. Returns `None` if the word is to stay as it is.
    pub(super) fn with_toolkit_escapes(&self, word: &str) -> Option<String> {
        let escaped = self.toolkit.escape(word);
        let is_needed = escaped != word
            && match self.toolkit {
                Toolkit::Cdec => false,
                Toolkit::Moses => {
                    !(self.is_escaped_corpus && can_keep_entities(word, self.vocabulary))
                }
                // Joshua cannot escape an escape sequence, so `-lsb-[` would be read back as `[[`.
                Toolkit::Joshua => self.toolkit.unescape(&escaped) == word,
            };
        is_needed.then(|| escaped.into_owned())
    }
}

impl Toolkit {
    /// Each escape sequence with its character. Escaping applies them in this order, and unescaping
    /// in the reverse order. Moses' `&amp;` must be first, or `|` would become `&amp;#124;`.
    fn escapes(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Cdec => &[],
            Self::Joshua => &JOSHUA_ESCAPES,
            Self::Moses => &MOSES_ENTITIES,
        }
    }

    fn escape(self, word: &str) -> Cow<'_, str> {
        let escapes = self.escapes().iter();
        escapes.fold(word.into(), |word, (sequence, character)| replace(word, character, sequence))
    }

    pub(super) fn unescape(self, word: &str) -> Cow<'_, str> {
        let escapes = self.escapes().iter().rev();
        escapes.fold(word.into(), |word, (sequence, character)| replace(word, sequence, character))
    }
}

/// Like [`str::replace`], but does not allocate if there is nothing to replace.
fn replace<'a>(word: Cow<'a, str>, from: &str, to: &str) -> Cow<'a, str> {
    if word.contains(from) { word.replace(from, to).into() } else { word }
}

/// Whether Moses' special characters occur in `word` only within entities.
fn is_escaped_for_moses(word: &str) -> bool {
    Toolkit::Moses.escape(&Toolkit::Moses.unescape(word)) == word
}

/// Whether `word` is already escaped for Moses, and no other word would be escaped to the same
/// form.
///
/// The word `&amp;` normally stays `&amp;`. But if the vocabulary also has `&`, then `&` becomes
/// `&amp;`, and `&amp;` must become `&amp;amp;`, as both would in Moses' input.
fn can_keep_entities(word: &str, vocabulary: &StoredVocabulary) -> bool {
    let unescaped_word = |word: &String| {
        let unescaped = Toolkit::Moses.unescape(word);
        (unescaped != *word && vocabulary.id(&unescaped).is_some()).then(|| unescaped.into_owned())
    };
    successors(Some(word.to_owned()), unescaped_word).all(|word| is_escaped_for_moses(&word))
}
