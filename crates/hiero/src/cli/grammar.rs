//! `hiero extract` and `hiero grammar`.

use std::path::{Path, PathBuf};

use hiero_console::{Console, within};
use hiero_grammar::{ExtractSettings, Grammar, MAX_GAPS, extract, write_cdec};
use hiero_text::{OutputFile, write_file};
use serde_json::json;

use super::align::Bitext;
use super::observer;
use crate::Result;
use crate::event::progress;
use crate::manifest::GRAMMAR;
use crate::steps::read_alignments;

/// Extract and score the rules of tokenized, aligned text
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero extract --src train.de --tgt train.en --align train.align --out grammar.bin"
)]
pub(super) struct Extract {
    #[command(flatten)]
    bitext: Bitext,
    /// Its word alignment; repeat to pool the rules of several
    #[arg(long, value_name = "FILE", required = true)]
    align: Vec<PathBuf>,
    /// Where to write the grammar
    #[arg(long, value_name = "GRAMMAR")]
    out: PathBuf,
    #[command(flatten)]
    rules: RuleFlags,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

/// The flags that choose which rules are extracted.
#[derive(clap::Args)]
pub(super) struct RuleFlags {
    /// The most gaps in a rule; 0 gives plain phrases
    #[arg(long, value_name = "N", default_value_t = MAX_GAPS, value_parser = within(0..=MAX_GAPS))]
    pub max_gaps: usize,
    /// Leave out rules with gaps that occur fewer than N times over all alignments [default: 1; for
    /// the views that train aligns itself, their number]
    #[arg(long, value_name = "N", value_parser = within(1..=1_000_000))]
    pub min_gapped_count: Option<usize>,
}

impl Extract {
    pub fn run(self, console: &Console) -> Result<()> {
        let out = OutputFile::apart_from(&self.out, self.bitext.files().chain(&self.align))?;
        let corpus = self.bitext.read(console)?;
        let alignments = read_alignments(&self.align, &corpus)?;
        console.step("extract");
        let observer = observer(console);
        let progress = progress(&observer);
        let settings = ExtractSettings {
            max_gaps: self.rules.max_gaps,
            min_gapped_count: self.rules.min_gapped_count.unwrap_or(1),
        };
        let extraction = extract(&corpus, &alignments, settings, &progress)?;
        out.write(|out| extraction.write(out))?;
        let rules = extraction.rule_count();
        console.conclude(self.json, &json!({"rules": rules}), &format!("{rules} rules"), &self.out)
    }
}

/// Work with a stored grammar
#[derive(clap::Subcommand)]
pub(super) enum GrammarCommand {
    /// Write the rules as text to standard output
    #[command(after_help = "Example:\n  hiero grammar export model/grammar.bin --format cdec")]
    Export {
        /// A grammar, or a model directory
        grammar: PathBuf,
        /// The text format
        #[arg(long, value_enum, default_value_t = TextFormat::Cdec)]
        format: TextFormat,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum TextFormat {
    Cdec,
}

impl GrammarCommand {
    pub fn run(self) -> Result<()> {
        let Self::Export { grammar, format: TextFormat::Cdec } = self;
        let grammar =
            Grammar::open(&if grammar.is_dir() { grammar.join(GRAMMAR) } else { grammar })?;
        write_file(Path::new("-"), |out| write_cdec(&grammar, out))
    }
}
