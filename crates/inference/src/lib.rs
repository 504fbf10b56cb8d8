//! The forward pass of hiero's Transformer on a CPU, in `f32`.
//!
//! Translating and scoring are many small steps, on which a tensor library spends most of its time
//! dispatching, copying and repacking. Here the weights are packed once, nothing is padded, and the
//! decoder reads a [`Forest`] of prefixes, so that what translations share is computed once.
//!
//! Each position is computed apart from the others, so batches and threads change no result.

mod distribution;
mod forest;
mod layers;
mod linear;
mod network;
mod vectors;

pub use distribution::Distribution;
pub use forest::{Forest, Node, Parent, Source};
pub use network::{Network, Shape};
