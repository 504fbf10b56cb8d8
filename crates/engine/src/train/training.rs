//! The files and settings of a training run. `pipeline` does the work.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use hiero_corpus::{Bitext, Columns};
use hiero_io::{Error, Result};

use crate::train::settings::TrainSettings;

/// What to train on, and how. Work runs on rayon's current thread pool.
///
/// It dereferences to its [`TrainSettings`], so those are set like its own fields:
/// `training.lowercase = true`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Training {
    text: Bitext,
    /// `None` to hold a dev set out of the text.
    pub(crate) dev: Option<DevPaths>,
    /// The columns of a bitext that hold the source and the target, as in `"2,3".parse()`. They are
    /// numbers from 1, or names in its header.
    pub columns: Option<Columns>,
    /// More text in the target language, for a second LM.
    pub monolingual: Vec<PathBuf>,
    /// Word alignments of the training text, to use in place of the built-in aligner's.
    pub alignments: Vec<PathBuf>,
    /// An LM to use in place of one estimated from the target text.
    pub language_model: Option<PathBuf>,
    /// The directory of a Transformer, which makes the model a hybrid. That needs a dev set, and the
    /// two languages as the Transformer names them.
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
    /// Its translations, a file for each.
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
    /// Training on raw text with the default settings. Each file has one sentence a line.
    pub fn new(
        source: impl Into<PathBuf>,
        target: impl Into<PathBuf>,
        dev_source: impl Into<PathBuf>,
        dev_references: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        let dev = DevPaths::new(dev_source, dev_references);
        Self::of(Bitext::Apart(source.into(), target.into()), Some(dev))
    }

    /// The same without a dev set: one is held out of the training text. The model has its pairs too.
    pub fn without_dev(source: impl Into<PathBuf>, target: impl Into<PathBuf>) -> Self {
        Self::of(Bitext::Apart(source.into(), target.into()), None)
    }

    /// As [`Self::new`], on one file with a pair to a line: CSV, or with `|||` or a tab in between.
    pub fn from_bitext(
        bitext: impl Into<PathBuf>,
        dev_source: impl Into<PathBuf>,
        dev_references: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        let dev = DevPaths::new(dev_source, dev_references);
        Self::of(Bitext::Joined { path: bitext.into(), columns: None }, Some(dev))
    }

    /// As [`Self::without_dev`], on such a file.
    pub fn from_bitext_without_dev(bitext: impl Into<PathBuf>) -> Self {
        Self::of(Bitext::Joined { path: bitext.into(), columns: None }, None)
    }

    #[doc(hidden)]
    pub fn of(text: Bitext, dev: Option<DevPaths>) -> Self {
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
            Bitext::Joined { path, columns } => {
                Bitext::Joined { path, columns: self.columns.clone().or(columns) }
            }
            apart => apart,
        }
    }

    /// Whether the reranker is kept from the dev set. A hybrid learns there how far to trust it.
    pub(crate) fn spares_dev(&self) -> bool {
        self.spare_dev || self.transformer.is_some()
    }

    /// Checks the settings, and that they go with the files. No file is read.
    pub(crate) fn check_all(&self) -> Result<()> {
        self.settings.check_for(!self.monolingual.is_empty())?;
        let shapes_lm = self.prune.is_some() || self.order.is_some();
        let fault = if shapes_lm && self.language_model.is_some() && self.monolingual.is_empty() {
            "--prune and --order cannot change the model of --lm; give them to `hiero lm build`"
        } else if self.columns.is_some() && matches!(self.text, Bitext::Apart(..)) {
            "columns can be chosen only in a bitext"
        } else if self.transformer.is_some()
            && (self.dev.is_none() || self.languages().is_none() || !self.rerank)
        {
            "a hybrid needs a dev set, both languages and a reranker"
        } else {
            return Ok(());
        };
        Err(Error::Usage(fault.to_owned()))
    }
}
