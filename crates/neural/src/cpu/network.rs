//! A network's weights, packed for the processor.

use super::kernels::context::Kernels;
use super::kernels::matrix::Matrix;
use super::kernels::multiplication::Epilogue;
use super::kernels::packing::Panels;
use crate::architecture::{Architecture, Linear};
use crate::layout::{Layout, ParameterId, Role};

/// What weights are packed for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Inference,
    Training,
}

/// One parameter, in each form that is needed.
pub struct Tensor {
    /// A vector is one row. A linear layer's matrix keeps no rows for inference.
    pub values: Matrix,
    /// A matrix's transpose, which the forward pass multiplies by.
    for_forward: Option<Panels>,
    /// The matrix itself, which the backward pass multiplies by.
    for_backward: Option<Panels>,
}

impl Tensor {
    fn new(kernels: &Kernels, values: Matrix, role: Role, purpose: Purpose) -> Self {
        let is_multiplied = matches!(role, Role::Embedding | Role::Matrix);
        Self {
            for_forward: is_multiplied.then(|| kernels.pack(&kernels.transpose(&values))),
            for_backward: (is_multiplied && purpose == Purpose::Training)
                .then(|| kernels.pack(&values)),
            values: match (role, purpose) {
                (Role::Matrix, Purpose::Inference) => kernels.matrix(0, values.columns()),
                _ => values,
            },
        }
    }

    /// Packs the values again, after an update.
    pub fn repack(&mut self, kernels: &Kernels) {
        // Each buffer is freed first, so that the pool hands it out again.
        if self.for_forward.take().is_some() {
            self.for_forward = Some(kernels.pack(&kernels.transpose(&self.values)));
        }
        if self.for_backward.take().is_some() {
            self.for_backward = Some(kernels.pack(&self.values));
        }
    }
}

/// The parameters of any network, by their [`ParameterId`].
pub struct Weights {
    pub kernels: Kernels,
    pub tensors: Vec<Tensor>,
}

impl Weights {
    pub fn new(kernels: Kernels, layout: &Layout, flat: &[f32], purpose: Purpose) -> Self {
        let tensors = layout.split(flat).map(|(parameter, values)| {
            Tensor::new(
                &kernels,
                kernels.matrix_of(values, parameter.columns()),
                parameter.role,
                purpose,
            )
        });
        Self { tensors: tensors.collect(), kernels }
    }

    pub fn values(&self, id: ParameterId) -> &Matrix {
        &self.tensors[id.0].values
    }

    /// A gain or a bias, with its padding.
    pub fn vector(&self, id: ParameterId) -> &[f32] {
        self.values(id).row(0)
    }

    /// Multiplies `input` by the transpose of the matrix `id`.
    pub fn multiply(&self, input: &Matrix, id: ParameterId, epilogue: Epilogue) -> Matrix {
        let panels = self.tensors[id.0].for_forward.as_ref().expect("it is a matrix");
        self.kernels.product(input, panels, epilogue)
    }

    pub fn linear(&self, layer: Linear, input: &Matrix) -> Matrix {
        self.multiply(
            input,
            layer.weight,
            Epilogue { bias: Some(self.vector(layer.bias)), relu: false },
        )
    }

    pub fn for_backward(&self, id: ParameterId) -> &Panels {
        self.tensors[id.0].for_backward.as_ref().expect("it is a matrix that is being trained")
    }
}

/// A Transformer, which threads can share.
pub struct Network {
    pub architecture: Architecture,
    pub weights: Weights,
    pub positional_encodings: Matrix,
    /// See [`Shape::rotations`](crate::Shape::rotations).
    pub rotations: Vec<f32>,
}

impl Network {
    pub fn new(
        kernels: Kernels,
        architecture: &Architecture,
        flat: &[f32],
        purpose: Purpose,
    ) -> Self {
        let shape = architecture.shape;
        Self {
            positional_encodings: kernels
                .matrix_of(&shape.positional_encodings(), shape.width as usize),
            rotations: shape.rotations(),
            weights: Weights::new(kernels, &architecture.layout, flat, purpose),
            architecture: architecture.clone(),
        }
    }

    pub fn kernels(&self) -> &Kernels {
        &self.weights.kernels
    }

    pub fn width(&self) -> usize {
        self.architecture.shape.width as usize
    }

    pub fn heads(&self) -> usize {
        self.architecture.shape.heads as usize
    }

    /// The factor by which an embedding is multiplied on its way in.
    pub fn embedding_scale(&self) -> f32 {
        (self.width() as f32).sqrt()
    }

    /// For each of the decoder's `states`, the logits of the next subword. The output layer's
    /// weights are tied to the embedding.
    pub fn logits(&self, states: &Matrix) -> Matrix {
        self.weights.multiply(states, self.architecture.embedding, Epilogue::default())
    }
}
