//! `hiero extract`: extracts a grammar from an aligned corpus.
//!
//! With `--shard`, it extracts the rules of one *shard*, the Kth of N ranges of lines, and writes
//! their counts to a *part*: a file that `hiero grammar merge` joins with the other shards' parts.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hiero_corpus::Shard;
use hiero_engine::internal::{output_file, progress, read_alignments};
use hiero_grammar::{ExtractSettings, IndexBuilder, IndexSettings, Part, extract};
use hiero_io::{Error, OutputFile, Result, strip_compression_extension};
use serde_json::json;

use crate::console::{Console, observer};
use crate::flags::bitext::BitextFlags;
use crate::flags::memory::MemoryFlags;
use crate::flags::rules::RuleFlags;

/// Extract and score the rules of tokenized, aligned text
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero extract --src train.de --tgt train.en --align train.align --out grammar.bin"
)]
pub(super) struct Extract {
    #[command(flatten)]
    bitext: BitextFlags,
    /// The word alignment of the text; repeat to pool the rules from several
    #[arg(long, value_name = "FILE", required = true)]
    align: Vec<PathBuf>,
    /// Where to write the grammar
    #[arg(long, value_name = "GRAMMAR")]
    out: PathBuf,
    #[command(flatten)]
    rules: RuleFlags,
    /// Write an indexed grammar: it is far smaller, contains the text, and extracts rare rules from
    /// that on demand
    #[arg(long, conflicts_with = "shard")]
    index: bool,
    /// Extract from only the Kth of N ranges of lines, and write a part for `hiero grammar merge`
    #[arg(long, value_name = "K/N", conflicts_with = "json")]
    shard: Option<Shard>,
    #[command(flatten)]
    memory: MemoryFlags,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Extract {
    pub fn run(self, console: &Console) -> Result<()> {
        let name = self.out.to_string_lossy();
        if self.shard.is_some() && strip_compression_extension(&name) != name {
            let message = "a compressed part cannot be merged; give a name without that ending";
            return Err(Error::file(self.out.display(), message));
        }
        let out = output_file(&self.out, self.bitext.files().chain(&self.align))?;
        let scratch = self.memory.scratch(&self.out)?;
        let corpus = self.bitext.read(console)?;
        let alignments = read_alignments(&self.align, &corpus)?;
        console.start_stage("extract");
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
        if self.index {
            let settings = (settings, IndexSettings::for_corpus(corpus.source().tokens().len()));
            let builder = IndexBuilder::new(&corpus, &alignments, settings, &scratch, &progress)?;
            return write_grammar((out, &self.out), |out| builder.write(out), self.json, console);
        }
        let extraction = extract(&corpus, &alignments, settings, &scratch, &progress)?;
        write_grammar((out, &self.out), |out| extraction.write(out), self.json, console)
    }
}

/// Writes a grammar to `out`, whose name is `path`, and reports its size. `write` returns the
/// number of rules.
pub(super) fn write_grammar(
    (out, path): (OutputFile, &Path),
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<u64>,
    json: bool,
    console: &Console,
) -> Result<()> {
    let rules = write_rules(out, write)?;
    console.summarize(json, &json!({"rules": rules}), &format!("{rules} rules"), path)
}

/// Writes a grammar to `out`, and returns the number of rules that `write` reports.
pub(super) fn write_rules(
    out: OutputFile,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<u64>,
) -> Result<u64> {
    let mut rules = 0;
    out.write(|out| write(out).map(|written| rules = written)).map(|()| rules)
}
