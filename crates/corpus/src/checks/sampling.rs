//! Deterministic sampling of lines, which bounds the cost of a check on a large corpus.

/// Up to `count` evenly spaced indices below `line_count`. Four of ten are 0, 2, 5 and 7.
pub(super) fn evenly_spaced(
    line_count: usize,
    count: usize,
) -> impl Iterator<Item = usize> + Clone {
    let count = count.min(line_count);
    (0..count).map(move |index| (index as u64 * line_count as u64 / count as u64) as usize)
}
