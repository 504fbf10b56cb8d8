//! Builds libtorch networks from flat vectors of weights.

use hiero_neural::Layout;
use hiero_neural::architecture::Architecture;
use itertools::Itertools;
use tch::Tensor;

use crate::backend::InferenceNetwork;
use crate::layers::{ForwardMode, Parameters};
use crate::placement::Placement;
use crate::transformer::{Transformer, Weights};

/// A view of `flat` for each parameter of `layout`. Gradients flow through the views back to `flat`.
pub fn views(layout: &Layout, flat: &Tensor) -> Vec<Tensor> {
    let sizes = layout.parameters.iter().map(|parameter| parameter.size() as i64).collect_vec();
    let slices = flat.split_with_sizes(sizes, 0).into_iter().zip(&layout.parameters);
    slices
        .map(|(slice, parameter)| {
            slice.view(&parameter.dimensions.iter().map(|&size| size as i64).collect_vec()[..])
        })
        .collect()
}

/// A Transformer without its weights.
pub struct Model {
    pub architecture: Architecture,
    /// The device, and the precision of computing there.
    pub placement: Placement,
    positional_encodings: Tensor,
    rotations: Option<Tensor>,
}

impl Model {
    pub fn new(architecture: Architecture, placement: Placement) -> Self {
        let shape = architecture.shape;
        let positional_encodings =
            placement.upload(&shape.positional_encodings()).view([-1, shape.width]);
        let planes = shape.rotary_planes() as i64;
        let rotations =
            (planes > 0).then(|| placement.upload(&shape.rotations()).view([-1, 2 * planes]));
        Self { architecture, placement, positional_encodings, rotations }
    }

    /// The parameters of `layout`, as views of `flat`.
    pub fn parameters(&self, layout: &Layout, flat: &Tensor) -> Parameters {
        Parameters { views: views(layout, flat), matmul_kind: self.placement.matmul_kind }
    }

    /// Builds a network whose weights are views of `flat`, so that gradients flow back to it.
    pub fn network(&self, flat: &Tensor, dropout: f64) -> Transformer {
        Transformer {
            weights: Weights::new(
                &self.parameters(&self.architecture.layout, flat),
                &self.architecture,
            ),
            shape: self.architecture.shape,
            positional_encodings: self.positional_encodings.shallow_clone(),
            rotations: self.rotations.as_ref().map(Tensor::shallow_clone),
            mode: ForwardMode { matmul_kind: self.placement.matmul_kind, dropout },
        }
    }

    /// Builds a network without dropout or gradients, for translating and scoring.
    pub fn inference_network(&self, flat: &Tensor) -> InferenceNetwork {
        InferenceNetwork { network: self.network(&flat.detach(), 0.0), placement: self.placement }
    }
}
