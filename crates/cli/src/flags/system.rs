//! The flags that name a system and limit its search, which several commands share.
//!
//! A *system* is a grammar, LMs and weights, with any reranker or Transformer joined to them. A
//! *model* is a directory that holds one.

use std::path::PathBuf;

use hiero_decoder::Limits;
use hiero_engine::internal::{LimitChanges, LoadScope, Manifest, System};
use hiero_io::Result;

use crate::console::integer_within;

/// A model directory, or the components of a system.
#[derive(clap::Args)]
pub(crate) struct SystemFlags {
    /// A directory that `hiero train` wrote
    #[arg(long, value_name = "MODEL", required_unless_present = "grammar", conflicts_with_all = ["grammar", "lm"])]
    pub model: Option<PathBuf>,
    /// A grammar that `hiero extract` wrote, for tokenized text
    #[arg(long, value_name = "GRAMMAR", requires = "lm")]
    grammar: Option<PathBuf>,
    /// A language model for --grammar, binary or ARPA; repeat for up to three
    #[arg(long, value_name = "FILE", requires = "grammar")]
    lm: Vec<PathBuf>,
    /// A file of feature weights; giving it turns the reranker off [default: the model's, or
    /// untuned ones]
    #[arg(long, value_name = "FILE")]
    pub weights: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchFlags,
}

impl SystemFlags {
    /// Opens the system, loading as much of a model as `scope` says. The search flags are not
    /// applied: the caller does that with [`SearchFlags::changes`].
    pub fn open(&self, scope: LoadScope) -> Result<System> {
        if let Some(directory) = &self.model {
            return System::open(directory, self.weights.as_deref(), scope);
        }
        let grammar = self.grammar.as_ref().expect("clap requires one of the two");
        let mut system = System::from_files(grammar, &self.lm)?;
        self.weights.iter().try_for_each(|path| system.read_weights(path))?;
        Ok(system)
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
pub(crate) struct SearchFlags {
    /// Narrow the search: about three times as fast, at some cost in quality
    #[arg(long)]
    fast: bool,
    #[arg(long, help = limit("The beam size: hypotheses tried for each number of source words covered", Limits::default().beam), value_name = "K", value_parser = integer_within(Limits::BEAM))]
    beam: Option<usize>,
    #[arg(long, help = limit("The most source words that one rule may cover", Limits::default().max_span), value_name = "N", value_parser = integer_within(Limits::SPAN))]
    max_span: Option<usize>,
    #[arg(long, help = limit("The most source words that a phrase may jump over", Limits::default().max_jump), value_name = "N", value_parser = integer_within(Limits::JUMP))]
    max_jump: Option<usize>,
    #[arg(long, help = limit("The most translation options to keep for each source side", Limits::default().max_translations), value_name = "N", value_parser = integer_within(Limits::TRANSLATIONS))]
    max_translations: Option<usize>,
}

/// The help text of a search limit.
fn limit(meaning: &str, default: usize) -> String {
    format!("{meaning} [default: the model's, or {default}]")
}

impl SearchFlags {
    pub fn changes(&self) -> LimitChanges {
        let Self { fast, beam, max_span, max_jump, max_translations } = *self;
        LimitChanges { fast, beam, max_span, max_jump, max_translations }
    }
}
