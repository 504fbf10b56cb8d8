//! Sentences with their references, read and checked before any long work.

use std::path::{Path, PathBuf};

use hiero_metrics::{Bleu, BleuReferences};
use hiero_text::{Error, LineReader, Outline, Result};

/// The lines of a file, and each line's references.
pub(crate) struct Referenced {
    pub name: String,
    pub lines: Vec<String>,
    pub outline: Outline,
    references: Vec<Vec<String>>,
}

impl Referenced {
    /// Reads `path` and at least one file of `references`, which must all pair up.
    pub fn read(path: &Path, references: &[PathBuf]) -> Result<Self> {
        let mut reader = LineReader::open(path)?;
        let lines = reader.read_all()?;
        Self::new(&reader, lines, Vec::new(), references)
    }

    /// Reads at least one file of `references` alone. The lines are the first's.
    pub fn read_references(references: &[PathBuf]) -> Result<Self> {
        let mut reader = LineReader::open(&references[0])?;
        let lines = reader.read_all()?;
        Self::new(&reader, lines.clone(), vec![lines], &references[1..])
    }

    fn new(
        reader: &LineReader,
        lines: Vec<String>,
        mut references: Vec<Vec<String>>,
        more: &[PathBuf],
    ) -> Result<Self> {
        let mut earlier: Vec<LineReader> = Vec::new();
        for path in more {
            let mut reference = LineReader::open(path)?;
            let sentences = reference.read_all()?;
            for other in [reader].into_iter().chain(&earlier) {
                other.check_pairing(&reference)?;
            }
            references.push(sentences);
            earlier.push(reference);
        }
        if lines.is_empty() || references.is_empty() {
            let lack = if lines.is_empty() {
                "the file is empty"
            } else {
                "there is no file of references for it"
            };
            return Err(Error::file(reader.name(), lack));
        }
        Ok(Self {
            name: reader.name().to_owned(),
            lines,
            outline: reader.outline().clone(),
            references,
        })
    }

    /// The references of the line at `index`.
    pub fn references(&self, index: usize) -> impl Iterator<Item = &str> {
        self.references.iter().map(move |file| file[index].as_str())
    }

    /// The same, prepared for `bleu`.
    pub fn bleu_references(&self, bleu: &Bleu, index: usize) -> BleuReferences {
        bleu.references(self.references(index))
    }
}
