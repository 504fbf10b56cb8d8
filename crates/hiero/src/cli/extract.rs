//! `hiero extract`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hiero_console::{Console, within};
use hiero_grammar::{ExtractSettings, MAX_GAPS, Part, extract};
use hiero_text::{OutputFile, Shard, without_compression};
use serde_json::json;

use super::bitext::BitextFlags;
use super::memory::MemoryFlags;
use super::observer;
use crate::event::progress;
use crate::steps::read_alignments;
use crate::{Error, Result};

/// Extract and score the rules of tokenized, aligned text
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero extract --src train.de --tgt train.en --align train.align --out grammar.bin"
)]
pub(super) struct Extract {
    #[command(flatten)]
    bitext: BitextFlags,
    /// Its word alignment; repeat to pool the rules of several
    #[arg(long, value_name = "FILE", required = true)]
    align: Vec<PathBuf>,
    /// Where to write the grammar
    #[arg(long, value_name = "GRAMMAR")]
    out: PathBuf,
    #[command(flatten)]
    rules: RuleFlags,
    /// Count only the Kth of N ranges of lines, and write a part for `hiero grammar merge`
    #[arg(long, value_name = "K/N", conflicts_with = "json")]
    shard: Option<Shard>,
    #[command(flatten)]
    memory: MemoryFlags,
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
    /// Leave out any rule that occurs fewer than N times, but those for a single word
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = within(1..=1_000_000))]
    pub min_count: usize,
}

impl Extract {
    pub fn run(self, console: &Console) -> Result<()> {
        let name = self.out.to_string_lossy();
        if self.shard.is_some() && without_compression(&name) != name {
            let message = "a compressed part cannot be merged; give a name without that ending";
            return Err(Error::file(self.out.display(), message));
        }
        let out = OutputFile::apart_from(&self.out, self.bitext.files().chain(&self.align))?;
        let scratch = self.memory.scratch(&self.out)?;
        let corpus = self.bitext.read(console)?;
        let alignments = read_alignments(&self.align, &corpus)?;
        console.step("extract");
        let observer = observer(console);
        let progress = progress(&observer);
        let settings = ExtractSettings {
            max_gaps: self.rules.max_gaps,
            min_gapped_count: self.rules.min_gapped_count.unwrap_or(1),
            min_count: self.rules.min_count,
        };
        if let Some(shard) = self.shard {
            let part = Part::extract(&corpus, &alignments, (shard, settings), &scratch, &progress)?;
            return out.write(|out| part.write(out));
        }
        let extraction = extract(&corpus, &alignments, settings, &scratch, &progress)?;
        write_grammar((out, &self.out), |out| extraction.write(out), self.json, console)
    }
}

/// Writes `out`, which is at `path`, and reports the number of rules that `write` returns.
pub(super) fn write_grammar(
    (out, path): (OutputFile, &Path),
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<u64>,
    json: bool,
    console: &Console,
) -> Result<()> {
    let rules = write_rules(out, write)?;
    console.conclude(json, &json!({"rules": rules}), &format!("{rules} rules"), path)
}

/// Writes `out`, and gives the number of rules that `write` returns.
pub(super) fn write_rules(
    out: OutputFile,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<u64>,
) -> Result<u64> {
    let mut rules = 0;
    out.write(|out| write(out).map(|written| rules = written)).map(|()| rules)
}
