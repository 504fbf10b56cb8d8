//! A trained system, and the means of translating text with it.

use std::path::Path;

use hiero_decoder::{Decoder, Models, Request, Worker};
use hiero_grammar::Grammar;
use hiero_lm::LanguageModel;
use hiero_nbest::Candidate;
use hiero_text::{Error, LineReader, Result, clean};

use crate::manifest::{GRAMMAR, Manifest, WEIGHTS};
use crate::preparation::Preparation;
use crate::source::SourceLine;

/// A trained system. It is immutable, and its large parts are mapped and not read.
#[derive(Clone)]
pub struct Model {
    pub(crate) decoder: Decoder,
    pub(crate) text: Preparation,
}

impl Model {
    /// Opens the directory that `hiero train` or [`Training`](crate::Training) wrote.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(directory.as_ref(), None)
    }

    /// The same, with other `weights` in place of its own.
    pub(crate) fn open_with(directory: &Path, weights: Option<&Path>) -> Result<Self> {
        let manifest = Manifest::read(directory)?;
        let lms: Vec<_> =
            manifest.parts.language_models.iter().map(|name| directory.join(name)).collect();
        let mut model = Self::from_parts(&directory.join(GRAMMAR), &lms)?;
        model.read_weights(weights.unwrap_or(&directory.join(WEIGHTS)))?;
        model.decoder.limits = manifest.search;
        model.text = manifest.text;
        Ok(model)
    }

    /// An untuned system for tokenized text.
    pub(crate) fn from_parts(grammar: &Path, lms: &[impl AsRef<Path>]) -> Result<Self> {
        let grammar = Grammar::open(grammar)?;
        let lms =
            lms.iter().map(|path| LanguageModel::open(path.as_ref())).collect::<Result<_>>()?;
        Ok(Self { decoder: Decoder::new(Models::new(grammar, lms)?), text: Preparation::NONE })
    }

    pub(crate) fn read_weights(&mut self, path: &Path) -> Result<()> {
        let weights = self.decoder.weights().read_alike(&mut LineReader::open(path)?)?;
        self.decoder.set_weights(weights.values());
        Ok(())
    }

    /// A translator for one thread. Keep it for many lines: it gets faster as its cache fills.
    pub fn translator(&self) -> Translator<'_> {
        Translator { model: self, worker: Worker::new(&self.decoder) }
    }
}

/// Translates with a [`Model`] on one thread.
pub struct Translator<'m> {
    pub(crate) model: &'m Model,
    worker: Worker<'m>,
}

impl Translator<'_> {
    /// The translation of one sentence or line. The only error is a line of over 20,000 words.
    pub fn translate(&mut self, line: &str) -> Result<String> {
        let source = SourceLine::new(&clean(line), self.model.text).map_err(Error::Invalid)?;
        let candidates = self.candidates(&source, Request::default());
        Ok(self.model.text.output(&candidates[0].text))
    }

    /// At least one candidate, the best first.
    pub(crate) fn candidates(&mut self, source: &SourceLine, request: Request) -> Vec<Candidate> {
        let keys = source.keys(self.model.text, self.model.decoder.models().grammar());
        let mut candidates = self.worker.translate(&keys.words(), request);
        candidates
            .iter_mut()
            .flat_map(|candidate| &mut candidate.derivation)
            .for_each(|step| keys.restore_positions(step));
        candidates
    }
}
