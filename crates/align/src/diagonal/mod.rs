//! The model of fast_align (Dyer, Chahuneau and Smith 2013), in one direction: IBM Model 2 with a
//! diagonal prior and a learned tension, trained by variational Bayes. The *tension* says how
//! strongly the prior favours links near the diagonal.
//!
//! The table t(f | e) has a *column* for each *generated* word type f, which holds its expected
//! counts with the *given* words e, and the places where f occurs. Each thread takes a block of
//! columns. The blocks depend only on the corpus, and sums over them are taken in block order, so
//! the thread count changes nothing.

mod column;
mod prior;
mod worker;

use hiero_corpus::{Corpus, ParallelCorpus};
use rayon::prelude::*;

use self::column::{Column, Normalizers, Occurrence};
use self::prior::{INITIAL_TENSION, Prior, TensionStatistics};
use self::worker::Worker;
use crate::alignment::Alignment;
use crate::direction::{Direction, Position};

/// The number of passes over the corpus. The last one only finds the Viterbi links.
pub(crate) const ITERATIONS: u64 = 5;

/// The most blocks of columns. There must be enough to keep many threads busy, but each block
/// allocates a worker with arrays of the size of the vocabulary.
const MAX_BLOCKS: usize = 128;

/// Trains a model on `corpus` and returns its Viterbi links.
pub(crate) fn align(
    corpus: &ParallelCorpus,
    direction: Direction,
    on_iteration: &(dyn Fn() + Sync),
) -> Alignment {
    let (given, generated) = direction.sides(corpus);
    let mut blocks = column_blocks(corpus, generated);
    let mut prior = Prior::new(INITIAL_TENSION);
    let mut normalizers = None;
    for _ in 1..ITERATIONS {
        let tension_statistics =
            reestimate(&mut blocks, || Worker::new(given, &prior, normalizers.as_ref()));
        prior = prior.update_tension(tension_statistics);
        normalizers = Some(Normalizers::new(blocks.iter().flatten(), given));
        on_iteration();
    }
    let links_by_word = viterbi_links(blocks, || Worker::new(given, &prior, normalizers.as_ref()));
    let alignment = in_corpus_order(links_by_word, corpus, direction);
    on_iteration();
    alignment
}

/// Builds a column for each generated word, in the order of their ids, and groups the columns into
/// blocks with about equally many occurrences.
fn column_blocks(corpus: &ParallelCorpus, generated: &Corpus) -> Vec<Vec<Column>> {
    let mut occurrence_counts = vec![0; generated.vocabulary().len()];
    generated.tokens().iter().for_each(|word| occurrence_counts[word.index()] += 1);
    let mut columns: Vec<Column> =
        occurrence_counts.into_iter().map(Column::with_capacity).collect();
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
        if occurrences > generated.tokens().len() / MAX_BLOCKS {
            blocks.push(std::mem::take(&mut block));
            occurrences = 0;
        }
    }
    blocks.push(block);
    blocks
}

/// Does the E step on all columns, and returns the statistics for updating the tension.
fn reestimate<'a>(
    blocks: &mut [Vec<Column>],
    worker: impl Fn() -> Worker<'a> + Sync,
) -> TensionStatistics {
    let reestimate_block = |block: &mut Vec<Column>| {
        let mut worker = worker();
        block.iter_mut().for_each(|column| worker.reestimate(column));
        worker.tension_statistics
    };
    let sums: Vec<_> = blocks.par_iter_mut().with_max_len(1).map(reestimate_block).collect();
    TensionStatistics {
        excess_distance: sums.iter().map(|sum| sum.excess_distance).sum(),
        variance: sums.iter().map(|sum| sum.variance).sum(),
    }
}

/// Returns, for each generated word type, the aligned position of each of its occurrences.
fn viterbi_links<'a>(
    blocks: Vec<Vec<Column>>,
    worker: impl Fn() -> Worker<'a> + Sync,
) -> Vec<Vec<Option<Position>>> {
    let link_block = |block: Vec<Column>| {
        let mut worker = worker();
        block.into_iter().map(move |column| worker.viterbi_links(&column))
    };
    blocks.into_par_iter().with_max_len(1).flat_map_iter(link_block).collect()
}

/// Regroups the links by sentence. Each word's occurrences are listed in corpus order, so a walk
/// through the corpus consumes each word's list from front to back.
fn in_corpus_order(
    links_by_word: Vec<Vec<Option<Position>>>,
    corpus: &ParallelCorpus,
    direction: Direction,
) -> Alignment {
    let (_, generated) = direction.sides(corpus);
    let mut links_by_word: Vec<_> = links_by_word.into_iter().map(Vec::into_iter).collect();
    let mut alignment = Alignment::default();
    for line in 0..corpus.len() {
        let sentence = if corpus.pair(line).is_some() { generated.sentence(line) } else { &[] };
        alignment.push(sentence.iter().zip(0..).filter_map(|(word, position)| {
            Some(direction.link(links_by_word[word.index()].next().flatten()?, position))
        }));
    }
    alignment
}
