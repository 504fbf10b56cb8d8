//! Checks the [`Options`] of one call against the model, and converts them to the settings of that
//! kind of model.

use std::sync::Arc;
use std::time::Instant;

use hiero_decoder::Request;
use hiero_io::{Error, Result};
use hiero_nbest::MAX_NBEST;
use hiero_neural::{BeamSearch, Language, MAX_BEAM, MAX_LENGTH_PENALTY, Translator};
use itertools::Itertools;

use crate::model::handle::{Model, ModelKind};
use crate::model::system::System;
use crate::translate::options::{LimitChanges, Options, UnknownWords};

/// A model with valid settings for one call of an engine.
pub(crate) struct Call {
    pub kind: CallKind,
    pub deadline: Option<Instant>,
}

pub(crate) enum CallKind {
    Statistical(StatisticalCall),
    Transformer(TransformerCall),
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
    pub search: BeamSearch,
    /// A language to translate into first, and from there into `to`.
    pub pivot: Option<Language>,
    pub to: Language,
    pub nbest: usize,
}

impl Call {
    pub fn new(model: &Model, options: &Options) -> Result<Self> {
        let kind = match &model.kind {
            ModelKind::Statistical(system) => {
                CallKind::Statistical(StatisticalCall::new(system, options)?)
            }
            ModelKind::Transformer(translator) => {
                CallKind::Transformer(TransformerCall::new(translator, options)?)
            }
        };
        Ok(Self { kind, deadline: options.deadline })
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
                Some(target) if target.eq_ignore_ascii_case(wanted) => {}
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
        let defaults = if options.fast { BeamSearch::GREEDY } else { BeamSearch::default() };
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
        Ok(Self {
            translator: Arc::clone(translator),
            search: BeamSearch {
                beam: beam.max(options.nbest),
                restrict: options.restrict_subwords,
                length_penalty,
            },
            to: manifest.target(to)?,
            pivot: options
                .pivot_language
                .as_deref()
                .map(|name| manifest.target(name))
                .transpose()?,
            nbest: options.nbest,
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
