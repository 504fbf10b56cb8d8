//! Compares hiero's own training steps with libtorch's, on random networks and sentences.
//!
//! After a first step, the first moment is a tenth of the clipped gradient. So the moments compare
//! the gradients of all weights, and the norm compares their scale.

use std::iter::repeat_n;

use hiero_neural::architecture::{Architecture, Discriminator};
use hiero_neural::recipe::{
    AlignmentLoss, Batching, InitialEmbeddings, Objective, OptimizerKind, Recipe,
};
use hiero_neural::{
    Cpu, Device, Example, Language, Layout, LearnerState, LearningTask, Positions, Precision,
    SentencePair, Shape, StepSums, SubwordId, TagPosition, WordLink,
};
use itertools::{Itertools, iproduct};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{TAG_POSITIONS, assert_near, cpus, libtorch};
use crate::training::memory::MemoryBudget;

const VOCABULARY: usize = 71;
/// The width, the heads and the feed-forward width. Heads are shorter than a vector, no multiple of
/// one, and several long.
const SIZES: [[i64; 3]; 4] = [[6, 2, 1], [22, 2, 50], [38, 1, 7], [96, 2, 64]];
/// Each alignment loss, with the weights of the consistency loss and of the word-level one.
const LOSSES: [(AlignmentLoss, f64, f64); 7] = [
    (AlignmentLoss::None, 0.0, 0.0),
    (AlignmentLoss::None, 0.5, 0.0),
    (AlignmentLoss::Cosine, 0.0, 0.0),
    (AlignmentLoss::Adversarial, 0.25, 0.3),
    (AlignmentLoss::Contrastive, 0.0, 0.0),
    (AlignmentLoss::Contrastive, 0.25, 0.5),
    (AlignmentLoss::None, 0.0, 0.5),
];

fn task(
    [width, heads, feed_forward]: [i64; 3],
    tag: TagPosition,
    (alignment, consistency, word_contrastive): (AlignmentLoss, f64, f64),
) -> LearningTask {
    // The paper's own losses get its own network.
    let is_papers = alignment == AlignmentLoss::Cosine;
    let positions = if is_papers { Positions::Absolute } else { Positions::Rotary };
    let shape =
        Shape { encoder_layers: 2, decoder_layers: 2, width, heads, feed_forward, tag, positions };
    let recipe = Recipe {
        objective: Objective {
            label_smoothing: 0.1,
            alignment,
            lambda: 0.7,
            consistency,
            word_contrastive,
        },
        hub: String::new(),
        one_way: false,
        synthesize: false,
        subwords: VOCABULARY,
        initial_embeddings: InitialEmbeddings::Random,
        dropout: 0.0,
        substitution: 0.0,
        noise_warmup: 0.0,
        steps_per_pass: 1.0,
        batching: Batching::Mixed,
        temperature: 1.0,
        batch_tokens: 1,
        accumulate: 2,
        optimizer: OptimizerKind::Adam,
        learning_rate: 0.003,
        weight_decay: 0.5,
        warmup: 2,
        peak_step: 2,
        validate_every: 1,
        running_average: 0.9,
        average: 1,
        seed: 1,
    };
    LearningTask {
        architecture: Architecture::new(shape, VOCABULARY),
        recipe,
        hub: Some(Language(0).tag()),
    }
}

fn start(task: &LearningTask) -> LearnerState {
    noisy_start(task, 2)
}

/// The initial state, with noise so that no bias is 0 and no gain is 1.
fn noisy_start(task: &LearningTask, seed: u64) -> LearnerState {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let weights = task.architecture.layout.initial(1).into_iter();
    LearnerState::new(
        task,
        weights.map(|weight| weight + random.random_range(-0.05..0.05)).collect(),
    )
}

