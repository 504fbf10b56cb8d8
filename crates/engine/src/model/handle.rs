//! The public handle on any kind of model.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use hiero_io::Result;
use hiero_neural::Translator;

use crate::model::opening::Parts;
use crate::model::system::System;

/// A trained model: a statistical system, a pivot, a hybrid or a Transformer.
///
/// It is immutable. Threads can share it, and a clone is cheap. Translate with it through an
/// [`Engine`](crate::Engine).
#[derive(Clone)]
pub struct Model {
    pub(crate) kind: ModelKind,
}

#[derive(Clone)]
pub(crate) enum ModelKind {
    /// Pivots and hybrids too.
    Statistical(Arc<System>),
    Transformer(Arc<Translator>),
}

impl Model {
    /// Opens the directory that `hiero train`, `hiero combine`, `hiero nmt train` or
    /// [`Training`](crate::Training) wrote.
    ///
    /// # Errors
    ///
    /// Every file is read once, to verify its checksum. One that is missing, is damaged or belongs
    /// to another model is an error that names it.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        let directory = directory.as_ref();
        if hiero_neural::files::is_transformer(directory) {
            Translator::open(directory).map(Self::of_transformer)
        } else {
            System::open(directory, None, Parts::All).map(Self::of_system)
        }
    }

    /// The languages that it translates from and to, if they were given in training. A Transformer
    /// has no fixed direction; see [`Self::target_languages`].
    pub fn languages(&self) -> Option<(&str, &str)> {
        let ModelKind::Statistical(system) = &self.kind else { return None };
        system.languages.as_ref().map(|languages| (&*languages.from, &*languages.to))
    }

    /// The languages that [`Options::target_language`](crate::Options::target_language) may name.
    pub fn target_languages(&self) -> Vec<&str> {
        match &self.kind {
            ModelKind::Statistical(_) => self.languages().map(|(_, to)| to).into_iter().collect(),
            ModelKind::Transformer(it) => it.model.manifest.targets().map(String::as_str).collect(),
        }
    }

    /// The same model with the decoder's own ranking, which is faster and a little worse. A hybrid
    /// loses its Transformer, and a Transformer alone stays as it is.
    pub fn without_reranker(self) -> Self {
        match self.kind {
            ModelKind::Statistical(it) => {
                Self::of_system(Arc::unwrap_or_clone(it).without_reranker())
            }
            ModelKind::Transformer(_) => self,
        }
    }

    #[doc(hidden)]
    pub fn of_system(system: System) -> Self {
        Self { kind: ModelKind::Statistical(system.into()) }
    }

    #[doc(hidden)]
    pub fn of_transformer(translator: Translator) -> Self {
        Self { kind: ModelKind::Transformer(translator.into()) }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Model");
        match &self.kind {
            ModelKind::Statistical(system) => fields.field("rules", &system.grammar.rule_count()),
            ModelKind::Transformer(it) => fields.field("languages", &it.model.manifest.languages),
        };
        fields.finish_non_exhaustive()
    }
}
