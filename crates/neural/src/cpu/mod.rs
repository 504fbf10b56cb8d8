//! The Transformer on a CPU, without a tensor library.
//!
//! A small network consists of many small operations, on which a tensor library spends most of its
//! time dispatching, copying and repacking. Here the weights are packed once for each update, no
//! sentence is padded, and the decoder keeps target prefixes in tries, so that a shared prefix is
//! computed once. Training and translation share the forward pass.
//!
//! The arithmetic for one position does not depend on the rest of its batch, and sums over
//! positions have a fixed order. So results are the same for any number of threads.

mod backend;
mod decoder;
mod device;
mod forward;
mod kernels;
mod network;
mod rotary;
mod search;
mod tape;
mod training;

pub use backend::CpuBackend;
pub use device::Cpu;
pub use kernels::context::Kernels;
pub use kernels::format::Format;
pub use kernels::instructions::InstructionSet;
pub use kernels::multiplication::Epilogue;
