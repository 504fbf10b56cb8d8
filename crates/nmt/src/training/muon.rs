//! Muon (Jordan et al. 2024): a matrix moves along its momentum with the singular values evened
//! out. Steps have about the size of Adam's, as in Liu et al. (2025), so one rate serves both.

use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::device::Placement;
use crate::parameters::Layout;

/// Of the odd polynomial that draws each singular value towards 1.
const COEFFICIENTS: [f64; 3] = [3.4445, -4.775, 2.0315];
const ITERATIONS: usize = 5;
/// The root mean square of a step at a rate of 1.
const STEP_SIZE: f64 = 0.2;

/// The matrices of one shape, which are worked on as a batch.
pub struct Matrices {
    /// Where their weights are in the flat vector: `[matrices, rows, columns]`, with a tall matrix
    /// transposed.
    pub places: Tensor,
    products: Kind,
}

impl Matrices {
    /// Those of all linear layers.
    pub fn of(layout: &Layout, placement: Placement) -> Vec<Self> {
        let places = layout.views(&Tensor::arange(layout.size(), (Kind::Int64, placement.device)));
        let matrices =
            places.into_iter().zip(&layout.0).filter(|(_, parameter)| parameter.is_linear()).map(
                |(places, parameter)| {
                    if parameter.shape[0] > parameter.shape[1] { places.tr() } else { places }
                },
            );
        let groups = matrices.into_group_map_by(Tensor::size).into_values();
        groups
            .map(|group| Self { places: Tensor::stack(&group, 0), products: placement.products })
            .collect()
    }

    /// The step for their `momentum` at a rate of 1, by Newton-Schulz iteration.
    pub fn step(&self, momentum: &Tensor) -> Tensor {
        let [a, b, c] = COEFFICIENTS;
        let norms = momentum.norm_scalaropt_dim(2, [1, 2], true).clamp_min(1e-7);
        let even = (0..ITERATIONS).fold((momentum / norms).to_kind(self.products), |even, _| {
            let gram = even.bmm(&even.transpose(1, 2));
            even.baddbmm(&gram.baddbmm(&gram, &gram, b, c), &even, a, 1.0)
        });
        even.to_kind(Kind::Float) * (STEP_SIZE * (momentum.size()[2] as f64).sqrt())
    }
}
