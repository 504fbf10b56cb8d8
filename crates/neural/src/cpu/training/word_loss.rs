//! The word-level contrastive loss, in `f32`.
//!
//! The encoder's state at each position of a pair must find its *partners* among the pair's other
//! states. Those are the other side of its word link, or the whole other sentence if it has no link.
//! The states of its own language are among the rivals, so the loss also removes what tells the two
//! languages apart. The rest of its own side of the link is neither partner nor rival.
//!
//! A pair with no link at all is left out. Its loss would be least if all its states were the same.
//!
//! The *hub* is the language that all others are paired with. Its states get no gradient from this
//! loss: they are what the decoders of the other languages learn to read, so the others move to them.

use itertools::Itertools;

use super::alignment_loss::UnitRows;
use crate::cpu::forward::Encoding;
use crate::cpu::kernels::context::Kernels;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::kernels::multiplication::Epilogue;
use crate::cpu::network::Network;
use crate::learner::Example;
use crate::recipe::Objective;
use crate::vocabulary::SubwordId;

/// The loss's weight, and the tag of the hub.
#[derive(Clone, Copy)]
pub struct WordLoss {
    pub weight: f32,
    pub hub: Option<SubwordId>,
}

/// One position of a pair.
#[derive(Clone, Copy)]
struct Position {
    /// 0 in the source, and 1 in the target.
    side: usize,
    /// Its row in that side's [`Encoding`].
    row: usize,
    link: Option<usize>,
}

impl Position {
    fn has_partner(self, other: Self) -> bool {
        self.side != other.side && (self.link.is_none() || self.link == other.link)
    }

    /// Whether `other` is this position, or is on its side of its link.
    fn ignores(self, other: Self) -> bool {
        let shares_link = self.link.is_some() && self.link == other.link;
        self.side == other.side && (self.row == other.row || shares_link)
    }
}

impl WordLoss {
    /// The unweighted loss of `examples`, summed over their positions. `sides` are the encodings of
    /// their sources and of their targets, and the weighted gradient is added to `gradients`.
    pub fn run(
        self,
        network: &Network,
        examples: &[Example],
        sides: [&Encoding; 2],
        gradients: &mut [Matrix],
    ) -> f64 {
        let (kernels, mut loss) = (network.kernels().in_f32(), 0.0);
        for (index, example) in examples.iter().enumerate() {
            if example.links.is_empty() {
                continue;
            }
            let links = example.link_numbers(network.architecture.shape.tag);
            let of_side = |(side, links): (usize, Vec<_>)| {
                let rows = sides[side].sentences[index].clone();
                rows.zip(links).map(move |(row, link)| Position { side, row, link })
            };
            let positions = links.into_iter().enumerate().flat_map(of_side).collect_vec();
            let mut states = kernels.matrix(positions.len(), network.width());
            for (state, at) in states.rows_mut().zip(&positions) {
                state.copy_from_slice(sides[at.side].states.row(at.row));
            }
            let (own_loss, gradient) = find_partners(&kernels, states, &positions, self.weight);
            let is_hub = example.sides_in(self.hub);
            for (gradient, at) in gradient.rows().zip(positions).filter(|(_, at)| !is_hub[at.side])
            {
                add(gradients[at.side].row_mut(at.row), gradient);
            }
            loss += own_loss;
        }
        loss
    }
}

fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// The loss of one pair's `states`, by the formula of [`Objective::WORD_ATTRACTION`], and the
/// gradient of `weight` times that.
fn find_partners(
    kernels: &Kernels,
    states: Matrix,
    positions: &[Position],
    weight: f32,
) -> (f64, Matrix) {
    let states = UnitRows::new(states);
    let product = |left: &Matrix, right: &Matrix| {
        kernels.product(left, &kernels.pack(right), Epilogue::default())
    };
    let sharpness = Objective::WORD_CONTRASTIVE_TEMPERATURE.recip() as f32;
    let partner_weight = 1.0 + Objective::WORD_ATTRACTION as f32;
    // The similarities become their own gradient: the softmax over all, less that over the partners.
    let (mut scores, mut loss) = (product(&states.rows, &kernels.transpose(&states.rows)), 0.0);
    for (row, &own) in scores.rows_mut().zip(positions) {
        let (mut of_all, mut of_partners) = (0.0, 0.0);
        for (score, &other) in row.iter_mut().zip(positions) {
            *score = if own.ignores(other) { 0.0 } else { (sharpness * (*score - 1.0)).exp() };
            of_all += *score;
            of_partners += if own.has_partner(other) { *score } else { 0.0 };
        }
        for (score, &other) in row.iter_mut().zip(positions) {
            let pull = if own.has_partner(other) { partner_weight / of_partners } else { 0.0 };
            *score *= of_all.recip() - pull;
        }
        loss += f64::from(of_all.ln() - partner_weight * of_partners.ln()) / 2.0;
    }
    // Each state is a factor of one row of similarities, and of one column.
    let transposed = kernels.transpose(&scores);
    add(scores.values_mut(), transposed.values());
    (loss, states.backward(product(&scores, &states.rows), weight * sharpness / 2.0))
}
