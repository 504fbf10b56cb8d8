//! `plan.toml`: what a run settled on before its first step.
//!
//! These values may depend on the machine, through `--minutes` or the default preset. A resumed run
//! reads them, and so goes on as it began on any machine.

use std::path::Path;

use hiero_io::{Result, read_settings, write_file};
use serde::{Deserialize, Serialize};

use crate::files::PLAN;
use crate::recipe::Preset;

/// The key for the format version, and the newest version.
const FORMAT: (&str, u32) = ("hiero_plan_format", 1);

/// The size and the schedule of a run.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    hiero_plan_format: u32,
    /// The source of the settings that were not given.
    pub preset: Preset,
    /// The most steps.
    pub steps: u64,
    /// The step at which the learning rate reaches its peak.
    pub peak_step: u64,
    /// The budget that the steps were fitted to, if there was one.
    pub minutes: Option<f64>,
    /// Whether the run began with version 0.1, whose defaults it keeps.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub began_with_version_1: bool,
}

impl Plan {
    /// A plan in the newest format, of a run that begins with this version.
    pub fn new(preset: Preset, steps: u64, peak_step: u64, minutes: Option<f64>) -> Self {
        Self {
            hiero_plan_format: FORMAT.1,
            preset,
            steps,
            peak_step,
            minutes,
            began_with_version_1: false,
        }
    }

    /// The plan of the run in `directory`. A run that began with version 0.1 has none.
    pub fn read(directory: &Path) -> Result<Option<Self>> {
        let read = || read_settings(directory, PLAN, "training run", FORMAT);
        directory.join(PLAN).exists().then(read).transpose()
    }

    pub(super) fn write(&self, directory: &Path) -> Result<()> {
        let text = toml::to_string(self).expect("the plan is plain data");
        write_file(&directory.join(PLAN), |out| out.write_all(text.as_bytes()))
    }
}
