//! Generated corpora with known links.

use hiero_align::{Alignment, Link};
use hiero_corpus::{Corpus, ParallelCorpus};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub fn corpus(source: &[impl AsRef<str>], target: &[impl AsRef<str>]) -> ParallelCorpus {
    ParallelCorpus::new(Corpus::from_lines("src", source), Corpus::from_lines("tgt", target))
        .unwrap()
}

/// Word-for-word translations with a swap, some words dropped and some added, and their links.
pub fn planted(lines: usize) -> (ParallelCorpus, Alignment) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut sources, mut targets, mut links) = (Vec::new(), Vec::new(), Alignment::default());
    for _ in 0..lines {
        let length = rng.random_range(2..12);
        let source: Vec<_> = (0..length).map(|_| rng.random_range(0..150).to_string()).collect();
        let mut origins: Vec<_> =
            (0..length).map(|at| rng.random_bool(0.9).then_some(at)).collect();
        origins.swap(rng.random_range(0..length), rng.random_range(0..length));
        origins.insert(rng.random_range(0..length), None);
        let target: Vec<_> = origins
            .iter()
            .map(|at| at.map_or("um".into(), |at| format!("t{}", source[at])))
            .collect();
        links.push(origins.iter().zip(0..).filter_map(|(&origin, target)| {
            origin.map(|source| Link { source: source as u16, target })
        }));
        targets.push(target.join(" "));
        sources.push(source.join(" "));
    }
    (corpus(&sources, &targets), links)
}

/// The F-measure of one alignment against another.
pub fn agreement(first: &Alignment, second: &Alignment) -> f64 {
    let (mut shared, mut all) = (0, 0);
    for (first, second) in first.lines().zip(second.lines()) {
        shared += first.iter().filter(|link| second.contains(link)).count();
        all += first.len() + second.len();
    }
    2.0 * shared as f64 / all as f64
}
