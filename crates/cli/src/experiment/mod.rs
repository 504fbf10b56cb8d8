//! Runs an experiment: trains the systems that a config lists, translates the test sets, and writes
//! one report.
//!
//! The work is done by running `hiero`'s own commands. Each *artifact*, a file or directory that
//! one of them makes, is named after a checksum of the command and of its inputs. So an artifact
//! that exists is up to date, and a rerun makes only the missing ones.

mod config;
mod config_check;
mod corpora;
mod curves;
mod external;
mod flags;
mod models;
mod results;
mod settings_check;
mod system;
mod training_commands;
mod workspace;

use std::path::{Path, PathBuf};

use config::Config;
use corpora::Corpora;
use external::ExternalTranslations;
use hiero_io::{Error, Result};
use hiero_report::Report;
use models::Models;
use workspace::Workspace;

use crate::console::Console;

pub use results::REPORT;

/// An experiment whose settings and inputs have all been checked.
pub struct Experiment {
    config: Config,
    corpora: Corpora,
    external: ExternalTranslations,
    program: PathBuf,
    skip_checks: bool,
}

impl Experiment {
    /// Reads and checks the file `config` and all the files that it names. Their paths are relative
    /// to the directory `data`, or without one, to the directory of `config`. `program` is the path
    /// of the `hiero` executable. A `seed` takes the place of the config's.
    ///
    /// `skip_checks` turns off the heuristic checks of the corpora, such as that two sides are
    /// translations of each other line by line. An unreadable file, or sides with different numbers
    /// of sentences, are still errors.
    pub fn open(
        config: &Path,
        data: Option<&Path>,
        program: PathBuf,
        seed: Option<u64>,
        skip_checks: bool,
        console: &Console,
    ) -> Result<Self> {
        let config = Config::read(config, data, seed)?;
        config_check::check(&config).map_err(|message| Error::file(&config.name, message))?;
        settings_check::check(&config)?;
        console.start_stage("read");
        let corpora = Corpora::read(&config, !skip_checks)?;
        corpora.warnings.iter().for_each(|warning| console.warn(warning));
        let external = ExternalTranslations::read(&config, &corpora)?;
        Ok(Self { config, corpora, external, program, skip_checks })
    }

    /// A line for each direction, with the systems that will translate it.
    pub fn plan(&self) -> String {
        self.config.plan()
    }

    /// Makes the artifacts that `out` lacks, and writes the results there. Each command is given
    /// the `common` flags: `--threads` and `--quiet`, if the user gave them.
    pub fn run(self, out: &Path, common: Vec<String>, console: &Console) -> Result<Report> {
        let Self { config, corpora, external, program, skip_checks } = self;
        external::check_outside(&config, &out.join(results::TRANSLATIONS))?;
        let workspace = Workspace::open(out, program, common, skip_checks, console)?;
        let mut models = Models::new(&config, &corpora, &workspace);
        let report =
            results::run_and_compare(&config, &corpora, &external, &mut models, &workspace)?;
        results::write(&report, &workspace).map(|()| report)
    }
}
