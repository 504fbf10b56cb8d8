//! The file formats of translators' tools. This crate is internal: programs should depend on `hiero`.
//!
//! | item | reads |
//! |---|---|
//! | [`Bitext`] | sentence pairs, from two files, a table, TMX, XLIFF or PO |
//! | [`Document`] | XLIFF, PO, SRT, HTML or plain text: segments out, translations in |
//! | [`read_glossary`] | terms, from TSV, CSV or TBX |
//!
//! The words are those of localization tools. A *segment* is a piece of text that is translated as
//! one. An *inline code* is markup within a segment. The *skeleton* is all else in the file, and to
//! *merge* is to put the translations into it.

/// A `&Regex` that is compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("it is valid"));
        &*REGEX
    }};
}

mod accelerator;
mod bitext;
mod cells;
mod code_blocks;
mod declaration;
mod document;
mod encoding;
mod format;
mod glossary;
mod html;
mod inline;
mod language;
mod markup;
mod message;
mod message_lists;
mod plain_text;
mod po;
mod skeleton;
mod srt;
mod tmx;
mod unit;
mod wrapping;
mod xliff;
mod xml;

pub use bitext::{Bitext, BitextNotes, WrittenPairs, read_translation_memory};
pub use cells::{Cells, line_pairs};
pub use document::Document;
pub use format::Format;
pub use glossary::{GlossaryEntry, read_glossary};
pub use language::{
    Language, LanguageMatch, WantedLanguages, is_missing_language, is_same_language,
};
pub use skeleton::Direction;
