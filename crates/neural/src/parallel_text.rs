//! Reads text that is parallel in two or more languages, and encodes it as subwords.

use std::path::PathBuf;

use hiero_io::{Error, Result};
use hiero_metrics::Document;
use hiero_tokenize::{Line, Reader};
use itertools::Itertools;

use crate::model::Model;
use crate::vocabulary::{Language, SubwordId};

/// A file and its language, which the command line gives as `de:FILE`.
#[derive(Clone, Debug)]
pub struct LanguageFile {
    /// The name of the language.
    pub language: String,
    /// The file.
    pub path: PathBuf,
}

/// One side of a parallel text, both as written and as subwords.
pub struct EncodedText {
    /// Its language.
    pub language: Language,
    /// The lines as written.
    pub lines: Vec<String>,
    /// The lines, ready to be translated.
    pub sources: Vec<Line>,
    /// The subwords of each line.
    pub ids: Vec<Vec<SubwordId>>,
}

/// Reads files that are parallel line by line. Each must be in a different language.
pub fn read_parallel(files: &[LanguageFile]) -> Result<Vec<Document>> {
    if let Some(language) = files.iter().map(|file| &file.language).duplicates().next() {
        return Err(Error::Invalid(format!("two sides of one parallel text are in {language}")));
    }
    // If a file holds several languages, as a WMT XML set does, this selects the one to read.
    let side = |file: &LanguageFile| hiero_corpus::Side::Language(file.language.clone());
    Document::read_parallel(files.iter().map(|file| (file.path.as_path(), side(file))))
}

impl EncodedText {
    /// Tokenizes and encodes `texts`, which [`read_parallel`] returned for `files`.
    pub fn encode_all(
        model: &Model,
        files: &[LanguageFile],
        texts: Vec<Document>,
    ) -> Result<Vec<Self>> {
        let side = |(file, Document { name, lines, outline, .. }): (&LanguageFile, Document)| {
            let language = model.manifest.language(&file.language)?;
            let conventions = model.manifest.conventions(language);
            let reader = Reader::new(model.manifest.text, &conventions);
            let subwords = |(at, line): (usize, &String)| {
                model
                    .encode_line(&reader.tokens(line))
                    .map_err(|message| Error::line(&name, outline.line(at), message))
            };
            let ids = lines.iter().enumerate().map(subwords).collect::<Result<_>>()?;
            Ok(Self {
                language,
                sources: lines.iter().map(|line| reader.read(line)).collect(),
                lines,
                ids,
            })
        };
        files.iter().zip(texts).map(side).collect()
    }
}
