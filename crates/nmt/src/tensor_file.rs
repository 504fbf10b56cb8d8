//! libtorch's tensors in and out of the files of [`hiero_text::tensors`].

use std::collections::HashMap;
use std::path::Path;

use hiero_text::tensors::{self, Stored, Tensors};
use hiero_text::{Error, Result, write_file};
use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::backend::download;

/// Writes named tensors, and `details` that belong with them, whole or not at all.
pub fn write(path: &Path, tensors: &[(String, Tensor)], details: serde_json::Value) -> Result<()> {
    let values: Vec<Vec<f32>> = tensors.iter().map(|tensor| download(&tensor.1)).collect();
    let stored = tensors.iter().zip(&values).map(|((name, tensor), values)| Stored {
        name: name.clone(),
        shape: tensor.size().iter().map(|&size| size as usize).collect(),
        bytes: bytemuck::cast_slice(values),
    });
    let stored = stored.collect();
    write_file(path, |out| tensors::write(stored, details, out))
}

/// The contents of a file that [`write`] wrote.
pub struct TensorFile {
    name: String,
    tensors: HashMap<String, Tensor>,
    pub details: serde_json::Value,
}

impl TensorFile {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|cause| Error::io(&name, cause))?;
        let Tensors { tensors, details, .. } = tensors::read(&name, &bytes)?;
        let tensor = |Stored { name, shape, bytes }: Stored| {
            let shape = shape.iter().map(|&size| size as i64).collect_vec();
            (name, Tensor::from_data_size(bytes, &shape, Kind::Float))
        };
        Ok(Self { tensors: tensors.into_iter().map(tensor).collect(), name, details })
    }

    pub fn take(&mut self, name: &str, shape: &[i64]) -> Result<Tensor> {
        let tensor = self.tensors.remove(name).filter(|tensor| tensor.size() == shape);
        tensor.ok_or_else(|| {
            self.error(format!(
                "it has no tensor {name} of shape {shape:?}; is it from another model?"
            ))
        })
    }

    /// Checks that every tensor was taken.
    pub fn finish(&self) -> Result<()> {
        let extra = self.tensors.keys().min();
        extra.map_or(Ok(()), |name| {
            Err(self.error(format!(
                "the model has no use for its tensor {name}; is it from another one?"
            )))
        })
    }

    pub fn error(&self, message: impl ToString) -> Error {
        Error::file(&self.name, message)
    }
}
