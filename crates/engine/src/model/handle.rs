//! The public [`Model`], which wraps a statistical system or a Transformer.

use std::fmt;
use std::sync::Arc;

use hiero_neural::Translator;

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
    /// The source and the target language, if they were given in training. This is `None` for a
    /// Transformer, which has no fixed direction; see [`Self::target_languages`].
    pub fn languages(&self) -> Option<(&str, &str)> {
        let ModelKind::Statistical(system) = &self.kind else { return None };
        system.languages.as_ref().map(|languages| (&*languages.from, &*languages.to))
    }

    /// The languages that it translates from, as far as it records them.
    pub fn source_languages(&self) -> Vec<&str> {
        match &self.kind {
            ModelKind::Statistical(_) => {
                self.languages().map(|(from, _)| from).into_iter().collect()
            }
            ModelKind::Transformer(translator) => {
                translator.model.manifest.languages.iter().map(String::as_str).collect()
            }
        }
    }

    /// Whether it was trained on tokenized text, and so reads and writes that.
    pub fn is_pretokenized(&self) -> bool {
        match &self.kind {
            ModelKind::Statistical(system) => system.reading_leg().text.pretokenized,
            ModelKind::Transformer(translator) => translator.model.manifest.text.pretokenized,
        }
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

    /// The same model, for which [`Engine::learn`](crate::Engine::learn) stores nothing. What an
    /// engine learns is then lost with that engine.
    pub fn learning_in_memory(self) -> Self {
        match self.kind {
            ModelKind::Statistical(system) => {
                Self::from_system(System { journal: None, ..Arc::unwrap_or_clone(system) })
            }
            ModelKind::Transformer(_) => self,
        }
    }

    /// Whether the two are clones of one value.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (ModelKind::Statistical(one), ModelKind::Statistical(other)) => Arc::ptr_eq(one, other),
            (ModelKind::Transformer(one), ModelKind::Transformer(other)) => Arc::ptr_eq(one, other),
            _ => false,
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
