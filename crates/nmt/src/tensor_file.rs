//! Converts between libtorch's tensors and the safetensors files of [`hiero_io::tensors`].

use std::path::Path;

use hiero_io::tensors::{self, StoredTensor};
use hiero_io::{Result, write_file};
use hiero_neural::TensorFile;
use itertools::Itertools;
use tch::Tensor;

use crate::device::copy_to_host;

/// Writes named tensors atomically, together with `metadata`.
pub fn write(path: &Path, tensors: &[(String, Tensor)], metadata: serde_json::Value) -> Result<()> {
    let values: Vec<Vec<f32>> = tensors.iter().map(|(_, tensor)| copy_to_host(tensor)).collect();
    let stored = tensors.iter().zip(&values).map(|((name, tensor), values)| StoredTensor {
        name: name.clone(),
        shape: tensor.size().iter().map(|&size| size as usize).collect(),
        bytes: bytemuck::cast_slice(values),
    });
    let stored = stored.collect();
    write_file(path, |out| tensors::write(stored, metadata, out))
}

/// Takes the tensor `name`, which must have this `shape`, out of `file`.
pub fn take(file: &mut TensorFile, name: &str, shape: &[i64]) -> Result<Tensor> {
    let values = file.take(name, &shape.iter().map(|&size| size as usize).collect_vec())?;
    Ok(Tensor::from_slice(&values).view(shape))
}
