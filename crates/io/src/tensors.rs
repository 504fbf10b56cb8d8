//! Safetensors files of 32-bit floats. Their metadata has one JSON record, with hiero's format
//! version, a checksum of the tensors, and whatever details the caller adds.

use std::collections::HashMap;
use std::io::{self, Write};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::error::{damaged_file, too_new_message};
use crate::{Error, Result};

/// The newest version. From version 2 on, the details of a Transformer's weights include the
/// checksums of the model's other files.
const FORMAT_VERSION: u32 = 2;
/// The only key in the metadata. Several keys would be written in an order that varies by run.
const METADATA_KEY: &str = "hiero";

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    /// The CRC-32 of the tensors' bytes, in the order of their names.
    checksum: u32,
    details: serde_json::Value,
}

/// One tensor of a file.
pub struct StoredTensor<'a> {
    /// The tensor's name.
    pub name: String,
    /// The size in each dimension.
    pub shape: Vec<usize>,
    /// The values, as little-endian `f32`s.
    pub bytes: &'a [u8],
}

/// The contents of a file.
pub struct Tensors<'a> {
    /// The format version that the file was written in.
    pub version: u32,
    /// The tensors, sorted by name.
    pub tensors: Vec<StoredTensor<'a>>,
    /// The caller's metadata, as it was given to [`write()`].
    pub details: serde_json::Value,
}

/// Sorts `tensors` by name, and returns the CRC-32 of their bytes in that order.
fn sort_and_checksum(tensors: &mut [StoredTensor]) -> u32 {
    tensors.sort_by(|a, b| a.name.cmp(&b.name));
    let mut hasher = crc32fast::Hasher::new();
    tensors.iter().for_each(|tensor| hasher.update(tensor.bytes));
    hasher.finalize()
}

/// Writes `tensors`, with `details` in the metadata.
pub fn write(
    mut tensors: Vec<StoredTensor>,
    details: serde_json::Value,
    out: &mut dyn Write,
) -> io::Result<()> {
    let record =
        Record { format: FORMAT_VERSION, checksum: sort_and_checksum(&mut tensors), details };
    let views = tensors.into_iter().map(|StoredTensor { name, shape, bytes }| {
        (name, TensorView::new(Dtype::F32, shape, bytes).expect("the values are the tensor's"))
    });
    let metadata = HashMap::from([(METADATA_KEY.to_owned(), serde_json::to_string(&record)?)]);
    out.write_all(&safetensors::serialize(views, Some(metadata)).map_err(io::Error::other)?)
}

/// Parses and verifies the `bytes` of a file, which errors refer to as `name`.
pub fn read<'a>(name: &str, bytes: &'a [u8]) -> Result<Tensors<'a>> {
    let malformed =
        |cause| Error::file(name, format!("truncated, or not a safetensors file: {cause}"));
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(malformed)?;
    let record = header
        .metadata()
        .as_ref()
        .and_then(|metadata| {
            serde_json::from_str::<serde_json::Value>(metadata.get(METADATA_KEY)?).ok()
        })
        .unwrap_or_default();
    if let Some(format) = record["format"].as_u64().filter(|&format| format > FORMAT_VERSION.into())
    {
        return Err(Error::file(name, too_new_message("file", format, FORMAT_VERSION)));
    }
    let record = Record::deserialize(record)
        .map_err(|_| Error::file(name, "these tensors were not written by hiero"))?;
    let views = SafeTensors::deserialize(bytes).map_err(malformed)?.tensors();
    if let Some((tensor, _)) = views.iter().find(|(_, view)| view.dtype() != Dtype::F32) {
        return Err(damaged_file(name, format!("the tensor {tensor:?} is not of 32-bit floats")));
    }
    let stored = |(name, view): (String, TensorView<'a>)| StoredTensor {
        name,
        shape: view.shape().to_vec(),
        bytes: view.data(),
    };
    let mut tensors: Vec<_> = views.into_iter().map(stored).collect();
    if sort_and_checksum(&mut tensors) != record.checksum {
        return Err(damaged_file(name, "its checksum does not match"));
    }
    Ok(Tensors { version: record.format, tensors, details: record.details })
}
