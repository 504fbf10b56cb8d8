//! Writes and reads a safetensors file, from which a network takes its tensors by name.
//!
//! A tensor that is missing, has the wrong shape or is left over is an error, since it shows that
//! the file belongs to another model.

use std::collections::HashMap;
use std::path::Path;

use hiero_io::tensors::{self, StoredTensor, Tensors};
use hiero_io::{Error, Result, write_file};

struct Tensor {
    shape: Vec<usize>,
    values: Vec<f32>,
}

/// The tensors of a file that have not been taken yet.
pub struct TensorFile {
    /// The file's path, for error messages.
    name: String,
    tensors: HashMap<String, Tensor>,
    /// The JSON metadata that was stored with the tensors.
    pub metadata: serde_json::Value,
}

impl TensorFile {
    /// Writes `tensors`, each a name, a shape and values, atomically and together with `metadata`.
    pub(crate) fn write<'a>(
        path: &Path,
        tensors: impl Iterator<Item = (String, Vec<usize>, &'a [f32])>,
        metadata: serde_json::Value,
    ) -> Result<()> {
        let stored = |(name, shape, values)| StoredTensor {
            name,
            shape,
            bytes: bytemuck::cast_slice::<f32, _>(values),
        };
        write_file(path, |out| tensors::write(tensors.map(stored).collect(), metadata, out))
    }

    /// Reads `path`, and verifies its checksum.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|cause| Error::io(&name, cause))?;
        let Tensors { tensors, details, .. } = tensors::read(&name, &bytes)?;
        let tensor = |StoredTensor { name, shape, bytes }: StoredTensor| {
            (name, Tensor { shape, values: bytemuck::pod_collect_to_vec(bytes) })
        };
        Ok(Self { tensors: tensors.into_iter().map(tensor).collect(), name, metadata: details })
    }

    /// Removes the tensor `name`, which must have this `shape`, and returns its values in row-major
    /// order.
    pub fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.tensors.remove(name).filter(|tensor| tensor.shape == shape);
        tensor.map(|tensor| tensor.values).ok_or_else(|| {
            self.error(format!(
                "it has no tensor {name} of shape {shape:?}; is it from another model?"
            ))
        })
    }

    /// Checks that every tensor was taken.
    pub fn check_all_taken(&self) -> Result<()> {
        self.tensors.keys().min().map_or(Ok(()), |name| {
            Err(self.error(format!(
                "the model has no use for its tensor {name}; is it from another one?"
            )))
        })
    }

    /// An error about this file.
    pub fn error(&self, message: impl ToString) -> Error {
        Error::file(&self.name, message)
    }
}
