//! Sorts a list by its scores through a permutation, so that parallel arrays can be sorted alike.

/// The indices of `scores`, from the highest score to the lowest. The sort is stable.
pub fn ranking(scores: &[f32]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

/// Reorders `items` by the permutation `order`: `[2, 0, 1]` turns `[a, b, c]` into `[c, a, b]`.
pub fn permute<T: Default>(items: &mut [T], order: &[usize]) {
    let mut permuted: Vec<T> =
        order.iter().map(|&index| std::mem::take(&mut items[index])).collect();
    items.swap_with_slice(&mut permuted);
}
