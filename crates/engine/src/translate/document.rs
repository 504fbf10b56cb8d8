//! Opens a document for a model: settles the languages between the two, and the caller.

use std::path::Path;

use hiero_formats::{Direction, Document, Format, Language, WantedLanguages};
use hiero_io::{Error, ErrorKind, Result};

use crate::model::handle::Model;
use crate::translate::glossary::Glossary;

/// A document, and the languages in which a model will translate it.
pub struct OpenDocument {
    /// Its lines and its skeleton.
    pub document: Document,
    /// For [`Options::target_language`](crate::Options::target_language).
    pub target_language: Option<String>,
}

impl OpenDocument {
    /// Opens the file at `path`. `asked` has the languages that the caller names, if any.
    pub fn open(
        model: &Model,
        path: &Path,
        format: Option<Format>,
        asked: Direction,
    ) -> Result<Self> {
        own_language(&model.source_languages(), asked.languages.from, "from")?;
        let own_target = model.target_for(asked.languages.to)?;
        let languages = model.direction(WantedLanguages {
            to: asked.languages.to.or(own_target),
            ..asked.languages
        });
        let document = Document::open(path, format, Direction { languages, ..asked })?;
        let target_language = match own_target {
            Some(target) => Some(target),
            None => model.target_for(document.target_language())?,
        };
        Ok(Self { target_language: target_language.map(str::to_owned), document })
    }

    /// `error`, which the engine gave for the line at `index`, with that line's place in the file.
    pub fn locate(&self, index: usize, error: Error) -> Error {
        match error.kind() {
            ErrorKind::InvalidInput => self.document.error(index, error),
            _ => error,
        }
    }
}

impl Model {
    /// The languages that are `asked` for, or else those that the model alone can mean.
    #[doc(hidden)]
    pub fn direction<'a>(&'a self, asked: WantedLanguages<'a>) -> WantedLanguages<'a> {
        let only_target = <[_; 1]>::try_from(self.target_languages()).ok().map(|[it]| it);
        WantedLanguages {
            from: asked.from.or(self.languages().map(|(from, _)| from)),
            to: asked.to.or(only_target),
        }
    }

    /// Reads the glossary at `path` in the [direction](Self::direction) of the model.
    #[doc(hidden)]
    pub fn open_glossary(&self, path: &Path, asked: WantedLanguages) -> Result<Glossary> {
        let WantedLanguages { from, to } = self.direction(asked);
        Glossary::open(path, from, to)
    }

    /// The model's own name for the target language that is `asked` for, or for its only one.
    #[doc(hidden)]
    pub fn target_for(&self, asked: Option<&str>) -> Result<Option<&str>> {
        own_language(&self.target_languages(), asked, "into")
    }
}

/// The one of a model's `own` languages that is `asked` for, or its only one.
fn own_language<'a>(own: &[&'a str], asked: Option<&str>, side: &str) -> Result<Option<&'a str>> {
    let Some(asked) = asked.filter(|_| !own.is_empty()) else {
        return Ok(own.first().copied().filter(|_| own.len() == 1));
    };
    let matches = own
        .iter()
        .filter_map(|&it| Some((Language::new(it).match_for(&Language::new(asked))?, it)));
    let lacks = || {
        Error::Invalid(format!("the model translates {side} {}, and not {asked:?}", own.join(", ")))
    };
    matches.min().map(|(_, language)| Some(language)).ok_or_else(lacks)
}
