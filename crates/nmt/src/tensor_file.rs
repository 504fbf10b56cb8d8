//! Safetensors files of 32-bit floats, with a record of ours that holds a version and a checksum.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use hiero_text::{Error, Result, write_file};
use itertools::Itertools;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use crate::backend::download;

const FORMAT: u32 = 1;
/// The one key in the file's metadata, whose order would otherwise vary.
const KEY: &str = "hiero";

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    /// The CRC-32 of the tensors' bytes, in the order of their names.
    checksum: u32,
    details: serde_json::Value,
}

fn checksum<'a>(tensors: impl Iterator<Item = &'a (String, TensorView<'a>)>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    tensors.sorted_by_key(|tensor| &tensor.0).for_each(|tensor| hasher.update(tensor.1.data()));
    hasher.finalize()
}

/// Writes named tensors, and `details` that belong with them, whole or not at all.
pub fn write(path: &Path, tensors: &[(String, Tensor)], details: serde_json::Value) -> Result<()> {
    let values: Vec<Vec<f32>> = tensors.iter().map(|tensor| download(&tensor.1)).collect();
    let view = |((name, tensor), values): (&(String, Tensor), _)| {
        let shape = tensor.size().iter().map(|&size| size as usize).collect();
        let view = TensorView::new(Dtype::F32, shape, bytemuck::cast_slice::<f32, u8>(values));
        (name.clone(), view.expect("the values are the tensor's"))
    };
    let views = tensors.iter().zip(values.iter().map(Vec::as_slice)).map(view).collect_vec();
    let record = Record { format: FORMAT, checksum: checksum(views.iter()), details };
    write_file(path, |out| {
        let metadata = HashMap::from([(KEY.to_owned(), serde_json::to_string(&record)?)]);
        out.write_all(&safetensors::serialize(views, Some(metadata)).map_err(io::Error::other)?)
    })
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
        let malformed =
            |cause| Error::file(&name, format!("truncated, or not a safetensors file: {cause}"));
        let (_, header) = SafeTensors::read_metadata(&bytes).map_err(malformed)?;
        let record = header
            .metadata()
            .as_ref()
            .and_then(|metadata| serde_json::from_str::<serde_json::Value>(metadata.get(KEY)?).ok())
            .unwrap_or_default();
        if let Some(format) = record["format"].as_u64().filter(|&format| format > FORMAT.into()) {
            return Err(Error::file(
                &name,
                format!(
                    "it is in format {format}, newer than this hiero reads (up to {FORMAT}); upgrade hiero"
                ),
            ));
        }
        let record = Record::deserialize(record)
            .map_err(|_| Error::file(&name, "these tensors were not written by hiero"))?;
        let views = SafeTensors::deserialize(&bytes).map_err(malformed)?.tensors();
        if checksum(views.iter()) != record.checksum
            || views.iter().any(|view| view.1.dtype() != Dtype::F32)
        {
            return Err(Error::file(&name, "the file is damaged: its checksum is wrong"));
        }
        let tensor = |(name, view): (String, TensorView)| {
            let shape = view.shape().iter().map(|&size| size as i64).collect_vec();
            (name, Tensor::from_data_size(view.data(), &shape, Kind::Float))
        };
        Ok(Self { tensors: views.into_iter().map(tensor).collect(), name, details: record.details })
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
