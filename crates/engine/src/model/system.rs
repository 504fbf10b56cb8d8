//! A statistical system in memory: a grammar and a decoder, with any reranker, first leg or
//! Transformer that is joined to them.
//!
//! A *pivot* chains two systems through a third language, and its *first leg* is the one that reads
//! the input. A *hybrid* adds a Transformer's candidates to the decoder's.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::sync::Arc;

use hiero_decoder::{Decoder, RuleFilter, read_any_weights};
use hiero_grammar::{AdaptedGrammar, Grammar};
use hiero_io::{Error, LineReader, Result};
use hiero_lm::LanguageModel;
use hiero_neural::{Direction, Language, Precision, Translator};
use hiero_rerank::Reranker;
use hiero_tokenize::{Conventions, Line, Writer};
use serde::{Deserialize, Serialize};

use crate::model::journal::Journal;
use crate::model::learned::Learned;
use crate::text::case_lexicon::GrammarCase;
use crate::text::faithful_rules::FaithfulRules;
use crate::text::keys::Keys;
use crate::text::processing::TextProcessing;

/// A direction of translation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Languages {
    /// The source language.
    pub from: String,
    /// The target language.
    pub to: String,
}

/// A statistical system, which may be a pivot or a hybrid. A clone is cheap, since it shares the
/// large components.
#[derive(Clone)]
pub struct System {
    /// The rules.
    pub grammar: Arc<Grammar>,
    /// The LMs, the weights and the limits of the search.
    pub decoder: Decoder,
    /// How it reads and writes text. [`Self::set_text`] sets it.
    pub(crate) text: TextProcessing,
    /// The reranker of the decoder's N-best lists, if there is one.
    pub reranker: Option<Arc<Reranker>>,
    /// In a pivot model, the system that translates the input into the grammar's source language.
    pub(crate) first_leg: Option<Arc<System>>,
    pub(crate) hybrid: Option<Hybrid>,
    /// The languages of its input and its output, if the user gave them.
    pub(crate) languages: Option<Languages>,
    /// The pairs that it has learned. [`Self::set_learned`] sets them.
    pub(crate) learned: Option<Arc<Learned>>,
    /// Where those are stored, and how far it has read them. Without it, it learns only in memory.
    pub(crate) journal: Option<Journal>,
    /// Whether a sentence that was learned or trained on gets the translation that it had there.
    pub(crate) recalls: bool,
    /// For raw text, the decoder's filter.
    pub(crate) faithful_rules: Option<FaithfulRules>,
}

/// The components that a hybrid adds to a statistical system.
#[derive(Clone)]
pub(crate) struct Hybrid {
    pub transformer: DirectedTransformer,
    /// The reranker that chooses among the candidates of the decoder and of the Transformer.
    pub reranker: Arc<Reranker>,
}

/// A Transformer, and the direction in which a hybrid uses it.
#[derive(Clone)]
pub struct DirectedTransformer {
    pub(crate) translator: Arc<Translator>,
    pub(crate) from: Language,
    pub(crate) direction: Arc<Direction>,
    /// How its source and its target are written.
    pub(crate) conventions: Arc<[Conventions; 2]>,
}

impl DirectedTransformer {
    /// Opens the Transformer in `directory`. It must know both `languages`, and tokenize as `text`
    /// does.
    pub fn open(
        directory: &Path,
        languages: &Languages,
        text: &TextProcessing,
        precision: Precision,
    ) -> Result<Self> {
        let translator = Translator::open(directory, precision)?;
        let manifest = &translator.model.manifest;
        let (from, to) = (manifest.language(&languages.from)?, manifest.target(&languages.to)?);
        if from == to {
            return Err(Error::Invalid("--from and --to name one language".to_owned()));
        }
        text.check_same(manifest.text, directory)?;
        let direction = Direction::new(&translator.model, Some(from), to).into();
        let conventions = [from, to].map(|language| manifest.conventions(language)).into();
        Ok(Self { translator: translator.into(), from, direction, conventions })
    }
}

impl System {
    /// An untuned system for tokenized text, from the files of a grammar and its LMs.
    pub fn from_files(grammar: &Path, lms: &[impl AsRef<Path>]) -> Result<Self> {
        let grammar = Grammar::open(grammar)?;
        let lms =
            lms.iter().map(|path| LanguageModel::open(path.as_ref())).collect::<Result<_>>()?;
        Ok(Self {
            decoder: Decoder::new(&grammar, lms)?,
            grammar: grammar.into(),
            text: TextProcessing::none(),
            reranker: None,
            first_leg: None,
            hybrid: None,
            languages: None,
            learned: None,
            journal: None,
            recalls: true,
            faithful_rules: None,
        })
    }

