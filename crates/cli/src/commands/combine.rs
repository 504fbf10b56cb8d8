//! `hiero combine`.

use std::path::{Path, PathBuf};

use hiero_engine::TrainSettings;
use hiero_engine::internal::{Combination, DevFiles};
use hiero_io::Result;
use serde_json::json;

use crate::console::{Console, observer};
use crate::flags::bitext::CheckFlag;
use crate::flags::languages::LanguageFlags;

/// Chain two systems through a pivot language, or join a system and a Transformer, as one model
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hiero combine --model de-en --then en-vi --out de-vi\n  \
    hiero combine --model de-en --then en-vi --nmt nmt --from de --to vi \\\n    \
    --dev-src dev.de --dev-ref dev.vi --out hybrid",
    group = clap::ArgGroup::new("with").args(["then", "nmt"]).required(true).multiple(true)
)]
pub(super) struct Combine {
    /// A directory that `hiero train` wrote
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    /// A second one, which translates the first's output
    #[arg(long, value_name = "MODEL")]
    then: Option<PathBuf>,
    /// A Transformer from `hiero nmt train`, to add candidates and score them: the result is a hybrid
    #[arg(long, value_name = "NMT", requires = "dev_src")]
    nmt: Option<PathBuf>,
    #[command(flatten)]
    languages: LanguageFlags,
    /// The source of a dev set that the Transformer was not trained on
    #[arg(long, value_name = "FILE", requires_all = ["nmt", "dev_ref"])]
    dev_src: Option<PathBuf>,
    /// Its reference translations, one file for each
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "dev_src")]
    dev_ref: Vec<PathBuf>,
    #[command(flatten)]
    checks: CheckFlag,
    /// The directory to write the model to: new, empty or an earlier model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// The seed of all that is random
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
        console.conclude(self.json, &json!({"hybrid": report}), &note, Path::new(""))
    }
}
