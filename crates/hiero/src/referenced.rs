//! Sentences with their references, read and checked before any long work.

use std::path::{Path, PathBuf};

use hiero_metrics::{Bleu, BleuReferences, Document};
use hiero_text::{Error, Outline, Result, Side};
use itertools::chain;

/// The lines of a file, and each line's references.
pub(crate) struct Referenced {
    pub name: String,
    pub lines: Vec<String>,
    pub outline: Outline,
    references: Vec<Document>,
}

impl Referenced {
    /// Reads the source at `path` and at least one file of `references`, and pairs them up.
    pub fn read(path: &Path, references: &[PathBuf]) -> Result<Self> {
        let mut source = Document::read(path, Side::Source)?;
        let mut references = Document::read_references(references)?;
        Document::pair_up(chain([&mut source], &mut references))?;
        if references.is_empty() {
            return Err(Error::file(source.name, "there is no file of references for it"));
        }
        let Document { name, lines, outline, .. } = source;
        Ok(Self { name, lines, outline, references })
    }

    /// How many references each line has. One file may hold several.
    pub fn reference_count(&self) -> usize {
        self.references.len()
    }

    /// The references of the line at `index`.
    pub fn references(&self, index: usize) -> impl Iterator<Item = &str> {
        self.references.iter().map(move |file| file.lines[index].as_str())
    }

    /// The same, prepared for `bleu`.
    pub fn bleu_references(&self, bleu: &Bleu, index: usize) -> BleuReferences {
        bleu.references(self.references(index))
    }
}
