//! The sentences that weights are chosen on.

use std::path::{Path, PathBuf};

use hiero_decoder::Request;
use hiero_metrics::{Bleu, BleuReferences, BleuStatistics, Metric};
use hiero_text::{Error, Result};

use crate::event::Observer;
use crate::preparation::Preparation;
use crate::referenced::Referenced;
use crate::source::SourceLine;
use crate::{Event, Model};

/// Sentences to tune on, with references for the BLEU of the output as users will score it.
pub(crate) struct DevSet {
    pub sentences: Vec<(SourceLine, BleuReferences)>,
    references: Vec<Vec<String>>,
    pub signature: String,
}

impl DevSet {
    pub fn read(source: &Path, references: &[PathBuf], text: Preparation) -> Result<Self> {
        let bleu = text.bleu();
        let files = Referenced::read(source, references)?;
        let prepare = |(index, line): (usize, &String)| {
            let source = SourceLine::new(line, text)
                .map_err(|message| Error::line(&files.name, files.outline.line(index), message))?;
            Ok((source, files.bleu_references(&bleu, index)))
        };
        let sentences = files.lines.iter().enumerate().map(prepare).collect::<Result<_>>()?;
        let signature = bleu.signature(files.reference_count());
        let references = (0..files.lines.len())
            .map(|index| files.references(index).map(str::to_owned).collect())
            .collect();
        Ok(Self { sentences, references, signature })
    }

    /// Each source with its references.
    pub fn sentences(&self) -> impl Iterator<Item = (&SourceLine, &[String])> {
        self.sentences
            .iter()
            .zip(&self.references)
            .map(|(sentence, references)| (&sentence.0, &references[..]))
    }

    /// The words of its sources.
    pub fn words(&self) -> usize {
        self.sentences.iter().map(|sentence| sentence.0.0.len()).sum()
    }

    /// The BLEU of `model`.
    pub fn bleu(&self, model: &Model) -> f64 {
        let statistics = model.map_lines(&self.sentences, |translator, (source, references)| {
            references.statistics(
                &model
                    .text
                    .output(&translator.decode(source, Request::default()).candidates[0].text),
            )
        });
        statistics.into_iter().sum::<BleuStatistics>().score()
    }

    pub fn warn_if_unlike(&self, outputs: &[String], bleu: Bleu, observer: Observer) {
        let references = self.references.iter().flatten().map(String::as_str);
        if let Some(warning) =
            bleu.reading().mismatch_warning(outputs.iter().map(String::as_str), references)
        {
            observer(Event::Warning(&warning));
        }
    }

    pub fn warn_if_foreign(&self, model: &Model, observer: Observer) {
        let model = model.bridge.as_deref().unwrap_or(model);
        let vocabulary = model.decoder.models().grammar().source_words();
        let keys = self
            .sentences
            .iter()
            .flat_map(|(source, _)| &source.0)
            .filter_map(|token| model.text.key(token));
        let balance: isize =
            keys.map(|key| if vocabulary.id(&key).is_some() { 1 } else { -1 }).sum();
        if balance < 0 {
            observer(Event::Warning(
                "most words of the dev source are not in the training source; are its source and reference swapped, or tokenized differently?",
            ));
        }
    }
}
