//! `hiero rerank train`, `apply` and `merge`.
//!
//! The reranker is the voted perceptron of Watanabe et al. (2006). Its features come in *groups*,
//! which `--features` lists. A *splice* is the model's best translation with the other system's
//! words in some of the places where the two differ.

mod list_files;

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hiero_engine::TrainSettings;
use hiero_engine::internal::{GRAMMAR, LoadScope, System, output_file};
use hiero_grammar::Grammar;
use hiero_io::{Error, Result};
use hiero_metrics::{Criterion, Preprocessing, Tokenization, TuningMetric};
use hiero_nbest::ListFile;
use hiero_rerank::{Combination, Group, Learner, Objective, Reranker, Settings, Tables};
use itertools::Itertools;
use list_files::{apply, merge, read_training_lists};
use serde_json::json;

use crate::console::{Console, STDOUT, integer_within, observer, real_within};
use crate::flags::tuning::metric_parser;

/// Learn to reorder N-best lists, hiero's or those of Moses, cdec and Joshua
#[derive(clap::Subcommand)]
pub(super) enum Rerank {
    Train(Train),
    Apply(Apply),
    Merge(Merge),
}

#[derive(clap::Args)]
struct ListFlags {
    /// The N-best lists, as text or as JSON lines
    #[arg(long, value_name = "FILE")]
    nbest: PathBuf,
    /// The tokenized source text, which the AL features need; JSON lists already contain it
    #[arg(long, value_name = "FILE")]
    src: Option<PathBuf>,
}

/// Train a reranker, the ranking voted perceptron, on N-best lists with references
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero rerank train --nbest dev.nbest --ref dev.en --src dev.de --grammar grammar.bin --out reranker.bin"
)]
pub(super) struct Train {
    #[command(flatten)]
    lists: ListFlags,
    /// The reference translations, one file for each
    #[arg(long = "ref", value_name = "FILE", required = true, num_args = 1..)]
    references: Vec<PathBuf>,
    /// A grammar, whose lexical tables the AL features use to align words
    #[arg(long, value_name = "GRAMMAR")]
    grammar: Option<PathBuf>,
    /// Where to write the reranker
    #[arg(long, value_name = "RERANKER")]
    out: PathBuf,
    /// The feature groups, separated by commas: SC (scores), AL (aligned words), RU (rules), NG
    /// (n-grams) [default: all that the lists support]
    #[arg(long, value_name = "GROUPS", value_delimiter = ',')]
    features: Vec<Group>,
    /// The metric to maximize; chrf suits languages with long words
    #[arg(long, value_name = "NAME", default_value = "bleu", value_parser = metric_parser())]
    metric: TuningMetric,
    /// How each list updates the weights: by the ranking perceptron, or along the gradient of its
    /// expected score, which learns more from thousands of lists
    #[arg(long, value_name = "NAME", default_value = "perceptron",
        value_parser = PossibleValuesParser::new(["perceptron", "risk"]).map(|name| if name == "risk" { Learner::Risk } else { Learner::Perceptron }))]
    learner: Learner,
    /// What the updates optimize: the approximated corpus score of Watanabe et al. (2006), or each
    /// sentence's own score
    #[arg(long, value_name = "SCORE", default_value = "approximated",
        value_parser = PossibleValuesParser::new(["approximated", "sentence"]).map(|name| if name == "sentence" { Objective::Sentence } else { Objective::Approximated }))]
    objective: Objective,
    /// The step size of an epoch's updates, from 0.0001 to 100 [default: chosen on held-out lists]
    #[arg(long, value_name = "X", value_parser = real_within(1e-4..=100.0))]
    step: Option<f64>,
    /// Start from the dense weights that maximize the expected score; this helps with few features
    /// and few lists
    #[arg(long)]
    warm_start: bool,
    /// The number of passes over the lists [default: chosen on held-out lists]
    #[arg(long, value_name = "N", value_parser = integer_within(1..=100))]
    epochs: Option<usize>,
    /// How to combine the weights of the epochs [default: chosen on held-out lists]
    #[arg(long, value_name = "HOW",
        value_parser = PossibleValuesParser::new(["voting", "averaging"]).map(|name| if name == "voting" { Combination::Voting } else { Combination::Averaging }))]
    combine: Option<Combination>,
    /// The tokenizer for BLEU and WER; use 13a for raw references
    #[arg(long, value_name = "NAME", default_value = "none",
        value_parser = PossibleValuesParser::new(Tokenization::ALL.map(|t| t.name())).try_map(|name| name.parse::<Tokenization>()))]
    tokenize: Tokenization,
    /// Ignore case in the metric and in WER
    #[arg(long)]
    lowercase: bool,
    /// The random seed for shuffling the lists
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().seed)]
    seed: u64,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

