//! Reads the file formats of translators' tools.
//!
//! [`read_glossary`] reads a glossary, or term base, from TSV, CSV or TBX. This crate is internal:
//! programs should depend on `hiero`.

mod glossary;

pub use glossary::{GlossaryEntry, GlossaryLanguages, read_glossary};
