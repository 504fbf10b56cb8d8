//! Checks the [`Options`] of one call against the model, and converts them to the settings of that
//! kind of model.

use std::sync::Arc;
use std::time::Instant;

use hiero_corpus::check_word_count;
use hiero_decoder::Request;
use hiero_formats::is_same_language;
use hiero_io::{Error, Result};
use hiero_nbest::MAX_NBEST;
use hiero_neural::{
    BeamSearch, Direction, MAX_BEAM, MAX_LENGTH_PENALTY, NeuralRequest, Translator,
};
use hiero_tokenize::{Line, Patterns, Reader, Writer, Written};
use itertools::Itertools;

use crate::model::handle::{Model, ModelKind};
use crate::model::system::System;
use crate::translate::candidates::{LearnedInput, ReadLine};
use crate::translate::glossary::Glossary;
use crate::translate::options::{LimitChanges, Options, UnknownWords};
use crate::translate::recall::recall_line;

/// A model with valid settings for one call of an engine.
pub(crate) struct Call {
    pub kind: CallKind,
    pub deadline: Option<Instant>,
    glossary: Option<Glossary>,
    patterns: Patterns,
    xml_input: bool,
    keep_whitespace: bool,
}

pub(crate) enum CallKind {
    Statistical(StatisticalCall),
    Transformer(Box<TransformerCall>),
}

pub(crate) struct StatisticalCall {
    /// The model's system, with the search limits of this call.
    pub system: Arc<System>,
    pub request: Request,
    /// Whether to find each translation's word alignment.
    pub wants_links: bool,
    pub marks_unknown: bool,
}

pub(crate) struct TransformerCall {
    pub translator: Arc<Translator>,
    pub request: NeuralRequest,
    pub direction: Direction,
    /// The direction into a language to translate into first.
    pub pivot: Option<Direction>,
}

impl Call {
    pub fn new(model: &Model, options: &Options) -> Result<Self> {
        let kind = match &model.kind {
            ModelKind::Statistical(system) => {
                CallKind::Statistical(StatisticalCall::new(system, options)?)
            }
            ModelKind::Transformer(translator) => {
                CallKind::Transformer(TransformerCall::new(translator, options)?.into())
            }
        };
        let Options { deadline, xml_input, keep_whitespace, .. } = *options;
        let (glossary, patterns) =
            (options.glossary.clone(), Patterns::new(&options.protect).map_err(Error::Usage)?);
        let call = Self { kind, deadline, glossary, patterns, xml_input, keep_whitespace };
        let is_pretokenized = call.with_text_path(|reader, _| reader.form.pretokenized);
        reject_unsupported(
            "a model of pretokenized text",
            [("protect", is_pretokenized && !options.protect.is_empty())],
        )?;
        Ok(call)
    }

    /// Calls `work` with the model's reader of input and its writer of translations.
    fn with_text_path<T>(&self, work: impl FnOnce(Reader, Writer) -> T) -> T {
        match &self.kind {
            CallKind::Statistical(call) => call
                .system
                .with_writer(|writer| work(call.system.reading_leg().text.reader(), writer)),
            CallKind::Transformer(call) => work(call.direction.reader(), call.direction.writer()),
        }
    }

    /// Reads one of the user's lines, unless it is too long or its XML input is malformed.
    pub fn read(&self, text: &str) -> Result<ReadLine> {
        let read = |reader: Reader, writer: Writer| {
            let reader =
                Reader { patterns: &self.patterns, keeps_space: self.keep_whitespace, ..reader };
            let mut line =
                if self.xml_input { reader.read_xml_input(text)? } else { reader.read(text) };
            check_word_count(line.tokens.len())?;
            self.glossary.iter().for_each(|glossary| glossary.0.apply(&mut line, &writer));
            Ok(line)
        };
        let line = self.with_text_path(read).map_err(Error::Invalid)?;
        Ok(ReadLine { learned: self.recall(text, &line), line })
    }

    /// The learned translation of the whole of `text`, which was read as `line`.
    fn recall(&self, text: &str, line: &Line) -> Option<LearnedInput> {
        let CallKind::Statistical(StatisticalCall { system, .. }) = &self.kind else { return None };
        let learned = recall_line(system, text, line)?;
        let source = text.len() - text.trim_ascii_start().len()..text.trim_ascii_end().len();
        let keeps_space = self.keep_whitespace && !system.text.pretokenized;
        let (before, after) =
            if keeps_space { (&text[..source.start], &text[source.end..]) } else { ("", "") };
        let text = [before, &learned.text, after].concat();
        let targets = system.text.target_reader().read(&text).tokens;
        let links = learned
            .links
            .iter()
            .copied()
            .filter(|&(source, target)| source < line.tokens.len() && target < targets.len());
        let written = Written {
            links: links
                .clone()
                .map(|(source, target)| (source, targets[target].range.clone()))
                .collect(),
            text,
        };
        Some(LearnedInput {
            tokens: learned.tokens.clone(),
            links: links.collect(),
            source,
            written,
        })
    }

