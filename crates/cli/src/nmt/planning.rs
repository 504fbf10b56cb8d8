//! Settles a training run's preset, steps and warmup, from the flags, from a budget of minutes, or
//! from the plan of the run that is resumed.
//!
//! Time only ever chooses a preset and a number of steps. So `--preset` and `--max-steps` repeat the
//! run exactly.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use hiero_io::Result;
use hiero_neural::files::CHECKPOINT;
use hiero_neural::recipe::Preset;
use hiero_neural::train::{Plan, PreparedRun, TrainingText, typical_step_time};
use hiero_neural::{Device, Manifest};

use super::train_settings::{MAX_STEPS, TransformerSettings};
use crate::console::Console;

/// What a preset needs in order to beat the next smaller one.
struct Requirement {
    preset: Preset,
    steps: f64,
    /// The words of the training text, counting both sides.
    words: usize,
}

const REQUIREMENTS: [Requirement; 2] = [
    Requirement { preset: Preset::Small, steps: 5_000.0, words: 1_000_000 },
    Requirement { preset: Preset::Base, steps: 20_000.0, words: 20_000_000 },
];

/// Each timing takes this share of the budget, up to [`MAX_TIMING`].
const TIMING_SHARE: f64 = 0.005;
const MAX_TIMING: Duration = Duration::from_secs(5);

fn timing(budget: Duration) -> Duration {
    budget.mul_f64(TIMING_SHARE).min(MAX_TIMING)
}

/// How a run began.
#[derive(Clone, Copy)]
pub(super) enum Beginning {
    Now,
    Resumed(Plan),
    /// It is resumed, and began with version 0.1. That had neither `small` nor a fitted warmup.
    ResumedWithoutPlan,
}

impl Beginning {
    /// `resumed` is the run's directory if there is `--resume`.
    pub fn read(resumed: Option<&PathBuf>) -> Result<Self> {
        match resumed.filter(|directory| directory.join(CHECKPOINT).exists()) {
            Some(directory) => {
                Ok(Plan::read(directory)?.map_or(Self::ResumedWithoutPlan, Self::Resumed))
            }
            None => Ok(Self::Now),
        }
    }

    /// The run's preset, unless `--minutes` chooses another. `initial` is the manifest of the
    /// `--init` model.
    pub fn preset(
        &self,
        settings: &TransformerSettings,
        device: &dyn Device,
        initial: Option<&Manifest>,
    ) -> Preset {
        let by_default = match (self, initial.map(|manifest| manifest.shape.width)) {
            (Self::Resumed(plan), _) => plan.preset,
            (_, None) => settings.preset_for_device(device.is_gpu()),
            (Self::Now, Some(193..=384)) => Preset::Small,
            (_, Some(..=256)) => Preset::Tiny,
            (_, Some(_)) => Preset::Base,
        };
        settings.preset.unwrap_or(by_default)
    }

    pub fn was_with_version_1(&self) -> bool {
        match self {
            Self::Now => false,
            Self::Resumed(plan) => plan.began_with_version_1,
            Self::ResumedWithoutPlan => true,
        }
    }
}

pub(super) struct Planner<'a> {
    settings: &'a TransformerSettings,
    device: &'a dyn Device,
    start: Instant,
    beginning: Beginning,
    is_fine_tuning: bool,
    /// The preset so far. [`Self::choose_size`] may change it.
    preset: Preset,
}

impl<'a> Planner<'a> {
    pub fn new(
        settings: &'a TransformerSettings,
        device: &'a dyn Device,
        preset: Preset,
        beginning: Beginning,
        is_fine_tuning: bool,
    ) -> Self {
        Self { settings, device, start: Instant::now(), beginning, is_fine_tuning, preset }
    }

    fn budget(&self) -> Option<Duration> {
        self.settings.minutes.map(|minutes| Duration::from_secs_f64(60.0 * minutes))
    }

    /// With `--minutes` and no size, gives `text` the largest preset that has enough of both time
    /// and text.
    pub fn choose_size(
        &mut self,
        text: &mut TrainingText,
        languages: usize,
        console: &Console,
    ) -> Result<()> {
        let is_open = matches!(self.beginning, Beginning::Now)
            && !self.is_fine_tuning
            && self.settings.leaves_size_open();
        let Some(budget) = self.budget().filter(|_| is_open) else { return Ok(()) };
        console.start_stage("size");
        let (settings, words) = (self.settings, text.word_count());
        let mut steps_of_smaller = f64::INFINITY;
        self.preset = Preset::Tiny;
        for needed in REQUIREMENTS {
            // A step of `base` takes long on a CPU, so it is timed only if it has a chance.
            if words < needed.words || steps_of_smaller < needed.steps {
                break;
            }
            let (shape, recipe) = (
                settings.shape(needed.preset, languages)?,
                settings.recipe(needed.preset, languages, false),
            );
            let step = typical_step_time(self.device, shape, recipe, timing(budget))?;
            steps_of_smaller = budget.saturating_sub(self.start.elapsed()).div_duration_f64(step);
            if steps_of_smaller >= needed.steps {
                self.preset = needed.preset;
            }
        }
        text.resize(
            settings.shape(self.preset, languages)?,
            settings.recipe(self.preset, languages, false),
        );
        Ok(())
    }

    /// The plan for `run`. A resumed run keeps its peak, and its steps unless the flags for them
    /// have changed.
    pub fn plan(&self, run: &PreparedRun, console: &Console) -> Result<Plan> {
        let (settings, preset) = (self.settings, self.preset);
        let (steps, minutes) = match (settings.max_steps(), self.budget(), &self.beginning) {
            (Some(steps), ..) => (steps, None),
            (_, _, Beginning::Resumed(plan))
                if plan.minutes.is_some()
                    && settings.minutes.is_none_or(|it| plan.minutes == Some(it)) =>
            {
                (plan.steps, plan.minutes)
            }
            (_, Some(budget), _) => (self.steps_for(budget, run, console)?, settings.minutes),
            (_, None, _) => (TransformerSettings::default_max_steps(preset), None),
        };
        let peak_step = match self.beginning {
            Beginning::Now => settings.peak_step(run.warmup(), steps),
            Beginning::Resumed(plan) => plan.peak_step,
            Beginning::ResumedWithoutPlan => run.warmup(),
        };
        if peak_step > steps {
            console.warn(&format!(
                "the run ends at step {steps}, before its warmup of {peak_step} steps does"
            ));
        }
        if let Some(minutes) = minutes {
            console.note(&format!("for {minutes} minutes: --preset {preset} --max-steps {steps}"));
        }
        let mut plan = Plan::new(preset, steps, peak_step, minutes);
        plan.began_with_version_1 = self.beginning.was_with_version_1();
        Ok(plan)
    }

    /// The steps for `budget`, rounded down to three significant digits.
    fn steps_for(&self, budget: Duration, run: &PreparedRun, console: &Console) -> Result<u64> {
        console.start_stage("time");
        let steps = run.steps_until(self.start + budget, self.device, timing(budget))?;
        if steps == 0 {
            console.warn("--minutes are over before the first step, so there is only one");
        }
        let steps = steps.clamp(1, MAX_STEPS as u64);
        let unit = 10u64.pow(steps.ilog10().saturating_sub(2));
        Ok(steps / unit * unit)
    }
}
