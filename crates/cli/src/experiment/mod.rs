//! An experiment: corpora, directions and systems in; models, translations and one report out.
//!
//! The work is done by `hiero`'s own commands. Each product is named after a checksum of the command
//! that makes it, whose inputs are named in the same way, so what exists is what need not be done.

mod calls;
mod config;
mod corpora;
mod curves;
mod flags;
mod models;
mod results;
mod settings_check;
mod system;
mod workspace;

use std::path::{Path, PathBuf};

use config::Config;
use corpora::Corpora;
use hiero_io::Result;
use hiero_report::Report;
use models::Models;
use workspace::Workspace;

use crate::console::Console;

pub use results::{REPORT, summary};

/// An experiment whose settings and inputs have all been checked.
pub struct Experiment {
    config: Config,
    corpora: Corpora,
    program: PathBuf,
    skips_checks: bool,
}

impl Experiment {
    /// Reads the `config`, and all the files that it names, which are under `data` or else beside it.
    /// `program` is `hiero`. With `skips_checks`, text that only looks wrong is accepted.
    pub fn open(
        config: &Path,
        data: Option<&Path>,
        program: PathBuf,
        skips_checks: bool,
        console: &Console,
    ) -> Result<Self> {
        let config = Config::read(config, data)?;
        settings_check::check(&config)?;
        console.step("read");
        let corpora = Corpora::read(&config, !skips_checks)?;
        corpora.warnings.iter().for_each(|warning| console.warn(warning));
        Ok(Self { config, corpora, program, skips_checks })
    }

    /// Each direction with the systems that will translate it, a line each.
    pub fn plan(&self) -> String {
        self.config.plan()
    }

    /// Makes what `out` lacks, and writes the results there. Each command is given the `common` flags.
    pub fn run(self, out: &Path, common: Vec<String>, console: &Console) -> Result<Report> {
        let Self { config, corpora, program, skips_checks } = self;
        let workspace = Workspace::open(out, program, common, skips_checks, console)?;
        let mut models = Models::new(&config, &corpora, &workspace);
        let report = results::gather(&config, &corpora, &mut models, &workspace)?;
        results::write(&report, &workspace).map(|()| report)
    }
}
