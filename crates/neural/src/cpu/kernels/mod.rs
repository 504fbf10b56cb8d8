//! The inner loops, for whichever vector instructions the processor has.

pub(super) mod distribution;
pub(super) mod linear;
pub(super) mod vectors;
