//! IBM Model 2 with a diagonal prior, a learned tension and variational Bayes (Dyer, Chahuneau and
//! Smith 2013), in one direction.
//!
//! Threads take blocks of columns. The corpus alone decides the blocks, and sums over them are
//! taken in order, so the thread count changes nothing.

mod column;
mod prior;

use hiero_corpus::{Corpus, ParallelCorpus};
use rayon::prelude::*;

use self::column::{Column, Occurrence, Scales, Worker};
use self::prior::{Distances, FIRST_TENSION, Prior};
use crate::Alignment;
use crate::direction::{Direction, Position};

/// The passes over the corpus. The last one picks the links.
pub(crate) const PASSES: u64 = 5;

/// The most blocks: enough to keep many threads busy, and few enough that a worker each is cheap.
const BLOCKS: usize = 128;

/// Trains a model on `corpus` and returns its likeliest links.
pub(crate) fn align(
    corpus: &ParallelCorpus,
    direction: Direction,
    pass_done: &(dyn Fn() + Sync),
) -> Alignment {
    let (given, generated) = direction.sides(corpus);
    let mut blocks = blocks(corpus, generated);
    let mut prior = Prior::new(FIRST_TENSION);
    let mut scales = None;
    for _ in 1..PASSES {
        let distances = reestimate(&mut blocks, || Worker::new(given, &prior, scales.as_ref()));
        prior = prior.refit(distances);
        scales = Some(Scales::new(blocks.iter().flatten(), given));
        pass_done();
    }
    let best = best_links(blocks, || Worker::new(given, &prior, scales.as_ref()));
    let alignment = in_corpus_order(best, corpus, direction);
    pass_done();
    alignment
}

/// The columns of all words in the order of their ids, in blocks of about equal work.
fn blocks(corpus: &ParallelCorpus, generated: &Corpus) -> Vec<Vec<Column>> {
    let mut frequencies = vec![0; generated.vocabulary().len()];
    generated.tokens().iter().for_each(|word| frequencies[word.index()] += 1);
    let mut columns: Vec<Column> = frequencies.into_iter().map(Column::with_capacity).collect();
    for line in (0..corpus.len()).filter(|&line| corpus.pair(line).is_some()) {
        let sentence = generated.sentence(line);
        let (line, length) = (line as u32, sentence.len() as Position);
        for (position, word) in (0..length).zip(sentence) {
            columns[word.index()].occurrences.push(Occurrence { line, position, length });
        }
    }
    let (mut blocks, mut block, mut occurrences) = (Vec::new(), Vec::new(), 0);
    for column in columns {
        occurrences += column.occurrences.len();
        block.push(column);
        if occurrences > generated.tokens().len() / BLOCKS {
            blocks.push(std::mem::take(&mut block));
            occurrences = 0;
        }
    }
    blocks.push(block);
    blocks
}

fn reestimate<'a>(blocks: &mut [Vec<Column>], worker: impl Fn() -> Worker<'a> + Sync) -> Distances {
    let reestimate_block = |block: &mut Vec<Column>| {
        let mut worker = worker();
        block.iter_mut().for_each(|column| worker.reestimate(column));
        worker.distances
    };
    let sums: Vec<_> = blocks.par_iter_mut().with_max_len(1).map(reestimate_block).collect();
    Distances {
        excess: sums.iter().map(|sum| sum.excess).sum(),
        variance: sums.iter().map(|sum| sum.variance).sum(),
    }
}

/// For each word, the link of each of its occurrences.
fn best_links<'a>(
    blocks: Vec<Vec<Column>>,
    worker: impl Fn() -> Worker<'a> + Sync,
) -> Vec<Vec<Option<Position>>> {
    let link_block = |block: Vec<Column>| {
        let mut worker = worker();
        block.into_iter().map(move |column| worker.best_links(&column))
    };
    blocks.into_par_iter().with_max_len(1).flat_map_iter(link_block).collect()
}

/// Deals each word's links back to its occurrences, which were listed in corpus order.
fn in_corpus_order(
    best: Vec<Vec<Option<Position>>>,
    corpus: &ParallelCorpus,
    direction: Direction,
) -> Alignment {
    let (_, generated) = direction.sides(corpus);
    let mut best: Vec<_> = best.into_iter().map(Vec::into_iter).collect();
    let mut alignment = Alignment::default();
    for line in 0..corpus.len() {
        let sentence = if corpus.pair(line).is_some() { generated.sentence(line) } else { &[] };
        alignment.push(sentence.iter().zip(0..).filter_map(|(word, position)| {
            Some(direction.link(best[word.index()].next().flatten()?, position))
        }));
    }
    alignment
}
