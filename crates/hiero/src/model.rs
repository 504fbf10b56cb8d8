//! A trained system, and the means of translating text with it.

use std::path::Path;

use hiero_decoder::{Decoder, Models, Request, SourceWord, Worker};
use hiero_grammar::Grammar;
use hiero_lm::LanguageModel;
use hiero_nbest::Candidate;
use hiero_text::{Error, LineReader, Result, clean, words};

use crate::manifest::{GRAMMAR, Manifest, WEIGHTS};
use crate::preparation::Preparation;

/// The most words in a line to translate.
pub(crate) const MAX_WORDS: usize = 20_000;

/// A trained system. It is immutable, and its large parts are mapped and not read.
#[derive(Clone)]
pub struct Model {
    pub(crate) decoder: Decoder,
    pub(crate) text: Preparation,
}

impl Model {
    /// Opens the directory that `hiero train` or [`Training`](crate::Training) wrote.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        let directory = directory.as_ref();
        let manifest = Manifest::read(directory)?;
        let lms: Vec<_> =
            manifest.parts.language_models.iter().map(|name| directory.join(name)).collect();
        let mut model = Self::from_parts(&directory.join(GRAMMAR), &lms)?;
        model.read_weights(&directory.join(WEIGHTS))?;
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

    /// Tokenizes a line to translate, unless it is too long.
    pub(crate) fn source(&self, line: &str) -> Result<SourceLine, String> {
        let tokens = self.text.tokens(line);
        let count = words(&tokens).count();
        if count > MAX_WORDS {
            return Err(format!(
                "the line has {count} words, and the limit is {MAX_WORDS}; put each sentence on a line of its own"
            ));
        }
        Ok(SourceLine(
            words(&tokens).map(|token| (self.text.key(token), token.to_owned())).collect(),
        ))
    }
}

/// The words of a line to translate, each as the grammar would know it and as it would be copied.
pub(crate) struct SourceLine(pub Vec<(String, String)>);

/// Translates with a [`Model`] on one thread.
pub struct Translator<'m> {
    pub(crate) model: &'m Model,
    worker: Worker<'m>,
}

impl Translator<'_> {
    /// The translation of one sentence or line. The only error is a line of over 20,000 words.
    pub fn translate(&mut self, line: &str) -> Result<String> {
        let source = self.model.source(&clean(line)).map_err(Error::Invalid)?;
        let candidates = self.candidates(&source, Request::default());
        Ok(self.model.text.output(&candidates[0].text))
    }

    /// At least one candidate, the best first.
    pub(crate) fn candidates(&mut self, source: &SourceLine, request: Request) -> Vec<Candidate> {
        let words: Vec<_> =
            source.0.iter().map(|(key, surface)| SourceWord { key, surface }).collect();
        self.worker.translate(&words, request)
    }
}
