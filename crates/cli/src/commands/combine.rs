//! `hiero combine`: builds a pivot or a hybrid from trained models.
//!
//! A *pivot* chains two statistical systems, its *legs*, through a third language. A *hybrid* is a
//! system or a pivot whose candidates a Transformer adds to and rescores.

use std::path::{Path, PathBuf};

use hiero_engine::TrainSettings;
use hiero_engine::internal::{Combination, DevFiles};
use hiero_io::Result;
use serde_json::json;

use crate::console::{Console, observer};
use crate::flags::bitext::CheckFlag;
use crate::flags::languages::LanguageFlags;

/// Make one model of two systems chained through a pivot language, or of a system and a Transformer
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hiero combine --model de-en --then en-vi --out de-vi\n  \
    hiero combine --model de-en --then en-vi --nmt nmt --from de --to vi \\\n    \
    --dev-src dev.de --dev-ref dev.vi --out hybrid",
    group = clap::ArgGroup::new("with").args(["then", "nmt"]).required(true).multiple(true)
)]
#[command(mut_arg("from", |from| from.requires("to")), mut_arg("to", |to| to.requires("from")))]
pub(super) struct Combine {
    /// A directory that `hiero train` wrote
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    /// A second model, which translates the output of --model
    #[arg(long, value_name = "MODEL")]
    then: Option<PathBuf>,
    /// A Transformer from `hiero nmt train`, which adds and rescores candidates; the result is a
    /// hybrid
    #[arg(long, value_name = "NMT", requires = "dev_src")]
    nmt: Option<PathBuf>,
    #[command(flatten)]
    languages: LanguageFlags,
    /// The source text of a dev set for tuning the hybrid; the Transformer must not have been
    /// trained on it
    #[arg(long, value_name = "FILE", requires_all = ["nmt", "dev_ref"])]
    dev_src: Option<PathBuf>,
    /// The dev set's references, one file for each
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "dev_src")]
    dev_ref: Vec<PathBuf>,
    #[command(flatten)]
    checks: CheckFlag,
    /// The directory to write the model to; it must be new, empty or an earlier model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// The random seed
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().seed)]
    seed: u64,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Combine {
    pub fn run(self, console: &Console) -> Result<()> {
        let (first_leg, model) = match self.then {
            Some(second) => (Some(self.model), second),
            None => (None, self.model),
        };
        let dev = self.dev_src.map(|source| DevFiles::read(&source, &self.dev_ref)).transpose()?;
        let combination = Combination {
            first_leg,
            model,
            languages: self.languages.languages(),
            neural: self.nmt.zip(dev),
            checks: !self.checks.skip_checks,
            seed: self.seed,
        };
        let report = combination.run(&self.out, &observer(console))?;
        let line = report.as_ref().map(|report| format!("\nhybrid    {report}"));
        let note = format!("model     {}{}", self.out.display(), line.unwrap_or_default());
        console.summarize(self.json, &json!({"hybrid": report}), &note, Path::new(""))
    }
}