    /// Sets how it reads and writes text. For raw text, only faithful rules are then used.
    pub(crate) fn set_text(&mut self, text: &TextProcessing) {
        self.text = text.for_grammar(&self.grammar);
        self.faithful_rules =
            (!text.pretokenized).then(|| FaithfulRules::new(Arc::clone(&self.grammar)));
        self.set_learned(self.learned.clone());
    }

    pub(crate) fn set_learned(&mut self, learned: Option<Arc<Learned>>) {
        let text = learned.as_ref().map(|learned| learned.text.clone());
        let filter = self.faithful_rules.as_ref().map(|rules| rules.with_learned(text));
        self.decoder.set_filter(filter.map(|filter| Arc::new(filter) as Arc<dyn RuleFilter>));
        self.learned = learned;
    }

    /// A copy of what it has learned, to add to.
    pub(crate) fn learned_or_new(&self) -> Learned {
        self.learned.as_deref().cloned().unwrap_or_else(|| Learned::new(&self.grammar))
    }

    /// Its grammar, with the pairs that it has learned.
    pub(crate) fn rules(&self) -> AdaptedGrammar<'_> {
        AdaptedGrammar::new(&self.grammar, self.learned.as_ref().map(|learned| &learned.text))
    }

    /// The same system, in both legs of a pivot, with or without its translation memory.
    pub(crate) fn recalling(self, recalls: bool) -> Self {
        let first_leg =
            self.first_leg.map(|leg| Arc::unwrap_or_clone(leg).recalling(recalls).into());
        Self { first_leg, recalls, ..self }
    }

    /// The system that reads the user's input: a pivot's first leg, or else this one.
    pub(crate) fn reading_leg(&self) -> &Self {
        self.first_leg.as_deref().unwrap_or(self)
    }

    /// Reads a line of the user's, with no options.
    pub fn read(&self, line: &str) -> Line {
        self.reading_leg().text.reader().read(line)
    }

    /// The decoder's input for `line`, which is in the source language of its grammar.
    pub(crate) fn keys<'a>(&self, line: &'a Line) -> Keys<'a> {
        Keys::new(line, &self.text, &self.rules())
    }

    /// Calls `work` with the writer of its translations.
    pub(crate) fn with_writer<T>(&self, work: impl FnOnce(Writer) -> T) -> T {
        let (grammar, text) = (&self.reading_leg().rules(), &self.reading_leg().text);
        let lexicon = GrammarCase { grammar, text, lm: self.decoder.language_models().first() };
        work(Writer {
            form: self.text.form(),
            source: &text.source,
            target: &self.text.target,
            lexicon: &lexicon,
            capitalizes: self.text.capitalize,
            ignores_source: text.spoken,
        })
    }

    /// Takes its weights from a file of hiero, Moses, cdec or Joshua.
    pub fn read_weights(&mut self, path: &Path) -> Result<()> {
        let weights = read_any_weights(self.decoder.weights(), &mut LineReader::open(path)?)?;
        self.decoder.set_weights(weights.values());
        Ok(())
    }

    /// The same system with the decoder's own ranking, in both legs of a pivot.
    pub(crate) fn without_reranker(self) -> Self {
        let first_leg = self.first_leg.map(|leg| Arc::unwrap_or_clone(leg).without_reranker());
        Self { first_leg: first_leg.map(Arc::new), reranker: None, hybrid: None, ..self }
    }

    /// Its hybrid components, unless training found that they gain nothing.
    pub(crate) fn active_hybrid(&self) -> Option<&Hybrid> {
        self.hybrid.as_ref().filter(|hybrid| !hybrid.reranker.keeps_ranking())
    }

    /// Checks that no other program has written to one of its mapped files.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.grammar.check_unchanged()?;
        self.decoder.language_models().iter().try_for_each(LanguageModel::check_unchanged)?;
        let rerankers =
            self.reranker.iter().chain(self.hybrid.iter().map(|hybrid| &hybrid.reranker));
        rerankers.map(Arc::as_ref).try_for_each(Reranker::check_unchanged)?;
        self.first_leg.iter().try_for_each(|leg| leg.check_unchanged())
    }

    /// Runs `work`, which reads this system. Fails if one of the system's files was overwritten
    /// before or during the work, even if the overwritten bytes made the work panic.
    pub(crate) fn failing_if_overwritten<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.check_unchanged()?;
        let outcome = catch_unwind(AssertUnwindSafe(work));
        self.check_unchanged()?;
        Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
