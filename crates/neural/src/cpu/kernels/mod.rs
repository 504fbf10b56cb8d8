//! The SIMD inner loops. pulp chooses the instruction set at run time.

pub(super) mod distribution;
pub(super) mod linear;
pub(super) mod vectors;
