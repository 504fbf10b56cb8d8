//! The forward pass on a CPU, in `f32`.
//!
//! Translating and scoring are many small steps, on which a tensor library spends most of its time
//! dispatching, copying and repacking. Here the weights are packed once, nothing is padded, and the
//! decoder keeps its prefixes in tries, so that what translations share is computed once.
//!
//! Each position is computed apart from the others, so batches and threads change no result.

mod backend;
mod forest;
mod kernels;
mod layers;
mod network;

pub use backend::CpuBackend;