/// A start at which no hidden unit is within rounding of the ReLU's kink. There the gradient jumps,
/// and which side libtorch takes depends on the processor. libtorch alone judges this, by whether
/// its gradient stays the same when the hidden units are moved a little either way.
fn start_off_the_kinks(task: &LearningTask) -> LearnerState {
    let layout = &task.architecture.layout;
    let is_smooth = |&seed: &u64| {
        let [below, above] = [-2e-6, 2e-6].map(|shift| {
            let mut state = noisy_start(task, seed);
            let of_each_weight = layout.parameters.iter().flat_map(|it| repeat_n(it, it.size()));
            for (weight, parameter) in state.network.weights.iter_mut().zip(of_each_weight) {
                if parameter.name.ends_with("feed_forward.input.bias") {
                    *weight += shift;
                }
            }
            train(&libtorch(Precision::F32), task, &state, 1..=1).0.network.first_moment
        });
        relative_errors(layout, &below, &above).all(|(_, error)| error < 5e-5)
    };
    noisy_start(task, (2..30).find(is_smooth).unwrap())
}

/// Links from the start of `source` to the end of `target`, of one or two subwords, with some
/// subwords between them that have no link. A short pair has none.
fn crossing_links(source: &[SubwordId], target: &[SubwordId]) -> Vec<WordLink> {
    let link = |at: usize| {
        let end = target.len() - 3 * at;
        WordLink::new([3 * at..3 * at + 1 + at % 2, end - 2 + at % 3 / 2..end])
    };
    (0..source.len().min(target.len()) / 3).map(link).collect()
}

/// Takes the steps `numbers` from `state`. Each has two batches, and the first of them has several
/// shards and sentences that are longer than two vectors.
fn train(
    device: &dyn Device,
    task: &LearningTask,
    state: &LearnerState,
    numbers: impl Iterator<Item = u64>,
) -> (LearnerState, StepSums) {
    let mut learner = device.learner(task.clone(), state).unwrap();
    for number in numbers {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(number);
        let ids = Language(3).tag()..VOCABULARY as SubwordId;
        let sentence = |_| {
            (0..random.random_range(1..36)).map(|_| random.random_range(ids.clone())).collect_vec()
        };
        let sentences = (0..2 * 27).map(sentence).collect_vec();
        let links =
            sentences.iter().tuples().map(|(source, target)| crossing_links(source, target));
        let links = links.collect_vec();
        let examples =
            sentences.iter().tuples().enumerate().map(|(index, (source, target))| Example {
                links: &links[index],
                pair: SentencePair { source, target, tag: Language(index % 3).tag() },
                source_tag: Language((index + 1) % 3).tag(),
            });
        learner
            .step(number, &examples.collect_vec().chunks(24).map(<[_]>::to_vec).collect_vec())
            .unwrap();
    }
    (learner.state(), learner.take_sums())
}

fn norm(values: impl Iterator<Item = f32>) -> f64 {
    values.map(|value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}

/// Each parameter's name, and the error of its part of `found` relative to that of `expected`.
fn relative_errors<'a>(
    layout: &'a Layout,
    found: &'a [f32],
    expected: &'a [f32],
) -> impl Iterator<Item = (&'a str, f64)> {
    layout.split(found).zip(layout.split(expected)).map(|((parameter, found), (_, expected))| {
        let error = norm(found.iter().zip(expected).map(|(a, b)| a - b));
        (parameter.name.as_str(), error / norm(expected.iter().copied()))
    })
}

#[track_caller]
fn assert_parameters_near(
    layout: &Layout,
    found: &[f32],
    expected: &[f32],
    tolerance: f64,
    case: &str,
) {
    for (name, error) in relative_errors(layout, found, expected) {
        assert!(error <= tolerance, "{case}: {name} is off by {error}");
    }
}

#[track_caller]
fn assert_same_gradients(
    task: &LearningTask,
    (found, found_sums): &(LearnerState, StepSums),
    (expected, expected_sums): &(LearnerState, StepSums),
    tolerance: f64,
    case: &str,
) {
    let Architecture { layout, shape, .. } = &task.architecture;
    let case = format!("{case}, {shape:?}, {:?}", task.recipe.objective);
    assert_parameters_near(
        layout,
        &found.network.first_moment,
        &expected.network.first_moment,
        tolerance,
        &case,
    );
    assert_eq!(
        found.discriminator.is_some(),
        task.recipe.objective.alignment == AlignmentLoss::Adversarial
    );
    if let (Some(found), Some(expected)) = (&found.discriminator, &expected.discriminator) {
        let layout = Discriminator::new(*shape).layout;
        assert_parameters_near(
            &layout,
            &found.first_moment,
            &expected.first_moment,
            tolerance,
            &case,
        );
    }
    let [found, expected] = [found_sums, expected_sums].map(|sums| {
        [
            sums.cross_entropy,
            sums.consistency,
            sums.alignment,
            sums.word_contrastive,
            sums.gradient_norm,
        ]
        .map(|sum| sum as f32)
    });
    assert_near(&found, &expected, tolerance as f32);
}

