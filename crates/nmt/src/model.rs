//! A model's directory, and the networks that are made from it.

use std::path::Path;

use hiero_text::transformer::{self, CHECKSUMS, VOCABULARY, WEIGHTS};
use hiero_text::{Error, Result, read_text, write_file};
use itertools::Itertools;
use tch::Tensor;

use crate::backend::Backend;
use crate::layers::Mode;
use crate::manifest::Manifest;
use crate::parameters::Layout;
use crate::tensor_file::{self, TensorFile};
use crate::transformer::{Transformer, Weights, sinusoids};
use crate::vocabulary::Vocabulary;

/// All of a model but its weights, of which training has several versions.
pub struct Model {
    pub manifest: Manifest,
    pub vocabulary: Vocabulary,
    pub layout: Layout,
    pub backend: Backend,
    pub positions: Tensor,
}

impl Model {
    pub fn new(manifest: Manifest, vocabulary: Vocabulary, backend: Backend) -> Self {
        let layout =
            Layout::of(|supply| Weights::new(supply, manifest.shape, vocabulary.size() as i64));
        let positions = sinusoids(manifest.shape.width).to(backend.device);
        Self { manifest, vocabulary, layout, backend, positions }
    }

    pub fn open(directory: &Path, backend: Backend) -> Result<Self> {
        let manifest = Manifest::read(directory)?;
        let path = directory.join(VOCABULARY);
        let text = read_text(&path)?;
        let vocabulary = serde_json::from_str::<Vocabulary>(&text)
            .ok()
            .filter(|vocabulary| vocabulary.is_whole(manifest.languages.len()))
            .ok_or_else(|| {
                Error::file(path.display(), "truncated, or not this model's vocabulary")
            })?;
        Ok(Self::new(manifest, vocabulary, backend))
    }

    pub fn write(&self, directory: &Path) -> Result<()> {
        write_file(&directory.join(VOCABULARY), |out| {
            Ok(serde_json::to_writer_pretty(out, &self.vocabulary)?)
        })?;
        self.manifest.write(directory)
    }

    pub fn read_weights(&self, directory: &Path) -> Result<Tensor> {
        let path = directory.join(WEIGHTS);
        if !path.exists() {
            return Err(Error::file(
                directory.display(),
                format!("it has no {WEIGHTS}; has its training reached a checkpoint?"),
            ));
        }
        let mut file = TensorFile::read(&path)?;
        transformer::check_belonging(directory, &file.details)?;
        if file.details["subwords_checksum"] != self.vocabulary.checksum() {
            return Err(file.error(format!("it is from another model than the {VOCABULARY}")));
        }
        let parts = self
            .layout
            .0
            .iter()
            .map(|parameter| Ok(file.take(&parameter.name, &parameter.shape)?.view(-1)));
        let flat = Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 0);
        file.finish().map(|()| flat.to(self.backend.device))
    }

    pub fn write_weights(&self, directory: &Path, flat: &Tensor) -> Result<()> {
        let names = self.layout.0.iter().map(|parameter| parameter.name.clone());
        tensor_file::write(
            &directory.join(WEIGHTS),
            &names.zip(self.layout.views(&flat.detach())).collect_vec(),
            serde_json::json!({"subwords_checksum": self.vocabulary.checksum(), CHECKSUMS: transformer::checksums(directory)?}),
        )
    }

    /// The network whose weights are views of `flat`.
    pub fn network(&self, flat: &Tensor, dropout: f64) -> Transformer {
        let shape = self.manifest.shape;
        Transformer {
            weights: self
                .layout
                .build(flat, |supply| Weights::new(supply, shape, self.vocabulary.size() as i64)),
            shape,
            positions: self.positions.shallow_clone(),
            mode: Mode { products: self.backend.products, dropout },
        }
    }
}
