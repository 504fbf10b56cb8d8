//! Safetensors files of 32-bit floats, with a record of ours that holds a version and a checksum.

use std::collections::HashMap;
use std::io::{self, Write};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::store::envelope::{damaged, newer};
use crate::{Error, Result};

/// In version 2, a Transformer's weights have the checksums of its other files.
const FORMAT: u32 = 2;
/// The one key in the file's metadata, whose order would otherwise vary.
const KEY: &str = "hiero";

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    /// The CRC-32 of the tensors' bytes, in the order of their names.
    checksum: u32,
    details: serde_json::Value,
}

/// One tensor of a file.
pub struct Stored<'a> {
    /// Its name.
    pub name: String,
    /// Its size in each dimension.
    pub shape: Vec<usize>,
    /// Its values.
    pub bytes: &'a [u8],
}

/// The contents of a file.
pub struct Tensors<'a> {
    /// The version of its format.
    pub version: u32,
    /// The tensors.
    pub tensors: Vec<Stored<'a>>,
    /// What belongs with them.
    pub details: serde_json::Value,
}

fn checksum(tensors: &mut [Stored]) -> u32 {
    tensors.sort_by(|a, b| a.name.cmp(&b.name));
    let mut hasher = crc32fast::Hasher::new();
    tensors.iter().for_each(|tensor| hasher.update(tensor.bytes));
    hasher.finalize()
}

/// Writes `tensors`, and `details` that belong with them.
pub fn write(
    mut tensors: Vec<Stored>,
    details: serde_json::Value,
    out: &mut dyn Write,
) -> io::Result<()> {
    let record = Record { format: FORMAT, checksum: checksum(&mut tensors), details };
    let views = tensors.into_iter().map(|Stored { name, shape, bytes }| {
        (name, TensorView::new(Dtype::F32, shape, bytes).expect("the values are the tensor's"))
    });
    let metadata = HashMap::from([(KEY.to_owned(), serde_json::to_string(&record)?)]);
    out.write_all(&safetensors::serialize(views, Some(metadata)).map_err(io::Error::other)?)
}

/// Checks and takes apart the `bytes` of the file called `name`.
pub fn read<'a>(name: &str, bytes: &'a [u8]) -> Result<Tensors<'a>> {
    let malformed =
        |cause| Error::file(name, format!("truncated, or not a safetensors file: {cause}"));
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(malformed)?;
    let record = header
        .metadata()
        .as_ref()
        .and_then(|metadata| serde_json::from_str::<serde_json::Value>(metadata.get(KEY)?).ok())
        .unwrap_or_default();
    if let Some(format) = record["format"].as_u64().filter(|&format| format > FORMAT.into()) {
        return Err(Error::file(name, newer("file", format, FORMAT)));
    }
    let record = Record::deserialize(record)
        .map_err(|_| Error::file(name, "these tensors were not written by hiero"))?;
    let views = SafeTensors::deserialize(bytes).map_err(malformed)?.tensors();
    let are_floats = views.iter().all(|view| view.1.dtype() == Dtype::F32);
    let stored = |(name, view): (String, TensorView<'a>)| Stored {
        name,
        shape: view.shape().to_vec(),
        bytes: view.data(),
    };
    let mut tensors: Vec<_> = views.into_iter().map(stored).collect();
    if checksum(&mut tensors) != record.checksum || !are_floats {
        return Err(damaged(name, "its checksum does not match"));
    }
    Ok(Tensors { version: record.format, tensors, details: record.details })
}
