//! Parallel text, from whichever files hold it.

mod memory;
mod sides;

use std::borrow::Cow;
use std::path::PathBuf;

use hiero_corpus::{Columns, Corpus, ParallelCorpus, SentenceReader, Side, read_table};
use hiero_io::{Error, Input, Result};

pub use memory::{BitextNotes, read_translation_memory};

use crate::format::Format;
use crate::language::WantedLanguages;

/// The files that hold a parallel corpus.
#[derive(Clone, Debug)]
pub enum Bitext {
    /// A source file and a target file.
    TwoFiles(PathBuf, PathBuf),
    /// A table with a sentence pair in each row, or a file of TMX, XLIFF or PO.
    OneFile {
        /// The file.
        path: PathBuf,
        /// The columns of a table that hold the two sides. They must be given if it has more than two.
        columns: Option<Columns>,
    },
}

impl Bitext {
    /// Reads the pairs, and applies `tokenize` to each sentence. `languages` choose the sides of a
    /// file that names its own.
    ///
    /// # Errors
    ///
    /// Fails if a file cannot be read or is malformed, or if there is no pair.
    pub fn read(
        &self,
        languages: WantedLanguages,
        tokenize: impl Fn(&str) -> Cow<str> + Sync,
    ) -> Result<(ParallelCorpus, BitextNotes)> {
        let corpus = match self {
            Self::TwoFiles(source, target) => ParallelCorpus::new(
                Corpus::read(source, Side::Source, &tokenize)?,
                Corpus::read(target, Side::Target, &tokenize)?,
            )?,
            Self::OneFile { path, columns } => {
                let mut input = Input::open(path)?;
                let head = input.head()?;
                match (Format::of_bilingual(input.name(), &head), columns) {
                    (Some(format), None) => {
                        return read_translation_memory(input, format, languages, tokenize);
                    }
                    (Some(_), Some(_)) => {
                        let message = "this is no table, and has no --columns; choose its languages with --from and --to";
                        return Err(Error::file(input.name(), message));
                    }
                    (None, _) => {
                        let mut reader = SentenceReader::new(input.into(), Side::Only)?;
                        read_table(&mut reader, columns.as_ref(), tokenize)?
                    }
                }
            }
        };
        Ok((corpus, BitextNotes::default()))
    }

    /// Reads the pairs, both split at spaces and with the spaces and tabs that they are written with.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::read`] does.
    pub fn read_as_written(
        &self,
        languages: WantedLanguages,
    ) -> Result<(WrittenPairs, BitextNotes)> {
        // No line has a NUL that matters, so it escapes white space while each line is one word.
        let (whole, notes) = self.read(languages, |line| {
            let line = line.trim_ascii().replace('\0', " ").replace('\t', "\0t");
            line.replace(|c: char| c.is_ascii_whitespace(), "\0s").into()
        })?;
        let unescaped = |word: String| word.replace("\0s", " ").replace("\0t", "\t");
        let [source, target] = [whole.source(), whole.target()].map(|side| {
            let lines: Vec<_> =
                (0..side.len()).map(|line| unescaped(side.words(line).collect())).collect();
            (Corpus::from_lines(side.name(), &lines).with_outline(side.outline()), lines)
        });
        let ((source, source_lines), (target, target_lines)) = (source, target);
        let pairs = source_lines.into_iter().zip(target_lines).collect();
        Ok((WrittenPairs { source, target, pairs }, notes))
    }
}

/// Parallel text of any length, with its own spacing.
pub struct WrittenPairs {
    /// The source side, split at spaces.
    pub source: Corpus,
    /// The target side, split at spaces.
    pub target: Corpus,
    /// Each pair as it is written.
    pub pairs: Vec<(String, String)>,
}
