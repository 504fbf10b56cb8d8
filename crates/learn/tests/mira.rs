//! Checks MIRA on synthetic lists for which the right weights are known.

use hiero_learn::{CandidatePool, batch_mira};
use hiero_metrics::{Criterion, TuningMetric};
use hiero_nbest::Candidate;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const REFERENCE: [&str; 10] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];

/// Candidates with some words wrong. Feature 0 counts the wrong words, and the other two are noise.
fn lists() -> Vec<Vec<Candidate>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let mut candidate = || {
        let words = REFERENCE.map(|word| if random.random_bool(0.25) { "x" } else { word });
        let wrong = words.iter().filter(|&&word| word == "x").count() as f32;
        let features =
            vec![wrong, random.random_range(-1.0..1.0), random.random_range(-30.0..30.0)];
        Candidate { text: words.join(" "), features, ..Candidate::default() }
    };
    (0..200).map(|_| (0..20).map(|_| candidate()).collect()).collect()
}

fn pool(list: &[Candidate], metric: TuningMetric) -> CandidatePool {
    let references =
        Criterion { metric, ..Criterion::default() }.references(&[REFERENCE.join(" ")]);
    let mut pool = CandidatePool::new(3, metric);
    assert_eq!(pool.merge(list, |it| references.statistics(&it.text)), list.len());
    assert_eq!(
        pool.merge(list, |it| references.statistics(&it.text)),
        0,
        "known candidates are not added again"
    );
    pool
}

#[test]
fn it_learns_to_pick_the_candidates_with_the_fewest_errors() {
    let lists = lists();
    let pools: Vec<_> = lists.iter().map(|list| pool(list, TuningMetric::Bleu)).collect();
    let weights = batch_mira(&pools, &[0.2, 0.3, 0.1], &[true; 3], 1);
    let score = |candidate: &Candidate| {
        candidate.features.iter().zip(&weights).map(|(h, w)| h * w).sum::<f32>()
    };
    for list in &lists {
        let chosen = list.iter().max_by(|a, b| score(a).total_cmp(&score(b))).unwrap();
        assert!(list.iter().all(|other| other.features[0] >= chosen.features[0]), "{weights:?}");
    }
}

#[test]
fn fixed_weights_stay_and_the_result_depends_on_the_seed_alone() {
    let pools: Vec<_> = lists().iter().map(|list| pool(list, TuningMetric::Bleu)).collect();
    let run = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| batch_mira(&pools, &[0.2, 0.25, 0.1], &[true, false, true], seed))
    };
    assert_eq!(run(1, 1)[1], 0.25);
    assert_eq!(run(1, 1), run(3, 1));
    assert_ne!(run(1, 1), run(1, 2));
}

#[test]
fn chrf_rewards_the_nearly_right_words_that_bleu_does_not() {
    // Feature 0 marks the candidate with one whole phrase, and feature 1 the one with all the
    // stems.
    let reference = "utanakasana jichhurunaka saraskiwa markaru yatichirinakampi wawanakampi";
    let whole_words = "utanakasana jichhurunaka saraskiwa markaru";
    let stems = "utanakasan jichhurunak saraskiw markar yatichirinakamp wawanakamp";
    let list = [(whole_words, [1.0, 0.0]), (stems, [0.0, 1.0])].map(|(text, features)| Candidate {
        text: text.to_owned(),
        features: features.to_vec(),
        ..Candidate::default()
    });
    let prefers_stems = |metric| {
        let references = Criterion { metric, ..Criterion::default() }.references(&[reference]);
        let pool = |_| {
            let mut pool = CandidatePool::new(2, metric);
            pool.merge(&list, |it| references.statistics(&it.text));
            pool
        };
        let weights = batch_mira(&Vec::from_iter((0..50).map(pool)), &[0.0; 2], &[true; 2], 1);
        weights[1] > weights[0]
    };
    assert!(prefers_stems(TuningMetric::Chrf) && !prefers_stems(TuningMetric::Bleu));
}