/// Rerank N-best lists, and write each list's best translation
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero rerank apply --nbest test.nbest --src test.de --reranker reranker.bin > test.en"
)]
pub(super) struct Apply {
    #[command(flatten)]
    lists: ListFlags,
    /// A reranker from `hiero rerank train`, or a model's reranker.bin
    #[arg(long, value_name = "RERANKER")]
    reranker: PathBuf,
    /// Write the whole lists, in their new order and with their new scores
    #[arg(long)]
    list: bool,
}

/// Merge a model's N-best lists with another system's, add splices of their candidates, and write
/// all with common features as JSON lines
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero rerank merge --model model --src dev.de --nbest neural.nbest > merged.nbest"
)]
pub(super) struct Merge {
    /// A directory that `hiero train` wrote
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    /// The source text, in the form that `hiero decode` takes
    #[arg(long, value_name = "FILE")]
    src: PathBuf,
    /// The other system's lists, such as those of `hiero nmt translate --nbest 8`
    #[arg(long, value_name = "FILE")]
    nbest: PathBuf,
}

impl Rerank {
    pub fn run(self, console: &Console) -> Result<()> {
        match self {
            Self::Train(command) => command.run(console),
            Self::Merge(Merge { model, src, nbest }) => {
                // No other weights are given, and the scope leaves out any Transformer that the
                // model has.
                let system = System::open(&model, None, LoadScope::Statistical)?;
                let out = &mut std::io::BufWriter::new(std::io::stdout().lock());
                merge(
                    system,
                    ListFile::open_checked(&nbest, Some(&src))?,
                    (STDOUT, out),
                    &observer(console),
                )
            }
            Self::Apply(Apply { lists, reranker, list }) => {
                let reranker = open_with_tables(&reranker)?;
                let file = ListFile::open_checked(&lists.nbest, lists.src.as_deref())?;
                let out = &mut std::io::BufWriter::new(std::io::stdout().lock());
                apply(&reranker, file, list, (STDOUT, out), &observer(console))
            }
        }
    }
}

/// Opens a reranker. That of a model takes its lexical tables from the grammar beside it.
fn open_with_tables(path: &Path) -> Result<Reranker> {
    let reranker = Reranker::open(path)?;
    if !reranker.lacks_tables() {
        return Ok(reranker);
    }
    let beside = path.with_file_name(GRAMMAR);
    let grammar = beside.exists().then(|| Grammar::open(&beside)).transpose()?;
    match grammar.as_ref().map(Grammar::lexical_tables).filter(|tables| reranker.shares(tables)) {
        Some(tables) => Ok(reranker.with_tables(tables)),
        None => Err(Error::file(
            path.display(),
            format!(
                "it is a model's reranker, and needs that model's {GRAMMAR} in the same directory"
            ),
        )),
    }
}

impl Train {
    fn run(self, console: &Console) -> Result<()> {
        let ListFlags { nbest, src } = &self.lists;
        let out = output_file(
            &self.out,
            self.references.iter().chain([nbest]).chain(src).chain(&self.grammar),
        )?;
        let grammar = self.grammar.as_deref().map(Grammar::open).transpose()?;
        let tables = grammar.as_ref().map(Grammar::lexical_tables);
        let preprocessing =
            Preprocessing { tokenization: self.tokenize, lowercase: self.lowercase };
        let criterion = Criterion { metric: self.metric, preprocessing };
        console.start_stage("read");
        let file = ListFile::open_checked(nbest, src.as_deref())?;
        let (groups, lists) = read_training_lists(
            file,
            &self.references,
            criterion,
            (&self.features, tables),
            &observer(console),
        )?;
        console.start_stage("rerank");
        let settings = Settings {
            groups,
            metric: self.metric,
            learner: self.learner,
            min_lists: 1,
            objective: self.objective,
            warm_start: self.warm_start,
            step: self.step.map(|step| step as f32),
            epochs: self.epochs,
            combination: self.combine,
            seed: self.seed,
            base_weights: None,
        };
        let (reranker, report) =
            hiero_rerank::train(&lists, &settings, tables.map(Tables::Copied))?;
        grammar.iter().try_for_each(Grammar::check_unchanged)?;
        out.write(|out| reranker.write(out))?;

        let groups = settings.groups.iter().map(|group| group.name()).collect_vec();
        let largest_weights = &report.largest_weights;
        let signature = criterion.scorer().signature(self.references.len());
        let note = format!(
            "features  {}\n{:10}{:.2} as ranked, {:.2} by the oracle ({signature})\nreranker  {}{}",
            groups.join(", "),
            self.metric,
            report.baseline_score,
            report.oracle_score,
            report,
            largest_weights.iter().map(|(name, weight)| format!("\n{weight:+9.4} {name}")).join(""),
        );
        let mut results = json!(report);
        (results["groups"], results["heaviest"], results["signature"]) =
            (json!(groups), json!(largest_weights), json!(signature));
        console.summarize(self.json, &results, &note, &self.out)
    }
}
