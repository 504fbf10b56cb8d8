//! A model, with what libtorch needs to make networks of it.

use std::path::Path;
use std::sync::Arc;

use hiero_io::Result;
use hiero_neural::files::WEIGHTS;
use hiero_neural::{Backend, CpuBackend, Translator};
use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::backend::{TorchBackend, TorchNetwork};
use crate::device::{Placement, download};
use crate::layers::Mode;
use crate::parameters::Layout;
use crate::tensor_file;
use crate::transformer::{Transformer, Weights};

/// All of a model but its weights, of which training has several versions. Each is one flat tensor.
pub struct Model {
    /// The settings and the subwords.
    pub core: Arc<hiero_neural::Model>,
    pub layout: Layout,
    pub placement: Placement,
    positions: Tensor,
}

impl Model {
    pub fn new(core: hiero_neural::Model, placement: Placement) -> Self {
        let (shape, subwords) = (core.manifest.shape, core.vocabulary.size() as i64);
        let layout = Layout::of(|initializer| Weights::new(initializer, shape, subwords));
        let positions = Tensor::from_slice(&shape.positional_encodings()).view([-1, shape.width]);
        Self { core: core.into(), layout, placement, positions: positions.to(placement.device) }
    }

    pub fn open(directory: &Path, placement: Placement) -> Result<Self> {
        Ok(Self::new(hiero_neural::Model::open(directory)?, placement))
    }

    pub fn read_weights(&self, directory: &Path) -> Result<Tensor> {
        let mut file = self.core.read_weights(directory)?;
        let parts = self.layout.0.iter().map(|parameter| {
            Ok(tensor_file::take(&mut file, &parameter.name, &parameter.shape)?.view(-1))
        });
        let flat = Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 0);
        file.finish().map(|()| flat.to(self.placement.device))
    }

    pub fn write_weights(&self, directory: &Path, flat: &Tensor) -> Result<()> {
        let details = self.core.weight_details(directory)?;
        tensor_file::write(&directory.join(WEIGHTS), &self.named_weights(flat), details)
    }

    fn named_weights(&self, flat: &Tensor) -> Vec<(String, Tensor)> {
        let names = self.layout.0.iter().map(|parameter| parameter.name.clone());
        names.zip(self.layout.views(&flat.detach())).collect_vec()
    }

    /// The network whose weights are views of `flat`.
    pub fn network(&self, flat: &Tensor, dropout: f64) -> Transformer {
        let (shape, subwords) = (self.core.manifest.shape, self.core.vocabulary.size() as i64);
        Transformer {
            weights: self
                .layout
                .build(flat, |initializer| Weights::new(initializer, shape, subwords)),
            shape,
            positions: self.positions.shallow_clone(),
            mode: Mode { products: self.placement.products, dropout },
        }
    }

    /// The same without dropout or gradients, for translating and scoring.
    pub fn inference_network(&self, flat: &Tensor) -> TorchNetwork {
        TorchNetwork { network: self.network(&flat.detach(), 0.0), placement: self.placement }
    }

    /// A translator with the weights `flat`. On a CPU in `f32`, our own back end is the faster.
    pub fn translator(&self, flat: &Tensor) -> Translator {
        let backend: Box<dyn Backend> =
            if self.placement.device.is_cuda() || self.placement.products != Kind::Float {
                Box::new(TorchBackend::new(self.inference_network(flat)))
            } else {
                Box::new(self.cpu_backend(flat))
            };
        Translator { model: Arc::clone(&self.core), backend }
    }

    fn cpu_backend(&self, flat: &Tensor) -> CpuBackend {
        let weights = self.named_weights(flat);
        let backend = CpuBackend::new(&self.core, &mut |name, _| {
            let weight = weights.iter().find(|(known, _)| known == name);
            Ok(download(&weight.expect("both back ends have the same weights").1))
        });
        backend.expect("no weight is refused")
    }
}
