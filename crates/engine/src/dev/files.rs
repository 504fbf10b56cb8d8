//! The files of a dev set, read and checked before any long work.

use std::path::{Path, PathBuf};

use hiero_corpus::checks::{Lexicon, check_dev, preprocessing_warning};
use hiero_corpus::{Corpus, ParallelCorpus, Side, check_word_count};
use hiero_io::{Error, Result, words};
use hiero_metrics::{Document, TuningMetric};
use hiero_tokenize::{Reader, unescape};
use itertools::{Itertools, chain};

use crate::dev::checks::{check_lm_language, check_references_match, without_lm_overlap};
use crate::dev::set::{DevSentence, DevSet};
use crate::event::{Event, Observer};
use crate::model::system::System;
use crate::text::processing::TextProcessing;

/// A source and at least one reference, all with the same number of lines.
pub struct DevFiles {
    source: Document,
    references: Vec<Document>,
}

impl DevFiles {
    /// Reads the files. IWSLT and WMT sets are paired by their segment ids.
    pub fn read(source: &Path, references: &[PathBuf]) -> Result<Self> {
        let mut source = Document::read(source, Side::Source)?;
        let mut references = Document::read_references(references)?;
        Document::pair_up(chain([&mut source], &mut references))?;
        if references.is_empty() {
            return Err(Error::file(source.name, "there is no file of references for it"));
        }
        Ok(Self { source, references })
    }

    /// The name of the set in messages, which is that of its source file.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// Decodes Moses' entities, for a model whose training text had them throughout.
    pub(crate) fn unescape(&mut self) {
        let lines =
            chain([&mut self.source], &mut self.references).flat_map(|file| &mut file.lines);
        lines.for_each(|line| *line = unescape(line).into_owned());
    }

    /// Reads its source with `reader`, and prepares its references for `metric` and the output of
    /// `text`.
    pub fn prepare(
        &self,
        reader: Reader,
        text: &TextProcessing,
        metric: TuningMetric,
    ) -> Result<DevSet> {
        let criterion = text.criterion(metric, self.references.iter().flat_map(Document::iter));
        let sentence = |(index, line)| {
            let error =
                |message| Error::line(self.name(), self.source.outline.line(index), message);
            let references = self.references.iter().map(|file| file.lines[index].clone());
            let source = reader.read(line);
            check_word_count(source.tokens.len()).map_err(error)?;
            Ok(DevSentence::new(source, references.collect(), text, criterion))
        };
        let sentences = self.source.iter().enumerate().map(sentence).collect::<Result<_>>()?;
        Ok(DevSet { sentences, criterion, reference_count: self.references.len() })
    }

    /// Prepares the sentences that are not in the training text of `system`. With `checks`, the
    /// files must be translations of each other, in the system's languages.
    pub fn prepare_for(
        &self,
        system: &System,
        metric: TuningMetric,
        checks: bool,
        observer: Observer,
    ) -> Result<DevSet> {
        let full_set = self.prepare(system.reading_leg().text.reader(), &system.text, metric)?;
        if checks {
            self.check_pairing(&system.text, None)?;
        }
        full_set.warn_if_mostly_unknown(system, observer);
        let mut unseen = full_set.filtered(|_, sentence| !sentence.is_in(&system.grammar));
        if checks {
            check_lm_language(&unseen, system)?;
            check_references_match(&unseen, system)?;
            unseen = without_lm_overlap(&unseen, system.decoder.language_models());
        }
        self.report_overlap(&full_set, &unseen, observer).map(|()| unseen)
    }

    /// Warns of the sentences of `full_set` that are missing from `unseen`. Fails if none is left.
    pub fn report_overlap(
        &self,
        full_set: &DevSet,
        unseen: &DevSet,
        observer: Observer,
    ) -> Result<()> {
        match (full_set.sentences.len(), unseen.sentences.len()) {
            (_, 0) => return Err(full_overlap_error(self.name())),
            (count, kept) if kept < count => observer(Event::Warning(&format!(
                "{}: {} of its {count} sentences are in the training text, and are left out of tuning",
                self.name(),
                count - kept
            ))),
            _ => {}
        }
        Ok(())
    }

    /// Checks that each reference translates the source line by line. The `lexicon` is a rough
    /// bilingual one, learned from the training text.
    pub fn check_pairing(&self, text: &TextProcessing, lexicon: Option<&Lexicon>) -> Result<()> {
        let source = tokenized(&self.source, text.reader());
        for reference in &self.references {
            check_dev(&source, &tokenized(reference, text.target_reader()), lexicon)?;
        }
        Ok(())
    }

    /// Warns if its source is tokenized or cased differently from the source of `training`, which
    /// consists of *keys*: tokens in the form that the grammar knows, such as lower case. The
    /// references are checked later, against real translations.
    pub fn warn_if_source_form_differs(
        &self,
        training: &ParallelCorpus,
        text: &TextProcessing,
        observer: Observer,
    ) {
        let keys =
            |line| words(&text.reader().tokens(line)).filter_map(|token| text.key(token)).join(" ");
        let source = Corpus::from_lines(self.name(), self.source.iter().map(keys));
        if let Some(warning) = preprocessing_warning(training.source(), &source) {
            observer(Event::Warning(&warning));
        }
    }
}

/// The error for a dev set that is entirely in the training text.
pub(crate) fn full_overlap_error(name: &str) -> Error {
    let message = "all its sentences are in the training text, which a system translates far better \
                   than any other; give a dev set that it was not trained on";
    Error::file(name, message)
}

fn tokenized(document: &Document, reader: Reader) -> Corpus {
    let lines = document.iter().map(|line| reader.tokens(line));
    Corpus::from_lines(&document.name, lines).with_outline(&document.outline)
}
