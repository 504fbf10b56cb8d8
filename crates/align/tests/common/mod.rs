//! Synthetic corpora whose true links are known, and a measure of how well they are recovered.

use hiero_align::{Alignment, Link};
use hiero_corpus::{Corpus, ParallelCorpus};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub fn corpus(source: &[impl AsRef<str>], target: &[impl AsRef<str>]) -> ParallelCorpus {
    ParallelCorpus::new(Corpus::from_lines("src", source), Corpus::from_lines("tgt", target))
        .unwrap()
}

/// Generates word-for-word translations and their true links. In each target sentence, two words
/// change places, the filler "um" is inserted once, and it also replaces about one word in ten.
pub fn synthetic_corpus(lines: usize) -> (ParallelCorpus, Alignment) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut sources, mut targets, mut links) = (Vec::new(), Vec::new(), Alignment::default());
    for _ in 0..lines {
        let length = rng.random_range(2..12);
        let source: Vec<_> = (0..length).map(|_| rng.random_range(0..150).to_string()).collect();
        let mut aligned_positions: Vec<_> =
            (0..length).map(|at| rng.random_bool(0.9).then_some(at)).collect();
        aligned_positions.swap(rng.random_range(0..length), rng.random_range(0..length));
        aligned_positions.insert(rng.random_range(0..length), None);
        let target: Vec<_> = aligned_positions
            .iter()
            .map(|at| at.map_or("um".into(), |at| format!("t{}", source[at])))
            .collect();
        links.push(aligned_positions.iter().zip(0..).filter_map(|(&aligned_position, target)| {
            aligned_position.map(|source| Link { source: source as u16, target })
        }));
        targets.push(target.join(" "));
        sources.push(source.join(" "));
    }
    (corpus(&sources, &targets), links)
}

/// The F-measure of one alignment against another.
pub fn f_measure(first: &Alignment, second: &Alignment) -> f64 {
    let (mut shared, mut all) = (0, 0);
    for (first, second) in first.lines().zip(second.lines()) {
        shared += first.iter().filter(|link| second.contains(link)).count();
        all += first.len() + second.len();
    }
    2.0 * shared as f64 / all as f64
}
