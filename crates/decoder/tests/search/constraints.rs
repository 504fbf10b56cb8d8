//! The search under walls, zones, ordered placeholders and forced translations.

use std::ops::Range;

use hiero_decoder::{Input, Request, SourceWord, Worker};
use hiero_nbest::Candidate;
use hiero_tokenize::{Constraints, Forced, Wall};
use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::brute_force::BruteForce;
use crate::system::{NO_LIMITS, System, random_system};

fn translate(system: &System, constraints: &Constraints) -> Vec<Candidate> {
    let words = system.sources[0].iter().map(|&word| SourceWord::from(word)).collect_vec();
    let input = Input { constraints: Some(constraints), ..Input::sentence(&words) };
    let request = Request { nbest: 10_000, derivations: true, ..Request::default() };
    Worker::default().translate(&system.decoder, &system.grammar, input, request, None).collect()
}

/// For each source word, the index of the rule that translates it.
fn steps(candidate: &Candidate, length: usize) -> Vec<usize> {
    let step_of = |word: usize| {
        let steps = candidate.derivation.iter().map(|step| {
            step.span.contains(&word) && !step.children.iter().any(|child| child.contains(&word))
        });
        steps.positions(|has_word| has_word).exactly_one().expect("a word is translated once")
    };
    (0..length).map(step_of).collect()
}

fn random_span(random: &mut Random, length: usize) -> Range<usize> {
    let start = random.random_range(0..length);
    start..random.random_range(start + 1..=length)
}

#[test]
fn a_wall_or_an_order_leaves_exactly_the_derivations_that_obey_it() {
    let mut narrowed = 0;
    for seed in 0..150 {
        let mut random = Random::seed_from_u64(seed);
        let mut system = random_system(&mut random);
        system.decoder.limits = NO_LIMITS;
        let (sentence, mut constraints) = (&system.sources[0], Constraints::default());
        let oracle = BruteForce::new(&system.grammar, system.decoder.language_models(), sentence);
        let Some(derivations) = oracle.derivations(4000) else { continue };
        let (length, position) = (sentence.len(), random.random_range(1..sentence.len()));
        let (first, second) = if seed % 2 == 0 {
            constraints.walls.push(Wall { position, scope: 0..length });
            (0..position, position..length)
        } else {
            constraints.positional = vec![0, position];
            (0..1, position..position + 1)
        };
        let obeys = |steps: &[usize]| {
            steps[first.clone()].iter().max() < steps[second.clone()].iter().min()
        };
        let allowed = derivations.iter().filter(|derivation| obeys(&derivation.steps));
        let expected = allowed.map(|it| &it.text).sorted().dedup().collect_vec();
        let list = translate(&system, &constraints);
        assert_eq!(list.iter().map(|it| &it.text).sorted().collect_vec(), expected, "seed {seed}");
        narrowed += usize::from(derivations.iter().any(|it| !expected.contains(&&it.text)));
    }
    assert!(narrowed > 50, "{narrowed}");
}

#[test]
fn a_zone_is_translated_without_a_break_at_any_beam() {
    for seed in 0..300 {
        let mut random = Random::seed_from_u64(seed);
        let mut system = random_system(&mut random);
        system.decoder.limits.beam = [1, 3, 400][seed as usize % 3];
        let length = system.sources[0].len();
        let zone = random_span(&mut random, length);
        let constraints = Constraints { zones: vec![zone.clone()], ..Constraints::default() };
        for candidate in translate(&system, &constraints) {
            let steps = steps(&candidate, length);
            let (first, last) = steps[zone.clone()].iter().minmax().into_option().unwrap();
            let within = steps.iter().filter(|step| (first..=last).contains(step));
            assert_eq!(within.count(), zone.len(), "seed {seed}");
        }
    }
}

#[test]
fn a_forced_translation_comes_out_once_and_whole_at_any_beam() {
    for seed in 0..300 {
        let mut random = Random::seed_from_u64(seed);
        let mut system = random_system(&mut random);
        system.decoder.limits.beam = [1, 3, 400][seed as usize % 3];
        let span = random_span(&mut random, system.sources[0].len());
        let forced = vec![Forced::verbatim(span.clone(), "my term".to_owned())];
        for candidate in translate(&system, &Constraints { forced, ..Constraints::default() }) {
            assert_eq!(candidate.text.matches("my term").count(), 1, "seed {seed}");
            let steps = steps(&candidate, system.sources[0].len());
            assert!(steps[span.clone()].iter().all_equal(), "seed {seed}");
        }
    }
}
