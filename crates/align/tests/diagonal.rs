//! Tests the diagonal model on synthetic corpora, against the true links and a textbook version.

mod common;

use std::collections::HashMap;
use std::sync::Mutex;

use hiero_align::{AlignSettings, Alignment, AlignmentModel, Link, Symmetrization, align};
use hiero_corpus::{Corpus, MAX_TRAINING_WORDS, ParallelCorpus, WordId};

use self::common::{corpus, f_measure, synthetic_corpus};

fn run(corpus: &ParallelCorpus, symmetrization: Symmetrization) -> Alignment {
    let settings = AlignSettings { model: AlignmentModel::Diagonal, symmetrization, seed: 0 };
    align(corpus, &settings, &|_, _| {})
}

fn digamma(x: f64) -> f64 {
    if x < 20.0 { digamma(x + 1.0) - 1.0 / x } else { x.ln() - 0.5 / x - 1.0 / (12.0 * x * x) }
}

/// Trains the same model sentence by sentence, with a hash table and no pruning. Returns each
/// line's links as (given position, generated position).
fn textbook(given: &Corpus, generated: &Corpus) -> Vec<Vec<(u16, u16)>> {
    let mut table = HashMap::<(Option<WordId>, WordId), f64>::new();
    let (mut tension, mut best) = (2.0, Vec::new());
    for _ in 0..5 {
        let (mut counts, mut totals) = (HashMap::new(), HashMap::new());
        let (mut excess, mut variance) = (0.0, 1.0);
        best.clear();
        for (given_words, generated_words) in given.sentences().zip(generated.sentences()) {
            let mut links = Vec::new();
            for (j, &word) in generated_words.iter().enumerate() {
                let middle = |at: usize, side: &[WordId]| (at as f64 + 0.5) / side.len() as f64;
                let distance = |i| (middle(i, given_words) - middle(j, generated_words)).abs();
                let sum =
                    |term: &dyn Fn(usize) -> f64| (0..given_words.len()).map(term).sum::<f64>();
                let weight = |i| f64::exp(-tension * distance(i));
                let prior = |i| weight(i) / sum(&weight);
                let t = |given_word| table.get(&(given_word, word)).copied().unwrap_or(1.0);
                let score = |i| 0.88 * prior(i) * t(Some(given_words[i]));
                let null = 0.12 * t(None);
                let total = null + sum(&score);
                let candidates = (0..given_words.len()).map(|i| (Some(given_words[i]), score(i)));
                for (given_word, score) in candidates.chain([(None, null)]) {
                    *counts.entry((given_word, word)).or_insert(0.01) += score / total;
                    *totals.entry(given_word).or_insert(1.01) += score / total;
                }
                let mean = sum(&|i| prior(i) * distance(i));
                excess += sum(&|i| score(i) * (distance(i) - mean)) / total;
                variance += sum(&|i| prior(i) * (distance(i) - mean).powi(2)) * sum(&score) / total;
                let top = (0..given_words.len()).min_by(|&a, &b| score(b).total_cmp(&score(a)));
                links.extend(top.filter(|&i| score(i) > null).map(|i| (i as u16, j as u16)));
            }
            best.push(links);
        }
        tension = f64::clamp(tension - excess / variance, 0.0, 6.0);
        for (key, count) in counts {
            table.insert(key, (digamma(count) - digamma(totals[&key.0])).exp());
        }
    }
    best
}

#[test]
fn links_match_the_textbook_model() {
    // A small corpus leaves many links uncertain, and those reveal any difference between the
    // models.
    let (corpus, _) = synthetic_corpus(80);
    let forward = textbook(corpus.source(), corpus.target());
    let backward = textbook(corpus.target(), corpus.source());
    let mut union = Alignment::default();
    for (forward, backward) in forward.into_iter().zip(backward) {
        let links = forward.into_iter().chain(backward.into_iter().map(|(i, j)| (j, i)));
        union.push(links.map(|(source, target)| Link { source, target }));
    }
    let f_measure = f_measure(&run(&corpus, Symmetrization::Union), &union);
    assert!(f_measure > 0.995, "{f_measure}");
}

#[test]
fn the_true_links_are_found() {
    let (corpus, true_links) = synthetic_corpus(1000);
    // Grow-diag trades precision for recall, and word-for-word text has little recall to gain.
    for (method, minimum) in
        [(Symmetrization::Intersection, 0.95), (Symmetrization::default(), 0.92)]
    {
        let f_measure = f_measure(&run(&corpus, method), &true_links);
        assert!(f_measure > minimum, "{method:?}: {f_measure}");
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let (corpus, _) = synthetic_corpus(9000);
    let [one, three, eight] = [1, 3, 8].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| run(&corpus, Symmetrization::default()))
    });
    assert_eq!(one.len(), corpus.len());
    assert!(one == three && one == eight);
}

#[test]
fn skipped_pairs_keep_their_lines_and_change_no_others() {
    let (longest, huge) = ("a ".repeat(MAX_TRAINING_WORDS), "b ".repeat(70_000));
    let with = corpus(&["", "a b", &huge, &longest, "c"], &["x", "x y", "y", &longest, ""]);
    let with = run(&with, Symmetrization::Union);
    let without = run(&corpus(&["a b", &longest], &["x y", &longest]), Symmetrization::Union);
    assert!(!without.links(0).is_empty());
    assert_eq!(Vec::from_iter(with.lines()), [&[], without.links(0), &[], without.links(1), &[]]);
}

#[test]
fn a_single_pair_of_words_is_linked() {
    let alignment = run(&corpus(&["a"], &["x"]), Symmetrization::Intersection);
    assert_eq!(alignment.links(0), [Link { source: 0, target: 0 }]);
}

#[test]
fn progress_rises_to_its_total() {
    let reports = Mutex::new(Vec::new());
    let record = |done, total| reports.lock().unwrap().push((done, total));
    align(
        &synthetic_corpus(10).0,
        &AlignSettings { model: AlignmentModel::Diagonal, ..Default::default() },
        &record,
    );
    let reports = reports.into_inner().unwrap();
    let total = reports[0].1;
    assert_eq!(reports, Vec::from_iter((1..=total).map(|done| (done, total))));
}
