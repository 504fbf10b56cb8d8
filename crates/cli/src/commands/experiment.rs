//! `hiero experiment`: the flags for [`crate::experiment`].

use std::path::PathBuf;

use hiero_io::{Error, Result};
use serde_json::json;

use crate::console::{CommonFlags, Console, print};
use crate::experiment::REPORT;
use crate::flags::bitext::CheckFlag;

/// Train, run and compare the systems that a TOML file lists; a rerun does only what is missing
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero experiment experiments/multi30k.toml --data data --out results"
)]
pub(super) struct Experiment {
    /// The config file, which lists the corpora, directions and systems
    #[arg(value_name = "CONFIG.toml")]
    config: PathBuf,
    /// The directory for models, translations and the report; it must be new, empty or an earlier
    /// experiment
    #[arg(long, value_name = "DIR", required_unless_present = "check")]
    out: Option<PathBuf>,
    /// The directory that the config's paths are relative to [default: the config's directory]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The random seed of every training, in place of any in the config [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Only check the config and its files, and list what would be compared
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    checks: CheckFlag,
    /// Report as JSON
    #[arg(long, conflicts_with = "check")]
    json: bool,
}

impl Experiment {
    pub fn run(self, common: CommonFlags, console: &Console) -> Result<()> {
        let program = crate::invocation::program().map_err(|cause| Error::io("hiero", cause))?;
        let experiment = crate::experiment::Experiment::open(
            &self.config,
            self.data.as_deref(),
            program,
            self.seed,
            self.checks.skip_checks,
            console,
        )?;
        console.clear();
        let Some(out) = self.out.filter(|_| !self.check) else { return print(experiment.plan()) };
        let report = experiment.run(&out, common.arguments(), console)?;
        print(if self.json { json!(report).to_string() } else { report.summary() })?;
        console.note(&format!("the report is {}", out.join(REPORT).display()));
        Ok(())
    }
}
