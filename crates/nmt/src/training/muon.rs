//! Muon's orthogonalized updates, for many matrices at a time. See [`hiero_neural::optimizers`].

use hiero_neural::optimizers::{
    MIN_MOMENTUM_NORM, NEWTON_SCHULZ_COEFFICIENTS, NEWTON_SCHULZ_ITERATIONS, muon_scale,
};
use hiero_neural::{Layout, Role};
use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::model::views;
use crate::placement::Placement;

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
        let indices =
            views(layout, &Tensor::arange(layout.size() as i64, (Kind::Int64, placement.device)));
        let matrices = indices
            .into_iter()
            .zip(&layout.parameters)
            .filter(|(_, parameter)| parameter.role == Role::Matrix)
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
        let [a, b, c] = NEWTON_SCHULZ_COEFFICIENTS;
        let norms = momentum.norm_scalaropt_dim(2, [1, 2], true).clamp_min(MIN_MOMENTUM_NORM);
        let orthogonal = (0..NEWTON_SCHULZ_ITERATIONS).fold(
            (momentum / norms).to_kind(self.matmul_kind),
            |orthogonal, _| {
                let gram = orthogonal.bmm(&orthogonal.transpose(1, 2));
                orthogonal.baddbmm(&gram.baddbmm(&gram, &gram, b, c), &orthogonal, a, 1.0)
            },
        );
        orthogonal.to_kind(Kind::Float) * muon_scale(momentum.size()[2] as usize)
    }
}
