//! Sentences with their references, read and checked before any long work.

use std::path::{Path, PathBuf};

use hiero_metrics::{Bleu, BleuReferences, Document};
use hiero_text::{Error, Outline, Result};

/// The lines of a file, and each line's references.
pub(crate) struct Referenced {
    pub name: String,
    pub lines: Vec<String>,
    pub outline: Outline,
    references: Vec<Document>,
}

impl Referenced {
    /// Reads `path` and at least one file of `references`, which must all pair up.
    pub fn read(path: &Path, references: &[PathBuf]) -> Result<Self> {
        let mut files = Document::read_parallel(
            [path].into_iter().chain(references.iter().map(PathBuf::as_path)),
        )?;
        Self::new(files.remove(0), files)
    }

    /// Reads at least one file of `references` alone. The lines are the first's.
    pub fn read_references(references: &[PathBuf]) -> Result<Self> {
        let files = Document::read_parallel(references)?;
        Self::new(files[0].clone(), files)
    }

    fn new(Document { name, lines, outline }: Document, references: Vec<Document>) -> Result<Self> {
        if references.is_empty() {
            return Err(Error::file(name, "there is no file of references for it"));
        }
        Ok(Self { name, lines, outline, references })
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
