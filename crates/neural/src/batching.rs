//! Groups sentences of similar lengths into batches.

use std::ops::Range;

/// Splits a sequence of items with these `sizes` into consecutive batches.
///
/// A batch takes as many items as fit in `budget` when all are padded to its largest, and always at
/// least one. Sizes 2, 2, 3 and 9 with a budget of 6 give `0..2`, `2..3` and `3..4`.
pub fn batch_ranges(sizes: impl Iterator<Item = usize>, budget: usize) -> Vec<Range<usize>> {
    let (mut batches, mut largest) = (Vec::<Range<usize>>::new(), 0);
    for (index, size) in sizes.enumerate() {
        largest = largest.max(size);
        match batches.last_mut() {
            Some(batch) if (batch.len() + 1) * largest <= budget => batch.end += 1,
            _ => {
                batches.push(index..index + 1);
                largest = size;
            }
        }
    }
    batches
}

/// Calls `work` with `items` sorted by `key`, and returns its results in the items' original order.
pub fn map_in_sorted_order<I: Copy, K: Ord, T>(
    items: &[I],
    key: impl Fn(&I) -> K,
    work: impl FnOnce(&[I]) -> Vec<T>,
) -> Vec<T> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&index| key(&items[index]));
    let sorted: Vec<I> = order.iter().map(|&index| items[index]).collect();
    let mut results: Vec<_> = order.into_iter().zip(work(&sorted)).collect();
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
