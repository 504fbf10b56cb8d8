//! How each toolkit spells the words that it would take for syntax.
//!
//! Moses and Joshua have escapes of their own, and a word of a grammar matches their input only
//! if it is spelled with those. cdec has none, so its words get hiero's backslash.
//!
//! An escape can also be a word in its own right: a corpus that was prepared for Moses has
//! `&#124;` as a word, and import must leave it so. Export therefore marks each word that it has
//! escaped with a sparse feature, such as `EscapedTarget0` for a rule's first target word. The
//! mark has no weight, and tells import which escapes to undo.

use std::borrow::Cow;
use std::iter::successors;

use hiero_corpus::{StoredVocabulary, WordId, escape};

use super::Toolkit;

/// The marks of the two sides. The word's position in its side follows.
pub(super) const SOURCE_MARK: &str = "EscapedSource";
pub(super) const TARGET_MARK: &str = "EscapedTarget";

/// Those of Moses' `escape-special-chars.perl`. The ampersand is escaped first and restored last.
const MOSES_ESCAPES: [(&str, &str); 8] = [
    ("&", "&amp;"),
    ("|", "&#124;"),
    ("<", "&lt;"),
    (">", "&gt;"),
    ("'", "&apos;"),
    ("\"", "&quot;"),
    ("[", "&#91;"),
    ("]", "&#93;"),
];
/// What Joshua does to each word of its input, and undoes in its output.
const JOSHUA_ESCAPES: [(&str, &str); 3] = [("[", "-lsb-"), ("]", "-rsb-"), ("|", "-pipe-")];

/// Spells the words of one language for a toolkit.
pub struct Speller<'a> {
    toolkit: Toolkit,
    vocabulary: &'a StoredVocabulary,
    /// Whether the corpus was escaped for Moses, so that its entities are escapes and not text.
    is_escaped_corpus: bool,
}

impl<'a> Speller<'a> {
    /// For the language that has this `vocabulary`.
    pub fn new(toolkit: Toolkit, vocabulary: &'a StoredVocabulary) -> Self {
        // An escaped corpus may have a few stray bare characters, so the majority decides.
        let vote = |word: &str| match is_escaped_for_moses(word) {
            true => isize::from(word.contains('&')),
            false => -1,
        };
        let words = (0..vocabulary.len() as u32).map(|id| vocabulary.word(WordId(id)));
        Self { toolkit, vocabulary, is_escaped_corpus: words.map(vote).sum::<isize>() > 0 }
    }

    /// How the toolkit's grammar and LM spell `word`.
    pub fn spelling<'w>(&self, word: &'w str) -> Cow<'w, str> {
        self.escaped(word).map_or_else(|| escape(word), Cow::from)
    }

    /// `word` with the toolkit's own escapes, if it needs any.
    pub(super) fn escaped(&self, word: &str) -> Option<String> {
        let escaped = self.toolkit.with_escapes(word);
        let is_needed = escaped != word
            && match self.toolkit {
                Toolkit::Cdec => false,
                Toolkit::Moses => {
                    !(self.is_escaped_corpus && keeps_its_entities(word, self.vocabulary))
                }
                // Joshua cannot escape an escape, so `-lsb-[` would come back as `[[`.
                Toolkit::Joshua => self.toolkit.without_escapes(&escaped) == word,
            };
        is_needed.then(|| escaped.into_owned())
    }
}

impl Toolkit {
    fn escapes(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Cdec => &[],
            Self::Joshua => &JOSHUA_ESCAPES,
            Self::Moses => &MOSES_ESCAPES,
        }
    }

    fn with_escapes(self, word: &str) -> Cow<'_, str> {
        let escapes = self.escapes().iter();
        escapes.fold(word.into(), |word, (plain, escaped)| replace(word, plain, escaped))
    }

    pub(super) fn without_escapes(self, word: &str) -> Cow<'_, str> {
        let escapes = self.escapes().iter().rev();
        escapes.fold(word.into(), |word, (plain, escaped)| replace(word, escaped, plain))
    }
}

fn replace<'a>(word: Cow<'a, str>, from: &str, to: &str) -> Cow<'a, str> {
    if word.contains(from) { word.replace(from, to).into() } else { word }
}

/// Whether `word` has none of Moses' special characters, but in escapes.
fn is_escaped_for_moses(word: &str) -> bool {
    Toolkit::Moses.with_escapes(&Toolkit::Moses.without_escapes(word)) == word
}

/// Whether `word` is already escaped for Moses, and no other word needs its spelling.
///
/// `&amp;` stays `&amp;`. But if `&` is a word too, that one becomes `&amp;`, and this one
/// `&amp;amp;`, as both would in Moses' input.
fn keeps_its_entities(word: &str, vocabulary: &StoredVocabulary) -> bool {
    let plainer_word = |word: &String| {
        let plain = Toolkit::Moses.without_escapes(word);
        (plain != *word && vocabulary.id(&plain).is_some()).then(|| plain.into_owned())
    };
    successors(Some(word.to_owned()), plainer_word).all(|word| is_escaped_for_moses(&word))
}
