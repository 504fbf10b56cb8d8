//! The files and settings of a training run. `pipeline` carries it out.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use hiero_corpus::Columns;
use hiero_formats::{Bitext, WantedLanguages};
use hiero_io::{Error, Result};

use crate::train::settings::TrainSettings;

/// The files and settings from which a statistical model is trained. Create one, set the fields
/// that should differ from the defaults, and call [`Self::run`]. The work runs on rayon's current
/// thread pool.
///
/// It dereferences to its [`TrainSettings`], so those are set like its own fields:
/// `training.lowercase = true`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Training {
    text: Bitext,
    /// The dev set, or `None` to hold one out of the training text.
    pub(crate) dev: Option<DevPaths>,
    /// For [`Self::from_bitext`], the columns that hold the source and the target, as in
    /// `"2,3".parse()`. They are numbers from 1, or names in the file's header.
    pub columns: Option<Columns>,
    /// Files of more text in the target language. They are used for an additional language model.
    pub monolingual: Vec<PathBuf>,
    /// Files of word alignments of the training text, to use in place of the built-in aligner's.
    pub alignments: Vec<PathBuf>,
    /// The file of a language model, to use in place of the one that is estimated from the target
    /// text.
    pub language_model: Option<PathBuf>,
    /// The directory of a trained Transformer, which makes the model a *hybrid*: one that chooses
    /// among the decoder's and the Transformer's translations. A hybrid needs a dev set and a
    /// reranker, and `source_language` and `target_language` must be two of the Transformer's
    /// languages.
    pub transformer: Option<PathBuf>,
    /// All other settings.
    pub settings: TrainSettings,
}

impl Deref for Training {
    type Target = TrainSettings;

    fn deref(&self) -> &TrainSettings {
        &self.settings
    }
}

impl DerefMut for Training {
    fn deref_mut(&mut self) -> &mut TrainSettings {
        &mut self.settings
    }
}

/// The files of a dev set.
#[derive(Clone, Debug)]
pub struct DevPaths {
    /// The source text.
    pub source: PathBuf,
    /// The reference translations. Each file has one for every source line.
    pub references: Vec<PathBuf>,
}

impl DevPaths {
    fn new(
        source: impl Into<PathBuf>,
        references: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        Self { source: source.into(), references: references.into_iter().map(Into::into).collect() }
    }
}

impl Training {
    /// Sets up training on raw text, with the default settings.
    ///
    /// Each file has one sentence on each line, and line n of `target` translates line n of
    /// `source`. The weights are tuned on the dev set: `dev_source`, with one or more files of
    /// reference translations.
    pub fn new(
        source: impl Into<PathBuf>,
        target: impl Into<PathBuf>,
        dev_source: impl Into<PathBuf>,
        dev_references: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        let dev = DevPaths::new(dev_source, dev_references);
        Self::from_text(Bitext::TwoFiles(source.into(), target.into()), Some(dev))
    }

    /// Like [`Self::new`], but a dev set is held out of the training text. Those pairs are held out
    /// only for tuning, and the final model is trained on them too.
    pub fn without_dev(source: impl Into<PathBuf>, target: impl Into<PathBuf>) -> Self {
        Self::from_text(Bitext::TwoFiles(source.into(), target.into()), None)
    }

    /// Like [`Self::new`], but the training text is one file: TMX, XLIFF, PO, CSV, or lines with
    /// `|||` or a tab between the source and the target. If the file names its languages,
    /// `source_language` and `target_language` choose among them, and the model records them.
    pub fn from_bitext(
        bitext: impl Into<PathBuf>,
        dev_source: impl Into<PathBuf>,
        dev_references: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        let dev = DevPaths::new(dev_source, dev_references);
        Self::from_text(Bitext::OneFile { path: bitext.into(), columns: None }, Some(dev))
    }

    /// Like [`Self::from_bitext`], but a dev set is held out as in [`Self::without_dev`].
    pub fn from_bitext_without_dev(bitext: impl Into<PathBuf>) -> Self {
        Self::from_text(Bitext::OneFile { path: bitext.into(), columns: None }, None)
    }

    #[doc(hidden)]
    pub fn from_text(text: Bitext, dev: Option<DevPaths>) -> Self {
        Self {
            text,
            dev,
            columns: None,
            monolingual: Vec::new(),
            alignments: Vec::new(),
            language_model: None,
            transformer: None,
            settings: TrainSettings::default(),
        }
    }

    pub(crate) fn bitext(&self) -> Bitext {
        match self.text.clone() {
            Bitext::OneFile { path, columns } => {
                Bitext::OneFile { path, columns: self.columns.clone().or(columns) }
            }
            two_files => two_files,
        }
    }

    pub(crate) fn wanted_languages(&self) -> WantedLanguages<'_> {
        WantedLanguages {
            from: self.source_language.as_deref(),
            to: self.target_language.as_deref(),
        }
    }

    /// Whether the reranker must not train on the dev set. A hybrid learns on the dev set how far
    /// to trust the reranker, and would overrate one that has seen it.
    pub(crate) fn spares_dev(&self) -> bool {
        self.spare_dev || self.transformer.is_some()
    }

    /// Checks the settings, and that they go with the files. No file is read.
    pub(crate) fn check_all(&self) -> Result<()> {
        // A single file may name the language that is not given.
        if matches!(self.text, Bitext::TwoFiles(..)) {
            self.settings.check_both_languages()?;
        }
        self.settings.check_for(!self.monolingual.is_empty())?;
        let has_lm_settings = self.prune.is_some() || self.order.is_some();
        let message =
            if has_lm_settings && self.language_model.is_some() && self.monolingual.is_empty() {
                "--prune and --order cannot change the model of --lm; give them to `hiero lm build`"
            } else if self.columns.is_some() && matches!(self.text, Bitext::TwoFiles(..)) {
                "columns can be chosen only when the training text is one file"
            } else if self.transformer.is_some()
                && (self.dev.is_none() || self.languages().is_none() || !self.rerank)
            {
                "a hybrid needs a dev set, both languages and a reranker"
            } else {
                return Ok(());
            };
        Err(Error::Usage(message.to_owned()))
    }
}
