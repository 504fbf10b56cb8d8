//! The number formats of a matrix product's operands.
//!
//! Operands are stored in 32-bit *words* of one, two or four values. One instruction multiplies the
//! values of two words in pairs, and adds the products to a 32-bit sum.

use crate::precision::Precision;

/// How the operands of a product are stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// One `f32` in a word.
    F32,
    /// Two bfloat16 values in a word, summed in `f32`.
    Bf16,
    /// Two 16-bit integers in a word. Each row or column has a scale.
    Int16,
    /// Four bytes in a word. The left operand's are unsigned, with a scale and an offset for each
    /// row. The right operand's are signed, with a scale for each column.
    Int8,
}

impl Format {
    /// Every format, the most precise first.
    pub const ALL: [Self; 4] = [Self::F32, Self::Int16, Self::Bf16, Self::Int8];

    /// The format that `precision` names, if it names one.
    pub fn of(precision: Precision) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.precision() == precision)
    }

    /// The precision that names this format.
    pub fn precision(self) -> Precision {
        match self {
            Self::F32 => Precision::F32,
            Self::Bf16 => Precision::Bf16,
            Self::Int16 => Precision::Int16,
            Self::Int8 => Precision::Int8,
        }
    }

    #[inline(always)]
    pub(super) fn values_per_word(self) -> usize {
        match self {
            Self::F32 => 1,
            Self::Bf16 | Self::Int16 => 2,
            Self::Int8 => 4,
        }
    }

    #[inline(always)]
    pub(super) fn is_integer(self) -> bool {
        matches!(self, Self::Int16 | Self::Int8)
    }
}