#[test]
fn the_gradients_of_every_loss_equal_libtorchs_in_f32_with_each_instruction_set_and_at_odd_sizes() {
    for (sizes, tag, losses) in iproduct!(SIZES, TAG_POSITIONS, LOSSES) {
        let task = task(sizes, tag, losses);
        let start = start_off_the_kinks(&task);
        let expected = train(&libtorch(Precision::F32), &task, &start, 1..=1);
        for cpu in cpus(Precision::F32) {
            let found = train(&cpu, &task, &start, 1..=1);
            assert_same_gradients(&task, &found, &expected, 1e-4, &cpu.instructions.to_string());
        }
    }
}

#[test]
fn a_pair_with_no_links_has_no_word_level_loss() {
    let task = task(SIZES[0], TagPosition::Decoder, (AlignmentLoss::None, 0.0, 1.0));
    let first = Language(3).tag();
    let (source, target) = ([first, first + 1, first + 2], [first + 3, first + 4, first + 5]);
    let word_loss = |device: &dyn Device, links: &[WordLink]| {
        let pair = SentencePair { source: &source, target: &target, tag: Language(0).tag() };
        let mut learner = device.learner(task.clone(), &start(&task)).unwrap();
        learner.step(1, &[vec![Example { pair, source_tag: Language(1).tag(), links }]]).unwrap();
        learner.take_sums().word_contrastive
    };
    let cpu = cpus(Precision::F32).next().unwrap();
    for device in [&cpu as &dyn Device, &libtorch(Precision::F32)] {
        assert_eq!(word_loss(device, &[]), 0.0);
        assert_ne!(word_loss(device, &crossing_links(&source, &target)), 0.0);
    }
}

#[test]
fn gradients_in_16_bits_are_near_libtorchs() {
    for (sizes, losses) in [(SIZES[1], LOSSES[5]), (SIZES[3], LOSSES[0])] {
        let task = task(sizes, TagPosition::Decoder, losses);
        let expected = train(&libtorch(Precision::F32), &task, &start(&task), 1..=1);
        // Rounding moves a few hidden units across the ReLU's kink, which causes most of the error.
        for (precision, tolerance) in [(Precision::Int16, 0.03), (Precision::Bf16, 0.1)] {
            for cpu in cpus(precision) {
                let found = train(&cpu, &task, &start(&task), 1..=1);
                assert_same_gradients(
                    &task,
                    &found,
                    &expected,
                    tolerance,
                    &cpu.describe_training().unwrap(),
                );
            }
        }
    }
}

#[test]
fn both_optimizers_take_libtorchs_steps_and_a_run_moves_between_the_two_at_any_step() {
    let (own, oracle) = (Cpu::new(Precision::F32), libtorch(Precision::F32));
    for (optimizer, losses) in
        iproduct!([OptimizerKind::Adam, OptimizerKind::Muon], [LOSSES[0], LOSSES[3]])
    {
        let mut task = task(SIZES[1], TagPosition::Encoder, losses);
        task.recipe.optimizer = optimizer;
        let start = start(&task);
        // The moves of the weights, of their running average, and of the discriminator's.
        let moves = |devices: [&dyn Device; 3]| {
            let step = |state: LearnerState, (device, number)| {
                train(device, &task, &state, number..=number).0
            };
            let end = devices.into_iter().zip(1..).fold(self::start(&task), step);
            let all = |state: &LearnerState| {
                let discriminator = state.discriminator.iter().map(|it| it.weights.clone());
                [state.network.weights.clone(), state.running_average.clone().unwrap()]
                    .into_iter()
                    .chain(discriminator)
                    .collect_vec()
            };
            let both = all(&end).into_iter().zip(all(&start));
            both.map(|(end, start)| end.iter().zip(start).map(|(a, b)| a - b).collect_vec())
                .collect_vec()
        };
        let expected = moves([&oracle, &oracle, &oracle]);
        for found in [moves([&own, &own, &own]), moves([&own, &oracle, &own])] {
            for (found, expected) in found.iter().zip_eq(&expected) {
                let error = norm(found.iter().zip(expected).map(|(a, b)| a - b))
                    / norm(expected.iter().copied());
                // Adam magnifies the rounding errors of the keys' biases, whose true gradient is 0.
                assert!(error < 0.01, "{optimizer:?}: {error}");
            }
        }
    }
}

