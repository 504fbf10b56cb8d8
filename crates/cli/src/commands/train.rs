//! `hiero train`: runs the whole training pipeline, and prints its summary.
//!
//! A *hybrid* is a statistical system whose candidates a Transformer adds to and rescores.

use std::path::{Path, PathBuf};

use hiero_engine::internal::DevPaths;
use hiero_engine::{Summary, Training};
use hiero_io::Result;
use indicatif::{HumanBytes, HumanCount};
use itertools::Itertools;
use serde_json::json;

use super::tune::describe_score;
use crate::console::{Console, observer};
use crate::flags::bitext::BitextFlags;
use crate::flags::train_settings::SettingsFlags;

/// Train a translation system on parallel text
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero train --src train.de --tgt train.en --dev-src dev.de --dev-ref dev.en --out model"
)]
pub(super) struct Train {
    #[command(flatten)]
    bitext: BitextFlags,
    /// The source text of a dev set for tuning [default: pairs held out of the training text]
    #[arg(long, value_name = "FILE", requires = "dev_ref")]
    dev_src: Option<PathBuf>,
    /// The dev set's references, one file for each
    #[arg(long, value_name = "FILE", requires = "dev_src", num_args = 1..)]
    dev_ref: Vec<PathBuf>,
    /// The directory to write the model to; it must be new, empty or an earlier model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Monolingual text in the target language, for an additional language model; may be repeated
    #[arg(long, value_name = "FILE")]
    mono: Vec<PathBuf>,
    /// A word alignment to use instead of aligning the text; repeat to pool the rules from several
    #[arg(long, value_name = "FILE")]
    align: Vec<PathBuf>,
    /// A language model, binary or ARPA, to use in place of one built from the target text
    #[arg(long, value_name = "FILE")]
    lm: Option<PathBuf>,
    /// A Transformer from `hiero nmt train`, which adds and rescores candidates; the result is a
    /// hybrid, and --from and --to must be the Transformer's names for its languages
    #[arg(long, value_name = "NMT", requires_all = ["from", "to", "dev_src"])]
    nmt: Option<PathBuf>,
    /// Report the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Train {
    pub fn run(self, console: &Console) -> Result<()> {
        let dev = self.dev_src.map(|source| DevPaths { source, references: self.dev_ref });
        let mut training = Training::from_text(self.bitext.text(), dev);
        training.monolingual = self.mono;
        training.alignments = self.align;
        training.language_model = self.lm;
        training.transformer = self.nmt;
        training.settings = self.settings.settings();
        training.source_language = self.bitext.languages.from;
        training.target_language = self.bitext.languages.to;
        training.skip_checks = self.bitext.checks.skip_checks;
        let summary = training.run(&self.out, &observer(console))?;
        console.summarize(self.json, &json!(summary), &describe(&summary, &self.out), Path::new(""))
    }
}

/// The summary as text. Its `steps` are the pipeline's stages, and its `dev_score` is the dev set's
/// score by the tuning metric, if that is not BLEU.
pub(super) fn describe(summary: &Summary, model: &Path) -> String {
    let times =
        summary.steps.iter().map(|step| format!("{} {:.1} s", step.name, step.seconds)).join(", ");
    let bleu = summary.bleu();
    let scores = match summary.dev_sentences {
        0 => "weights   not tuned".to_owned(),
        _ => [&bleu].into_iter().chain(&summary.dev_score).map(describe_score).join("\n"),
    };
    let text = match summary.contains_text {
        true => {
            "\ntext      the model contains its training text; `hiero ship` makes a copy without it"
        }
        false => "",
    };
    let learned = match summary.learned_pairs {
        0 => String::new(),
        count => format!(
            "\nlearned   again, the pairs that the earlier model had learned: {}",
            HumanCount(count as u64)
        ),
    };
    format!(
        "model     {} ({})\nsize      {} pairs, {} rules, {} n-grams{text}{learned}\ntime      {times}\n{scores}{}{}",
        model.display(),
        HumanBytes(summary.bytes),
        HumanCount(summary.pairs as u64),
        HumanCount(summary.rules),
        HumanCount(summary.ngrams),
        summary.reranking.iter().map(|report| format!("\nreranker  {report}")).join(""),
        summary.hybrid.iter().map(|report| format!("\nhybrid    {report}")).join(""),
    )
}
