//! The word-level contrastive loss, in `f32`.
//!
//! A *word* here is one side of a word link, and its encoding is the mean of its subwords' states.
//! Each word must find the other side of its link among all the words of its pair. Those of its own
//! language are among the rivals, so the loss also removes what tells the two languages apart.

use std::ops::Range;

use itertools::Itertools;

use super::alignment_loss::UnitRows;
use crate::cpu::forward::Encoding;
use crate::cpu::kernels::context::Kernels;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::kernels::multiplication::Epilogue;
use crate::cpu::network::Network;
use crate::learner::Example;
use crate::recipe::Objective;

/// The loss of `examples`, summed over their links. `sides` are the encodings of their sources and
/// of their targets, and `gradients` get the gradient of `weight` times the loss.
pub fn word_contrastive(
    network: &Network,
    examples: &[Example],
    sides: [&Encoding; 2],
    weight: f32,
    gradients: &mut [Matrix],
) -> f64 {
    let (kernels, mut loss) = (network.kernels().in_f32(), 0.0);
    for (index, example) in examples.iter().enumerate() {
        // Each word's side and rows. The two words of a link are neighbours.
        let words: Vec<(usize, Range<usize>)> = example
            .linked_positions(network.architecture.shape.tag)
            .flat_map(|link| link.into_iter().enumerate())
            .map(|(side, positions)| {
                let first = sides[side].sentences[index].start;
                (side, first + positions.start..first + positions.end)
            })
            .collect_vec();
        // Only the directions matter, so sums do as well as means.
        let mut sums = kernels.zeros(words.len(), network.width());
        for (sum, (side, rows)) in sums.rows_mut().zip(&words) {
            rows.clone().for_each(|row| add(sum, sides[*side].states.row(row)));
        }
        let (own_loss, gradient) = find_neighbours(&kernels, sums, weight);
        for (gradient, (side, rows)) in gradient.rows().zip(words) {
            rows.for_each(|row| add(gradients[side].row_mut(row), gradient));
        }
        loss += own_loss;
    }
    loss
}

fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Half the summed cross-entropy with which each of `words` finds its neighbour: rows 0 and 1 each
/// other, then rows 2 and 3, and so on. Also returns the gradient of `weight` times that.
fn find_neighbours(kernels: &Kernels, words: Matrix, weight: f32) -> (f64, Matrix) {
    let (count, words) = (words.row_count(), UnitRows::new(words));
    let product = |left: &Matrix, right: &Matrix| {
        kernels.product(left, &kernels.pack(right), Epilogue::default())
    };
    let sharpness = Objective::WORD_CONTRASTIVE_TEMPERATURE.recip() as f32;
    // The similarities become their own gradient: the softmax, less 1 for the neighbour.
    let (mut scores, mut loss) = (product(&words.rows, &kernels.transpose(&words.rows)), 0.0);
    for (word, row) in scores.rows_mut().enumerate() {
        let (row, neighbour) = (&mut row[..count], word ^ 1);
        row.iter_mut().for_each(|score| *score = (sharpness * (*score - 1.0)).exp());
        row[word] = 0.0;
        let sum: f32 = row.iter().sum();
        row.iter_mut().for_each(|score| *score /= sum);
        loss -= f64::from(row[neighbour].ln()) / 2.0;
        row[neighbour] -= 1.0;
    }
    // Each word is a factor of one row of similarities, and of one column.
    let transposed = kernels.transpose(&scores);
    add(scores.values_mut(), transposed.values());
    (loss, words.backward(product(&scores, &words.rows), weight * sharpness / 2.0))
}
