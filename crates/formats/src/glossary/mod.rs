//! Reads glossaries: terms and their translations, from a [table] or from [TBX](tbx).
//!
//! Both readers find *concepts*, sets of terms that mean the same. Every source term of a concept
//! pairs with every target term. A term is in NFC, trimmed, and never empty.

mod cells;
mod header;
mod table;
mod tbx;

use std::path::Path;

use hiero_io::{Error, LineReader, Result, normalize_line, strip_compression_extension, words};

use crate::language::WantedLanguages;
use crate::message::excerpt;

/// Anything longer is a paragraph, or several rows that a stray quote has joined.
const MAX_TERM_BYTES: usize = 1000;
/// The most terms on one side of a concept. It keeps the number of pairs linear in the file's size.
const MAX_SYNONYMS: usize = 100;

/// A term and one of its translations. A term with several translations has several entries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlossaryEntry {
    /// The term in the source language.
    pub source: String,
    /// Its translation, or `None` if the term is not to be translated.
    pub translation: Option<String>,
}

/// Reads the entries of the TSV, CSV or TBX file at `path`, in the order of the file. The file may
/// be compressed, and `-` is standard input.
///
/// # Errors
///
/// If the file cannot be read, is malformed or is in another format, or if it names its languages
/// and `languages` does not select two of them.
pub fn read_glossary(path: &Path, languages: WantedLanguages) -> Result<Vec<GlossaryEntry>> {
    let mut reader = LineReader::open(path)?;
    let mut text = String::new();
    while let Some(line) = reader.next_line()? {
        text.extend([line, "\n"]);
    }
    let name = reader.name();
    let extension = Path::new(strip_compression_extension(name)).extension().unwrap_or_default();
    match &*extension.to_string_lossy().to_ascii_lowercase() {
        _ if text.trim().is_empty() => Ok(Vec::new()),
        extension if extension == "tbx" || tbx::is_xml(&text) => tbx::read(name, &text, languages),
        // The lines of these would pass for a list of terms.
        "po" | "pot" => Err(other_format(name, "a gettext PO file")),
        "json" | "jsonl" => Err(other_format(name, "JSON")),
        extension => table::read(name, &text, extension == "csv", languages),
    }
}

fn other_format(name: &str, format: &str) -> Error {
    Error::file(name, format!("this is {format}; a glossary must be TSV, CSV or TBX"))
}

/// `text` as a term: trimmed, and with one space for each run of ASCII white space. A no-break
/// space inside it stays, since French spelling depends on it.
fn clean_term(text: &str) -> Result<String, String> {
    let mut term = String::with_capacity(text.len());
    for word in words(&normalize_line(text.trim())) {
        term.extend([if term.is_empty() { "" } else { " " }, word]);
    }
    if term.len() > MAX_TERM_BYTES {
        return Err(format!(
            "the term that begins {} has {} bytes, and the limit is {MAX_TERM_BYTES}",
            excerpt(&term),
            term.len()
        ));
    }
    Ok(term)
}

/// Adds an entry for each distinct pair of a concept's `sources` and `targets`.
fn push_pairs(
    entries: &mut Vec<GlossaryEntry>,
    sources: &[String],
    targets: &[String],
) -> Result<(), String> {
    fn distinct(terms: &[String]) -> impl Iterator<Item = &String> {
        let is_first = |&(index, term): &(usize, &String)| !terms[..index].contains(term);
        terms.iter().enumerate().filter(is_first).map(|(_, term)| term)
    }

    if sources.len().max(targets.len()) > MAX_SYNONYMS {
        return Err(format!("this entry has more than {MAX_SYNONYMS} terms in one language"));
    }
    for source in distinct(sources) {
        entries.extend(distinct(targets).map(|target| GlossaryEntry {
            source: source.clone(),
            translation: (target != source).then(|| target.clone()),
        }));
    }
    Ok(())
}
