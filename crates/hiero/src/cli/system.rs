//! The flags that name a system and limit its search, which several commands share.

use std::path::PathBuf;

use hiero_console::within;
use hiero_decoder::Limits;

use crate::manifest::Manifest;
use crate::model::Parts;
use crate::{Model, Result};

/// A model directory, or the parts of a system.
#[derive(clap::Args)]
pub(super) struct SystemFlags {
    /// A directory that `hiero train` wrote
    #[arg(long, value_name = "MODEL", required_unless_present = "grammar", conflicts_with_all = ["grammar", "lm"])]
    pub model: Option<PathBuf>,
    /// A grammar that `hiero extract` wrote, for tokenized text
    #[arg(long, value_name = "GRAMMAR", requires = "lm")]
    grammar: Option<PathBuf>,
    /// Its language model, binary or ARPA; repeat for up to three
    #[arg(long, value_name = "FILE", requires = "grammar")]
    lm: Vec<PathBuf>,
    /// Feature weights, which then rank alone, without a reranker [default: the model's, or untuned ones]
    #[arg(long, value_name = "FILE")]
    pub weights: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchFlags,
}

impl SystemFlags {
    pub fn open(&self, parts: Parts) -> Result<Model> {
        let mut model = match (&self.model, &self.grammar) {
            (Some(directory), _) => Model::open_with(directory, self.weights.as_deref(), parts)?,
            (None, grammar) => {
                let mut model = Model::from_parts(
                    grammar.as_ref().expect("clap requires one of the two"),
                    &self.lm,
                )?;
                self.weights.iter().try_for_each(|path| model.read_weights(path))?;
                model
            }
        };
        model.decoder.limits = self.search.over(model.decoder.limits);
        Ok(model)
    }

    /// The files that the system is read from.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let Some(directory) = &self.model else {
            return Ok(self.grammar.iter().chain(&self.lm).cloned().collect());
        };
        Manifest::read(directory)?.files(directory)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub(super) struct SearchFlags {
    /// Narrow the search, for about three times the speed and less quality
    #[arg(long)]
    fast: bool,
    #[arg(long, help = limit("Hypotheses tried for each number of source words covered", Limits::default().beam), value_name = "K", value_parser = within(Limits::BEAM))]
    beam: Option<usize>,
    #[arg(long, help = limit("The widest source span that a rule may spread over", Limits::default().max_span), value_name = "N", value_parser = within(Limits::SPAN))]
    max_span: Option<usize>,
    #[arg(long, help = limit("The most source words that a phrase may jump over", Limits::default().max_jump), value_name = "N", value_parser = within(Limits::JUMP))]
    max_jump: Option<usize>,
    #[arg(long, help = limit("Translations kept for each source side", Limits::default().max_translations), value_name = "N", value_parser = within(Limits::TRANSLATIONS))]
    max_translations: Option<usize>,
}

fn limit(meaning: &str, default: usize) -> String {
    format!("{meaning} [default: the model's, or {default}]")
}

impl SearchFlags {
    /// `limits` with what was given in their place.
    pub fn over(&self, limits: Limits) -> Limits {
        self.given_over(if self.fast { limits.fast() } else { limits })
    }

    /// The same without `--fast`, which is about one run and names no limit.
    pub fn given_over(&self, limits: Limits) -> Limits {
        Limits {
            beam: self.beam.unwrap_or(limits.beam),
            max_span: self.max_span.unwrap_or(limits.max_span),
            max_jump: self.max_jump.unwrap_or(limits.max_jump),
            max_translations: self.max_translations.unwrap_or(limits.max_translations),
        }
    }
}