/// libtorch draws other masks, so the oracle here is the loss itself.
#[test]
fn with_dropout_the_gradient_is_the_slope_of_the_loss() {
    let mut task = task(SIZES[1], TagPosition::Decoder, LOSSES[0]);
    let cpu = Cpu::new(Precision::F32);
    let without_dropout = train(&cpu, &task, &start(&task), 1..=1).1;
    task.recipe.dropout = 0.3;
    let (after, sums) = train(&cpu, &task, &start(&task), 1..=1);
    assert_ne!(sums.cross_entropy, without_dropout.cross_entropy);
    let direction = &after.network.first_moment;
    // Along one parameter's gradient, the slope of the loss is that gradient's norm.
    let mut slopes_by_norm = Vec::new();
    let mut offset = 0;
    for (parameter, part) in task.architecture.layout.split(direction) {
        let length = norm(part.iter().copied());
        let loss_at = |distance: f64| {
            let mut state = start(&task);
            let weights = state.network.weights[offset..].iter_mut().zip(part);
            weights.for_each(|(weight, value)| *weight += (distance / length) as f32 * value);
            train(&cpu, &task, &state, 1..=1).1.cross_entropy
        };
        slopes_by_norm.push(((loss_at(0.01) - loss_at(-0.01)) / length) as f32);
        offset += parameter.size();
    }
    let ratios = slopes_by_norm.iter().map(|slope| slope / slopes_by_norm[0]).collect_vec();
    assert_near(&ratios, &vec![1.0; ratios.len()], 0.02);
}

#[test]
fn the_state_is_the_same_at_any_number_of_threads() {
    for (precision, losses) in
        iproduct!([Precision::F32, Precision::Int16, Precision::Bf16], [LOSSES[3], LOSSES[5]])
    {
        let mut task = task(SIZES[1], TagPosition::Decoder, losses);
        (task.recipe.dropout, task.recipe.optimizer) = (0.1, OptimizerKind::Muon);
        let with_threads = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let (state, sums) =
                pool.install(|| train(&Cpu::new(precision), &task, &start(&task), 1..=3));
            (state.network.weights, state.discriminator.map(|it| it.weights), sums.cross_entropy)
        };
        assert!([1, 2, 5].map(with_threads).iter().all_equal());
    }
}

#[test]
fn a_batch_that_is_cut_to_fit_a_gpus_memory_has_the_same_gradient() {
    let task = task(SIZES[1], TagPosition::Decoder, LOSSES[3]);
    let start = start_off_the_kinks(&task);
    let expected = train(&libtorch(Precision::F32), &task, &start, 1..=1);
    let mut small = libtorch(Precision::F32);
    small.placement.memory = Some((1 << 30) + (3 << 20));
    let pair = SentencePair { source: &[9; 35], target: &[9; 35], tag: 2 };
    let budget = MemoryBudget::new(&task, small.placement).unwrap().unwrap();
    assert!(
        (2..12)
            .contains(&budget.pairs_per_part(&[Example { pair, source_tag: 3, links: &[] }; 24]))
    );
    assert_same_gradients(&task, &train(&small, &task, &start, 1..=1), &expected, 1e-4, "in parts");

    small.placement.memory = Some(1 << 30);
    let refusal = small.learner(task.clone(), &start).err().unwrap().to_string();
    assert!(
        refusal.contains("the GPU has 1.0 free; choose a smaller --preset, or --device cpu"),
        "{refusal}"
    );
}
