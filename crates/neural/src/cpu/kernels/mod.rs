//! The SIMD inner loops, for the instruction set that is found at run time.
//!
//! Every kernel runs on the calling thread, and sums in an order that depends only on the sizes of
//! its operands. The result for one row never depends on the other rows, except where a kernel sums
//! over rows.

pub(super) mod attention;
pub(super) mod context;
pub(super) mod distribution;
mod dot;
pub(super) mod dropout;
pub(super) mod format;
pub(super) mod instructions;
pub(super) mod matrix;
pub(super) mod multiplication;
pub(super) mod norm;
pub(super) mod packing;
mod pool;
mod product;
pub(super) mod scattered_attention;
mod small_product;
mod tile;
mod transpose;
pub(super) mod vectors;
