//! The files of a dev set, read and checked before any long work.

use std::path::{Path, PathBuf};

use hiero_corpus::checks::{Lexicon, check_dev, form_warning};
use hiero_corpus::{Corpus, ParallelCorpus, Side};
use hiero_io::{Error, Result, words};
use hiero_metrics::{Document, TuningMetric};
use itertools::{Itertools, chain};

use crate::dev::checks::{check_lm_language, check_related, unseen_by};
use crate::dev::set::{DevSentence, DevSet};
use crate::event::{Event, Observer};
use crate::model::system::System;
use crate::text::processing::TextProcessing;
use crate::text::source_line::SourceLine;

/// A source and at least one reference, which have as many lines.
pub struct DevFiles {
    source: Document,
    references: Vec<Document>,
}

impl DevFiles {
    /// Reads them. IWSLT and WMT sets are paired by their segment ids.
    pub fn read(source: &Path, references: &[PathBuf]) -> Result<Self> {
        let mut source = Document::read(source, Side::Source)?;
        let mut references = Document::read_references(references)?;
        Document::pair_up(chain([&mut source], &mut references))?;
        if references.is_empty() {
            return Err(Error::file(source.name, "there is no file of references for it"));
        }
        Ok(Self { source, references })
    }

    /// What messages call the set.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// All its sentences, for a system that reads `text`.
    pub fn prepare(&self, text: TextProcessing, metric: TuningMetric) -> Result<DevSet> {
        let criterion = text.criterion(metric, self.references.iter().flat_map(Document::iter));
        let sentence = |(index, line)| {
            let error =
                |message| Error::line(self.name(), self.source.outline.line(index), message);
            let references = self.references.iter().map(|file| file.lines[index].clone());
            let source = SourceLine::new(line, text).map_err(error)?;
            Ok(DevSentence::new(source, references.collect(), criterion))
        };
        let sentences = self.source.iter().enumerate().map(sentence).collect::<Result<_>>()?;
        Ok(DevSet { sentences, criterion, reference_count: self.references.len() })
    }

    /// Its sentences that a trained `model` has not seen. With `checks`, the files must pair up
    /// and fit the model.
    pub fn prepare_for(
        &self,
        model: &System,
        metric: TuningMetric,
        checks: bool,
        observer: Observer,
    ) -> Result<DevSet> {
        let all = self.prepare(model.text, metric)?;
        if checks {
            self.check_pairing(model.text, None)?;
        }
        all.warn_if_foreign(model, observer);
        let grammar = &model.grammar;
        let is_seen = |sentence: &DevSentence| {
            sentence.pair_fingerprints().any(|pair| grammar.has_seen_pair(pair))
        };
        let mut unseen = all.filtered(|_, sentence| !is_seen(sentence));
        if checks {
            check_lm_language(&unseen, model)?;
            check_related(&unseen, model)?;
            unseen = unseen_by(&unseen, model.decoder.language_models(), model.text);
        }
        self.report_seen(&all, &unseen, observer).map(|()| unseen)
    }

    /// Counts the sentences of `all` that are not among the `unseen`, which must have some.
    pub fn report_seen(&self, all: &DevSet, unseen: &DevSet, observer: Observer) -> Result<()> {
        match (all.sentences.len(), unseen.sentences.len()) {
            (_, 0) => return Err(all_seen(self.name())),
            (count, kept) if kept < count => observer(Event::Warning(&format!(
                "{}: {} of its {count} sentences are in the training text, and are left out of tuning",
                self.name(),
                count - kept
            ))),
            _ => {}
        }
        Ok(())
    }

    /// Checks that each reference translates the source line by line. The `lexicon` is that of the
    /// training text.
    pub fn check_pairing(&self, text: TextProcessing, lexicon: Option<&Lexicon>) -> Result<()> {
        let source = tokenized(&self.source, text);
        for reference in &self.references {
            check_dev(&source, &tokenized(reference, text), lexicon)?;
        }
        Ok(())
    }

    /// Warns if its source is not written like that of `training`, which is as the grammar knows it.
    /// References are compared with real translations, once there are some.
    pub fn warn_if_unlike(
        &self,
        training: &ParallelCorpus,
        text: TextProcessing,
        observer: Observer,
    ) {
        let keys = |line| words(&text.tokens(line)).filter_map(|token| text.key(token)).join(" ");
        let source = Corpus::from_lines(self.name(), self.source.iter().map(keys));
        if let Some(warning) = form_warning(training.source(), &source) {
            observer(Event::Warning(&warning));
        }
    }
}

/// The error for a dev set that has nothing to teach.
pub(crate) fn all_seen(name: &str) -> Error {
    let message = "all its sentences are in the training text, which a system translates far better \
                   than any other; give a dev set that it was not trained on";
    Error::file(name, message)
}

fn tokenized(document: &Document, text: TextProcessing) -> Corpus {
    let lines = document.iter().map(|line| text.tokens(line));
    Corpus::from_lines(&document.name, lines).with_outline(&document.outline)
}