    /// Fails if the deadline has passed.
    pub fn check_deadline(&self) -> Result<()> {
        let has_passed = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if has_passed { Err(Error::TimedOut) } else { Ok(()) }
    }
}

impl StatisticalCall {
    fn new(system: &Arc<System>, options: &Options) -> Result<Self> {
        reject_unsupported(
            "a statistical system",
            [
                ("pivot_language", options.pivot_language.is_some()),
                ("length_penalty", options.length_penalty.is_some()),
                ("restrict_subwords", options.restrict_subwords),
            ],
        )?;
        check_count("nbest", options.nbest, MAX_NBEST)?;
        if let Some(wanted) = &options.target_language {
            match system.languages.as_ref().map(|languages| &languages.to) {
                Some(target) if is_same_language(target, wanted) => {}
                Some(target) => {
                    return Err(Error::Invalid(format!(
                        "the model translates into {target:?}, and not {wanted:?}"
                    )));
                }
                None => {
                    return Err(Error::Invalid(format!(
                        "the model has no record of its languages, so it cannot be asked for {wanted:?}"
                    )));
                }
            }
        }
        let Options { fast, beam, max_span, max_jump, max_translations, .. } = *options;
        let changes = LimitChanges { fast, beam, max_span, max_jump, max_translations };
        let (mut system, limits) = (Arc::clone(system), changes.applied_to(system.decoder.limits));
        if limits != system.decoder.limits {
            limits.check().map_err(Error::Usage)?;
            Arc::make_mut(&mut system).decoder.limits = limits;
        }
        if system.recalls && !options.memory {
            system = Arc::unwrap_or_clone(system).recalling(false).into();
        }
        let marks_unknown = options.unknown_words == UnknownWords::Mark;
        let request = Request {
            nbest: options.nbest,
            derivations: options.links || marks_unknown,
            drop_unknown: options.unknown_words == UnknownWords::Drop,
        };
        Ok(Self { system, request, wants_links: options.links, marks_unknown })
    }
}

impl TransformerCall {
    fn new(translator: &Arc<Translator>, options: &Options) -> Result<Self> {
        reject_unsupported(
            "a Transformer",
            [
                ("dropping or marking unknown words", options.unknown_words != UnknownWords::Copy),
                ("max_span", options.max_span.is_some()),
                ("max_jump", options.max_jump.is_some()),
                ("max_translations", options.max_translations.is_some()),
            ],
        )?;
        let defaults = if options.fast { BeamSearch::GREEDY } else { translator.default_search() };
        let beam = options.beam.unwrap_or(defaults.beam);
        check_count("beam", beam, MAX_BEAM)?;
        check_count("nbest", options.nbest, MAX_BEAM)?;
        let length_penalty = options.length_penalty.unwrap_or(defaults.length_penalty);
        if !(0.0..=MAX_LENGTH_PENALTY).contains(&length_penalty) {
            return Err(Error::Usage(format!(
                "length_penalty is {length_penalty}; it must be 0 to {MAX_LENGTH_PENALTY}"
            )));
        }
        let manifest = &translator.model.manifest;
        let to = match &options.target_language {
            Some(name) => name,
            None => manifest.targets().exactly_one().map_err(|_| {
                let names = manifest.targets().join(", ");
                Error::Usage(format!(
                    "this Transformer translates into {names}; name the target language (--to)"
                ))
            })?,
        };
        let search = BeamSearch {
            beam: beam.max(options.nbest),
            restrict: options.restrict_subwords,
            length_penalty,
        };
        let into = |name: &str| {
            manifest.target(name).map(|to| Direction::new(&translator.model, None, to))
        };
        Ok(Self {
            translator: Arc::clone(translator),
            request: NeuralRequest { search, nbest: options.nbest, links: options.links },
            direction: into(to)?,
            pivot: options.pivot_language.as_deref().map(into).transpose()?,
        })
    }
}

/// Each of `options` is the name of one that `model_kind` does not support, and whether it was
/// given. Fails on the first that was.
fn reject_unsupported<const N: usize>(model_kind: &str, options: [(&str, bool); N]) -> Result<()> {
    let given = options.into_iter().find(|&(_, is_given)| is_given);
    given.map_or(Ok(()), |(name, _)| {
        Err(Error::Usage(format!("{name} does not apply to {model_kind}")))
    })
}

fn check_count(name: &str, count: usize, max: usize) -> Result<()> {
    match (1..=max).contains(&count) {
        true => Ok(()),
        false => {
            Err(Error::Usage(format!("{name} is {count}; for this model it must be 1 to {max}")))
        }
    }
}
