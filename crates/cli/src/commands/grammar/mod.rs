//! `hiero grammar`: merges, filters, imports and exports stored grammars.

mod exchange;

use std::path::{Path, PathBuf};

use hiero_corpus::{SentenceReader, Side, check_word_count};
use hiero_decoder::Limits;
use hiero_engine::internal::{GRAMMAR, Keys, TextProcessing, lock_model, output_file, progress};
use hiero_grammar::{AdaptedGrammar, Grammar, merge_parts, write_filtered};
use hiero_io::directory::DirectoryLock;
use hiero_io::{Error, OutputFile, Result};

use super::extract::write_grammar;
use crate::console::{Console, observer};
use crate::flags::grammar_source::GrammarSource;
use crate::flags::memory::MemoryFlags;
use exchange::{Export, Import};

/// Work with a stored grammar
#[derive(clap::Subcommand)]
pub(super) enum GrammarCommand {
    Import(Import),
    Export(Export),
    Merge(Merge),
    Filter(Filter),
}

/// Merge the parts that `hiero extract --shard` wrote into one grammar
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero grammar merge 1.part 2.part --out grammar.bin")]
pub(super) struct Merge {
    /// The parts, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// Where to write the grammar
    #[arg(long, value_name = "GRAMMAR")]
    out: PathBuf,
    #[command(flatten)]
    memory: MemoryFlags,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

/// Keep only the rules that can apply to a given text; its translation does not change
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero grammar filter grammar.bin --src test.de --out test.bin")]
pub(super) struct Filter {
    /// A grammar, or a model directory
    grammar: PathBuf,
    /// The source text, in the form that `hiero decode` takes
    #[arg(long, value_name = "FILE")]
    src: PathBuf,
    /// Where to write the smaller grammar
    #[arg(long, value_name = "GRAMMAR")]
    out: PathBuf,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl GrammarCommand {
    pub fn run(self, console: &Console) -> Result<()> {
        match self {
            Self::Import(command) => command.run(console),
            Self::Export(command) => command.run(console),
            Self::Merge(command) => command.run(console),
            Self::Filter(command) => command.run(console),
        }
    }
}

impl Merge {
    fn run(self, console: &Console) -> Result<()> {
        let out = output_file(&self.out, &self.parts)?;
        let (scratch, observer) = (self.memory.scratch(&self.out)?, observer(console));
        console.start_stage("merge");
        let progress = progress(&observer);
        let extraction = merge_parts(&self.parts, &scratch, &progress)?;
        write_grammar((out, &self.out), |out| extraction.write(out), self.json, console)
    }
}

impl Filter {
    fn run(self, console: &Console) -> Result<()> {
        let GrammarSource { grammar, manifest, files } = GrammarSource::open(&self.grammar)?;
        if manifest.as_ref().is_some_and(|manifest| manifest.pivots) {
            let message = "it is a chain of two systems; filter each before they are combined";
            return Err(Error::file(self.grammar.display(), message));
        }
        let inputs = files.iter().chain([&self.src]);
        let lock = lock_model_with_same_grammar(&self.out, &grammar)?;
        let out = match lock {
            Some(_) => OutputFile::create_distinct_from(&self.out, inputs)?,
            None => output_file(&self.out, inputs)?,
        };
        let text = manifest
            .map_or_else(TextProcessing::none, |manifest| manifest.text.for_grammar(&grammar));
        let mut reader = SentenceReader::open(&self.src, Side::Source)?;
        let mut sentences = Vec::new();
        while let Some(line) = reader.next_line()? {
            let line = text.reader().read(line);
            check_word_count(line.tokens.len()).map_err(|message| reader.error(message))?;
            // A key is the form under which the grammar knows a token, such as its usual case.
            let keys = Keys::new(&line, &text, &AdaptedGrammar::new(&grammar, None));
            sentences.push(
                keys.words().iter().map(|word| grammar.source_words().id(word.key)).collect(),
            );
        }
        // No `--max-span` can exceed this, so the filtered grammar serves any search.
        let max_gap = *Limits::SPAN.end();

        if grammar.is_indexed() {
            console
                .note("the filtered grammar contains the training pairs whose source is in --src");
        }
        write_grammar(
            (out, &self.out),
            |out| write_filtered(&grammar, &sentences, max_gap, out),
            self.json,
            console,
        )
    }
}

/// If `path` is the grammar file of a model, and that grammar has the same origin as `grammar`,
/// locks the model. The *origin* is the checksum of a grammar before any filtering. This is the one
/// case in which a command may overwrite a model's file: a filtered grammar can replace the grammar
/// that it came from.
fn lock_model_with_same_grammar(path: &Path, grammar: &Grammar) -> Result<Option<DirectoryLock>> {
    let model = Path::new(".").join(path).with_file_name("");
    let is_copy = path.ends_with(GRAMMAR)
        && GrammarSource::open(&model).is_ok_and(|copy| copy.grammar.origin() == grammar.origin());
    is_copy.then(|| lock_model(&model)).transpose()
}
