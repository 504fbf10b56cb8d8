//! The precision of matrix products, as users choose it.

use std::fmt;

use serde::Deserialize;

/// The number format in which matrices are multiplied. Weights, norms and losses are always `f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// The fastest that the device has for the job
    #[default]
    Auto,
    /// 32-bit floats
    F32,
    /// 16-bit floats in the bfloat16 format
    Bf16,
    /// 16-bit integers, on a CPU
    Int16,
    /// 8-bit integers, to translate and score on a CPU
    Int8,
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
