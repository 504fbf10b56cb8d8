//! `hiero grammar import` and `hiero grammar export`.

use std::path::PathBuf;

use hiero_console::Console;
use hiero_decoder::{MAX_LANGUAGE_MODELS, default_weights, read_any_weights, write_peer_weights};
use hiero_grammar::{Grammar, Toolkit, exported_features, write_text};
use hiero_nbest::Weights;
use hiero_text::store::verify_open_stores;
use hiero_text::{LineReader, OutputFile};
use itertools::{Itertools, repeat_n};
use serde_json::{Value, json};

use super::extract::write_rules;
use crate::manifest::{Manifest, WEIGHTS, grammar_file};
use crate::{Error, Result};

#[derive(Clone, Copy, clap::ValueEnum)]
enum TextFormat {
    Cdec,
    Moses,
    Joshua,
}

impl From<TextFormat> for Toolkit {
    fn from(format: TextFormat) -> Self {
        match format {
            TextFormat::Cdec => Self::Cdec,
            TextFormat::Moses => Self::Moses,
            TextFormat::Joshua => Self::Joshua,
        }
    }
}

/// Store the rules of another toolkit's grammar that are in target normalized form
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero grammar import rule-table.gz --format moses --out grammar.bin"
)]
pub(super) struct Import {
    /// The rules, one to a line
    file: PathBuf,
    /// Whose format it has [default: what its lines show]
    #[arg(long, value_enum)]
    format: Option<TextFormat>,
    /// Where to write the grammar
    #[arg(long, value_name = "GRAMMAR")]
    out: PathBuf,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Import {
    pub fn run(self, console: &Console) -> Result<()> {
        let out = OutputFile::apart_from(&self.out, [&self.file])?;
        let mut reader = LineReader::open(&self.file)?;
        let import = hiero_grammar::Import::read(&mut reader, self.format.map(Into::into))?;
        let left_out = import.left_out().collect_vec();
        let rules = write_rules(out, |out| import.write(out))?;
        let total: u64 = left_out.iter().map(|reason| reason.1).sum();
        let reasons =
            left_out.iter().map(|(why, count)| format!("\n  {count} with {why}")).join("");
        let figures =
            json!({"rules": rules, "left_out": total, "reasons": Value::from_iter(left_out)});
        let note = format!("{rules} rules kept, {total} left out{reasons}");
        console.conclude(self.json, &figures, &note, &self.out)
    }
}

/// Write the rules as text for another toolkit, and the weights that go with them
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hiero grammar export grammar.bin --format cdec > rules.txt\n  \
    hiero grammar export model --format moses --out rule-table.gz --weights-out moses.weights"
)]
pub(super) struct Export {
    /// A grammar, or a model directory
    grammar: PathBuf,
    /// Whose format to write
    #[arg(long, value_enum, default_value_t = TextFormat::Cdec)]
    format: TextFormat,
    /// Where to write the rules
    #[arg(long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// Also write the weights, in that toolkit's names and units
    #[arg(long, value_name = "FILE")]
    weights_out: Option<PathBuf>,
    /// The weights to convert [default: the model's, or untuned ones]
    #[arg(long, value_name = "FILE", requires = "weights_out")]
    weights: Option<PathBuf>,
}

impl Export {
    pub fn run(self, console: &Console) -> Result<()> {
        if self.out == *"-" && self.weights_out.as_ref() == Some(&self.out) {
            return Err(Error::Usage(
                "the rules and the weights cannot both go to standard output".into(),
            ));
        }
        let (path, toolkit) = (grammar_file(&self.grammar), self.format.into());
        let manifest = self.grammar.is_dir().then(|| Manifest::read(&self.grammar)).transpose()?;
        let parts = manifest.as_ref().map(|manifest| manifest.files(&self.grammar)).transpose()?;
        let inputs = || parts.iter().flatten().chain([&path]).chain(&self.weights);
        let out = OutputFile::apart_from(&self.out, inputs().chain(&self.weights_out))?;
        let grammar = Grammar::open(&path)?;
        verify_open_stores()?;
        if manifest.as_ref().is_some_and(|manifest| !manifest.text.pretokenized) {
            console.warn("the model reads raw text, so its rules are for the output of `hiero tokenize`, in lower case and without spacing marks on the source side");
        }
        if let Some(weights_out) = &self.weights_out {
            let out = OutputFile::apart_from(weights_out, inputs())?;
            let given = self.weights.clone().or(manifest.map(|_| self.grammar.join(WEIGHTS)));
            let (weights, columns) =
                (weights(&grammar, given)?, exported_features(&grammar, toolkit));
            let is_weighed =
                |name: &&str| weights.position(name).is_ok_and(|at| weights.values()[at] != 0.0);
            if let Some(lm) = ["ClassModel", "LanguageModel2"].into_iter().find(is_weighed) {
                console.warn(&format!(
                    "the weights were tuned with {lm} too; without that LM, tune them again"
                ));
            }
            out.write(|out| write_peer_weights(&weights, toolkit, &columns, out))?;
        }
        out.write(|out| write_text(&grammar, toolkit, out))
    }
}

/// Those in the `given` file, which may be for any LMs, or else the untuned ones for one LM.
fn weights(grammar: &Grammar, given: Option<PathBuf>) -> Result<Weights> {
    let Some(path) = given else {
        return Ok(default_weights([false].into_iter(), grammar.starting_weights(), false));
    };
    let all = [false, true].into_iter().flat_map(|kind| repeat_n(kind, MAX_LANGUAGE_MODELS));
    read_any_weights(
        &default_weights(all, grammar.starting_weights(), false),
        &mut LineReader::open(&path)?,
    )
}
