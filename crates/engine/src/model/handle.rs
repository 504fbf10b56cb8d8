//! The public [`Model`], which wraps a statistical system or a Transformer.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use hiero_io::Result;
use hiero_neural::{Precision, Translator};

use crate::model::opening::LoadScope;
use crate::model::system::System;

/// A trained model, opened from its directory. It is one of four kinds:
///
/// - a *statistical system*: a hierarchical phrase-based grammar, language models and weights;
/// - a *pivot*: two statistical systems, chained through a third language;
/// - a *Transformer*: a neural model, which may be multilingual;
/// - a *hybrid*: a statistical system or a pivot, together with a Transformer.
///
/// It is immutable. Threads can share it, and a clone is cheap. Translate with it through an
/// [`Engine`](crate::Engine).
#[derive(Clone)]
pub struct Model {
    pub(crate) kind: ModelKind,
}

#[derive(Clone)]
pub(crate) enum ModelKind {
    /// A statistical system, which may also be a pivot or a hybrid.
    Statistical(Arc<System>),
    Transformer(Arc<Translator>),
}

impl Model {
    /// Opens the directory that `hiero train`, `hiero combine`, `hiero nmt train` or
    /// [`Training`](crate::Training) wrote.
    ///
    /// # Errors
    ///
    /// Fails if a file is missing, is damaged or belongs to another model. The error names the
    /// file. Every file is read once, to verify its checksum.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        let directory = directory.as_ref();
        if hiero_neural::files::is_transformer(directory) {
            Translator::open(directory, Precision::Auto).map(Self::from_transformer)
        } else {
            System::open(directory, None, LoadScope::All(Precision::Auto)).map(Self::from_system)
        }
    }

    /// The source and the target language, if they were given in training. This is `None` for a
    /// Transformer, which has no fixed direction; see [`Self::target_languages`].
    pub fn languages(&self) -> Option<(&str, &str)> {
        let ModelKind::Statistical(system) = &self.kind else { return None };
        system.languages.as_ref().map(|languages| (&*languages.from, &*languages.to))
    }

    /// The languages that [`Options::target_language`](crate::Options::target_language) may name.
    pub fn target_languages(&self) -> Vec<&str> {
        match &self.kind {
            ModelKind::Statistical(_) => self.languages().map(|(_, to)| to).into_iter().collect(),
            ModelKind::Transformer(translator) => {
                translator.model.manifest.targets().map(String::as_str).collect()
            }
        }
    }

    /// The same model without N-best reranking, which is faster and a little worse. A hybrid then
    /// uses only its statistical system. A model that is only a Transformer is returned unchanged.
    pub fn without_reranker(self) -> Self {
        match self.kind {
            ModelKind::Statistical(system) => {
                Self::from_system(Arc::unwrap_or_clone(system).without_reranker())
            }
            ModelKind::Transformer(_) => self,
        }
    }

    #[doc(hidden)]
    pub fn from_system(system: System) -> Self {
        Self { kind: ModelKind::Statistical(system.into()) }
    }

    #[doc(hidden)]
    pub fn from_transformer(translator: Translator) -> Self {
        Self { kind: ModelKind::Transformer(translator.into()) }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Model");
        match &self.kind {
            ModelKind::Statistical(system) => fields.field("rules", &system.grammar.rule_count()),
            ModelKind::Transformer(translator) => {
                fields.field("languages", &translator.model.manifest.languages)
            }
        };
        fields.finish_non_exhaustive()
    }
}
