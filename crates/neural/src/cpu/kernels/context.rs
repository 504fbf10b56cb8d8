//! What every kernel needs: an instruction set, a number format and memory.

use std::sync::Arc;

use pulp::Arch;

use super::format::Format;
use super::instructions::InstructionSet;
use super::pool::{Buffer, Pool};

/// The kernels for one instruction set and one format of matrix products. Clones share their
/// buffers.
#[derive(Clone)]
pub struct Kernels {
    pub(super) instructions: InstructionSet,
    pub(super) format: Format,
    pool: Arc<Pool>,
}

impl Kernels {
    /// Any format works with any instruction set, though slowly where it has to be emulated.
    pub fn new(instructions: InstructionSet, format: Format) -> Self {
        Self { instructions, format, pool: Arc::new(Pool::new()) }
    }

    pub(crate) fn in_f32(&self) -> Self {
        Self { format: Format::F32, ..self.clone() }
    }

    pub(crate) fn arch(&self) -> Arch {
        self.instructions.arch()
    }

    /// A buffer of `length` floats with arbitrary values.
    pub(crate) fn buffer(&self, length: usize) -> Buffer {
        self.pool.take(length)
    }

    /// Runs `work` where the compiler may vectorize its loops for the instruction set. `work` must
    /// be marked `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn vectorized<T>(&self, work: impl FnOnce() -> T) -> T {
        self.arch().dispatch(work)
    }

    /// Every combination of an instruction set and a format.
    #[cfg(test)]
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let sets = InstructionSet::all().into_iter();
        sets.flat_map(|instructions| Format::ALL.map(|format| Self::new(instructions, format)))
    }
}
