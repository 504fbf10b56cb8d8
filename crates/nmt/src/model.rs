//! Builds libtorch networks and translators for a model, and reads and writes its weights.
//!
//! A model's *manifest* is its settings file, `nmt.toml`. Its *shape* is the architecture that the
//! manifest records: the numbers of layers and heads, the widths, and where the target language's
//! tag is given.

use std::path::Path;
use std::sync::Arc;

use hiero_io::Result;
use hiero_neural::files::WEIGHTS;
use hiero_neural::{Backend, CpuBackend, Translator};
use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::backend::{InferenceNetwork, TorchBackend};
use crate::device::{Placement, copy_to_host};
use crate::layers::ForwardMode;
use crate::parameters::Layout;
use crate::tensor_file;
use crate::transformer::{Transformer, Weights};

/// A model without its weights. Methods take the weights as one flat tensor, because training has
/// several sets of them: the current ones, the running average and averaged checkpoints.
pub struct Model {
    /// The manifest and the vocabulary, which the CPU back end uses too.
    pub definition: Arc<hiero_neural::Model>,
    /// The name and dimensions of each parameter, in their order in the flat tensor.
    pub layout: Layout,
    /// The device, and the precision of computing there.
    pub placement: Placement,
    positional_encodings: Tensor,
}

impl Model {
    pub fn new(definition: hiero_neural::Model, placement: Placement) -> Self {
        let (shape, vocabulary_size) =
            (definition.manifest.shape, definition.vocabulary.size() as i64);
        let layout = Layout::of(|initializer| Weights::new(initializer, shape, vocabulary_size));
        let positional_encodings =
            Tensor::from_slice(&shape.positional_encodings()).view([-1, shape.width]);
        Self {
            definition: definition.into(),
            layout,
            placement,
            positional_encodings: positional_encodings.to(placement.device),
        }
    }

    pub fn open(directory: &Path, placement: Placement) -> Result<Self> {
        Ok(Self::new(hiero_neural::Model::open(directory)?, placement))
    }

    /// Reads the weights in `directory` into one flat tensor on the device.
    pub fn read_weights(&self, directory: &Path) -> Result<Tensor> {
        let mut file = self.definition.read_weights(directory)?;
        let tensors = self.layout.parameters.iter().map(|parameter| {
            Ok(tensor_file::take(&mut file, &parameter.name, &parameter.dimensions)?.view(-1))
        });
        let flat = Tensor::cat(&tensors.collect::<Result<Vec<_>>>()?, 0);
        file.check_all_taken().map(|()| flat.to(self.placement.device))
    }

    /// Writes the weights `flat` into `directory`, with checksums of the manifest and the
    /// vocabulary, which must already be there.
    pub fn write_weights(&self, directory: &Path, flat: &Tensor) -> Result<()> {
        let metadata = self.definition.metadata_for_weights(directory)?;
        tensor_file::write(&directory.join(WEIGHTS), &self.named_weights(flat), metadata)
    }

    fn named_weights(&self, flat: &Tensor) -> Vec<(String, Tensor)> {
        let names = self.layout.parameters.iter().map(|parameter| parameter.name.clone());
        names.zip(self.layout.views(&flat.detach())).collect_vec()
    }

    /// Builds a network whose weights are views of `flat`, so that gradients flow back to it.
    pub fn network(&self, flat: &Tensor, dropout: f64) -> Transformer {
        let (shape, vocabulary_size) =
            (self.definition.manifest.shape, self.definition.vocabulary.size() as i64);
        Transformer {
            weights: self
                .layout
                .build(flat, |initializer| Weights::new(initializer, shape, vocabulary_size)),
            shape,
            positional_encodings: self.positional_encodings.shallow_clone(),
            mode: ForwardMode { matmul_kind: self.placement.matmul_kind, dropout },
        }
    }

    /// Builds a network without dropout or gradients, for translating and scoring.
    pub fn inference_network(&self, flat: &Tensor) -> InferenceNetwork {
        InferenceNetwork { network: self.network(&flat.detach(), 0.0), placement: self.placement }
    }

    /// Builds a translator with the weights `flat`. On a CPU in `f32` it uses [`CpuBackend`], which
    /// is faster than libtorch.
    pub fn translator(&self, flat: &Tensor) -> Translator {
        let backend: Arc<dyn Backend> =
            if self.placement.device.is_cuda() || self.placement.matmul_kind != Kind::Float {
                Arc::new(TorchBackend::new(self.inference_network(flat)))
            } else {
                Arc::new(self.cpu_backend(flat))
            };
        Translator { model: Arc::clone(&self.definition), backend, aligner: None }
    }

    pub fn cpu_backend(&self, flat: &Tensor) -> CpuBackend {
        let weights = self.named_weights(flat);
        let backend = CpuBackend::new(&self.definition, &mut |name, _| {
            let weight = weights.iter().find(|(known, _)| known == name);
            let (_, weight) = weight.expect("both back ends have the same weights");
            Ok(copy_to_host(weight))
        });
        // `CpuBackend::new` fails only if the callback returns an error, and this one never does.
        backend.expect("no weight is refused")
    }
}
