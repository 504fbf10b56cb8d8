//! Sentences of subwords as padded tensors, and their grouping into batches.

use std::ops::Range;

use tch::Tensor;

use crate::backend::Backend;
use crate::manifest::Tag;
use crate::vocabulary::{END, Id, PAD};

/// The most subwords of a sentence that is trained on, or is translated in one piece.
pub const MAX_SUBWORDS: usize = 250;
/// The most subwords of a translation.
pub const MAX_OUTPUT: usize = 2 * MAX_SUBWORDS + 10;
pub const MAX_POSITIONS: usize = MAX_OUTPUT + 2;

/// A sentence, a translation, and the tag of the translation's language.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub source: &'a [Id],
    pub target: &'a [Id],
    pub tag: Id,
}

impl Pair<'_> {
    pub fn lengths(&self) -> (usize, usize) {
        (self.target.len(), self.source.len())
    }

    /// Its share of a batch. A source counts only where it is much the longer.
    pub fn tokens(&self) -> usize {
        self.target.len().max(self.source.len() / 2) + 1
    }
}

/// At one position of a given translation: the log probabilities of its subword and of the likeliest.
pub struct Forced {
    pub given: f32,
    pub best: f32,
}

fn padded(rows: Vec<Vec<Id>>, backend: Backend) -> Tensor {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let padded =
        rows.iter().flat_map(|row| (0..width).map(|at| i64::from(*row.get(at).unwrap_or(&PAD))));
    backend.upload(&padded.collect::<Vec<_>>()).view([rows.len() as i64, -1])
}

/// The encoder's input for sentences, each with the tag of the language to translate it into.
pub fn encoder_input<'a>(
    sentences: impl Iterator<Item = (&'a [Id], Id)>,
    place: Tag,
    backend: Backend,
) -> Tensor {
    padded(sentences.map(|(ids, tag)| source_ids(ids, tag, place)).collect(), backend)
}

/// What the encoder reads.
pub fn source_ids(ids: &[Id], tag: Id, place: Tag) -> Vec<Id> {
    [(place == Tag::Encoder).then_some(tag).as_slice(), ids, &[END]].concat()
}

/// What the decoder reads first.
pub fn first_input(tag: Id, place: Tag) -> Id {
    if place == Tag::Decoder { tag } else { END }
}

/// The decoder's side of some pairs.
pub struct Batch {
    /// What it reads.
    pub given: Tensor,
    pub tags: Tensor,
    /// The places in `given`, as one row, that are not padding.
    pub real: Tensor,
    /// What it should predict at each of those.
    pub expected: Tensor,
}

impl Batch {
    pub fn new(pairs: &[Pair], place: Tag, backend: Backend) -> Self {
        let given = padded(
            pairs
                .iter()
                .map(|pair| [&[first_input(pair.tag, place)], pair.target].concat())
                .collect(),
            backend,
        );
        let starts = (0..).step_by(given.size()[1] as usize);
        let real = pairs
            .iter()
            .zip(starts)
            .flat_map(|(pair, start): (_, i64)| start..=start + pair.target.len() as i64);
        let expected =
            pairs.iter().flat_map(|pair| pair.target.iter().chain([&END])).map(|&id| i64::from(id));
        Self {
            tags: backend.upload(&pairs.iter().map(|pair| i64::from(pair.tag)).collect::<Vec<_>>()),
            real: backend.upload(&real.collect::<Vec<_>>()),
            expected: backend.upload(&expected.collect::<Vec<_>>()),
            given,
        }
    }
}

/// Cuts items of these sizes into runs of at least one that, padded, are within `budget`.
pub fn runs(sizes: impl Iterator<Item = usize>, budget: usize) -> Vec<Range<usize>> {
    let (mut runs, mut widest) = (Vec::<Range<usize>>::new(), 0);
    for (at, size) in sizes.enumerate() {
        widest = widest.max(size);
        match runs.last_mut() {
            Some(run) if (run.len() + 1) * widest <= budget => run.end += 1,
            _ => {
                runs.push(at..at + 1);
                widest = size;
            }
        }
    }
    runs
}

/// The results of `work` on `items` as sorted by `key`, in the order of the items.
pub fn in_order_of<I: Copy, K: Ord, T>(
    items: &[I],
    key: impl Fn(&I) -> K,
    work: impl FnOnce(&[I]) -> Vec<T>,
) -> Vec<T> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&at| key(&items[at]));
    let sorted: Vec<I> = order.iter().map(|&at| items[at]).collect();
    let mut results: Vec<_> = order.into_iter().zip(work(&sorted)).collect();
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
