//! Times training steps, so that a budget of minutes can become a size and a number of steps.

use std::time::{Duration, Instant};

use hiero_io::Result;
use itertools::Itertools;

use crate::architecture::Architecture;
use crate::backend::SentencePair;
use crate::learner::{Device, Example, LearnerState, LearningTask};
use crate::recipe::Recipe;
use crate::shape::Shape;
use crate::vocabulary::EOS;

/// The subwords in a typical sentence.
const TYPICAL_LENGTH: usize = 24;

/// The mean time of the steps on `batches` that fit in about `duration`. The first step allocates
/// memory, and is not counted.
pub(super) fn step_time<'a>(
    device: &dyn Device,
    task: LearningTask,
    weights: Vec<f32>,
    mut batches: impl Iterator<Item = Vec<Example<'a>>>,
    duration: Duration,
) -> Result<Duration> {
    let (accumulate, state) = (task.recipe.accumulate, LearnerState::new(&task, weights));
    let mut learner = device.learner(task, &state)?;
    let mut next = || batches.by_ref().take(accumulate).collect_vec();
    learner.step(1, &next())?;
    learner.take_sums();
    let (start, mut steps) = (Instant::now(), 0);
    while steps == 0 || start.elapsed() < duration {
        steps += 1;
        learner.step(u64::from(steps) + 1, &next())?;
    }
    // This waits for a GPU to finish.
    learner.take_sums();
    Ok(start.elapsed() / steps)
}

/// The time of a step for a network whose vocabulary is not learned yet, on sentences of a typical
/// length. It is measured for about `duration`.
pub fn typical_step_time(
    device: &dyn Device,
    shape: Shape,
    recipe: Recipe,
    duration: Duration,
) -> Result<Duration> {
    // The time does not depend on the ids.
    let (sentence, tag) = ([EOS; TYPICAL_LENGTH], EOS);
    let example = Example {
        pair: SentencePair { source: &sentence, target: &sentence, tag },
        source_tag: tag,
        links: &[],
    };
    let batch = vec![example; recipe.batch_tokens.div_ceil(TYPICAL_LENGTH + 1)];
    let architecture = Architecture::new(shape, recipe.subwords.max(EOS as usize + 1));
    let weights = architecture.layout.initial(recipe.seed);
    let task = LearningTask { architecture, recipe, hub: Some(tag) };
    step_time(device, task, weights, std::iter::repeat(batch), duration)
}
