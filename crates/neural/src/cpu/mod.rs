//! The Transformer's forward pass on a CPU, in `f32`.
//!
//! Translating and scoring consist of many small operations, on which a tensor library spends most
//! of its time dispatching, copying and repacking. Here the weights are packed once, nothing is
//! padded, and the decoder keeps target prefixes in tries, so that a shared prefix is computed
//! once.
//!
//! The arithmetic for one position does not depend on the rest of its batch, so results are the
//! same for any batching and any number of threads.

mod backend;
mod decoder;
mod kernels;
mod layers;
mod network;

pub use backend::CpuBackend;
