//! The Muon optimizer (Jordan et al. 2024), which updates a matrix by its orthogonalized momentum.
//!
//! Updates are scaled to about the size of Adam's, as in Liu et al. (2025), so that both optimizers
//! can share one learning rate.

use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::device::Placement;
use crate::parameters::Layout;

/// The coefficients of the Newton-Schulz polynomial ax + bx³ + cx⁵, which moves each singular value
/// towards 1.
const COEFFICIENTS: [f64; 3] = [3.4445, -4.775, 2.0315];
const ITERATIONS: usize = 5;
/// The root mean square of an update at a learning rate of 1.
const UPDATE_RMS: f64 = 0.2;

/// The weight matrices with the same dimensions, which are orthogonalized as a batch.
pub struct MuonGroup {
    /// The indices of their weights in the flat vector that holds all the network's weights, as
    /// `[matrices, rows, columns]`. A matrix with more rows than columns is transposed.
    pub indices: Tensor,
    matmul_kind: Kind,
}

impl MuonGroup {
    /// Groups the weight matrices of all linear layers by their dimensions.
    pub fn of_linear_layers(layout: &Layout, placement: Placement) -> Vec<Self> {
        let indices = layout.views(&Tensor::arange(layout.size(), (Kind::Int64, placement.device)));
        let matrices = indices
            .into_iter()
            .zip(&layout.parameters)
            .filter(|(_, parameter)| parameter.is_linear())
            .map(|(indices, parameter)| {
                if parameter.dimensions[0] > parameter.dimensions[1] {
                    indices.tr()
                } else {
                    indices
                }
            });
        let groups = matrices.into_group_map_by(Tensor::size).into_values();
        groups
            .map(|group| Self {
                indices: Tensor::stack(&group, 0),
                matmul_kind: placement.matmul_kind,
            })
            .collect()
    }

    /// The update for `momentum` at a learning rate of 1, by Newton-Schulz iteration.
    pub fn update(&self, momentum: &Tensor) -> Tensor {
        let [a, b, c] = COEFFICIENTS;
        let norms = momentum.norm_scalaropt_dim(2, [1, 2], true).clamp_min(1e-7);
        let orthogonal =
            (0..ITERATIONS).fold((momentum / norms).to_kind(self.matmul_kind), |orthogonal, _| {
                let gram = orthogonal.bmm(&orthogonal.transpose(1, 2));
                orthogonal.baddbmm(&gram.baddbmm(&gram, &gram, b, c), &orthogonal, a, 1.0)
            });
        // A matrix with orthonormal rows has a root mean square of 1/√columns.
        orthogonal.to_kind(Kind::Float) * (UPDATE_RMS * (momentum.size()[2] as f64).sqrt())
    }
}
