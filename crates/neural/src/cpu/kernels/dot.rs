//! The innermost step of a matrix product: in each lane, multiply the values of two words in pairs
//! and add the products to a sum.
//!
//! Words and sums are passed as vectors of `f32`, whatever their bits mean.

use bytemuck::{cast, cast_slice, cast_slice_mut};
use pulp::Simd;

use super::format::Format;

/// The dot product of words in one format, with the vectors of `S`.
pub(super) trait Dot<S: Simd>: Copy {
    const FORMAT: Format;

    fn add_products(self, simd: S, sums: S::f32s, left: S::f32s, right: S::f32s) -> S::f32s;
}

/// Converts sums that are 32-bit integers to floats.
#[inline(always)]
pub(super) fn integers_to_floats<S: Simd>(_: S, sums: S::f32s) -> S::f32s {
    let mut sums = [sums];
    for lane in cast_slice_mut::<_, f32>(&mut sums) {
        *lane = lane.to_bits() as i32 as f32;
    }
    sums[0]
}

#[derive(Clone, Copy)]
pub(super) struct F32;

impl<S: Simd> Dot<S> for F32 {
    const FORMAT: Format = Format::F32;

    #[inline(always)]
    fn add_products(self, simd: S, sums: S::f32s, left: S::f32s, right: S::f32s) -> S::f32s {
        simd.mul_add_e_f32s(left, right, sums)
    }
}

#[derive(Clone, Copy)]
pub(super) struct EmulatedBf16;

impl<S: Simd> Dot<S> for EmulatedBf16 {
    const FORMAT: Format = Format::Bf16;

    #[inline(always)]
    fn add_products(self, simd: S, sums: S::f32s, left: S::f32s, right: S::f32s) -> S::f32s {
        let (mask, shift) = (cast(simd.splat_u32s(0xffff_0000)), simd.splat_u32s(16));
        let sums = simd.mul_add_e_f32s(simd.and_f32s(left, mask), simd.and_f32s(right, mask), sums);
        let left = simd.wrapping_dyn_shl_u32s(cast(left), shift);
        let right = simd.wrapping_dyn_shl_u32s(cast(right), shift);
        simd.mul_add_e_f32s(cast(left), cast(right), sums)
    }
}

/// Integer dot products, lane by lane, of bytes if `IS_INT8` and otherwise of 16-bit integers.
#[derive(Clone, Copy)]
pub(super) struct EmulatedIntegers<const IS_INT8: bool>;

impl<S: Simd, const IS_INT8: bool> Dot<S> for EmulatedIntegers<IS_INT8> {
    const FORMAT: Format = if IS_INT8 { Format::Int8 } else { Format::Int16 };

    #[inline(always)]
    fn add_products(self, _: S, sums: S::f32s, left: S::f32s, right: S::f32s) -> S::f32s {
        let (mut sums, left, right) = ([sums], [left], [right]);
        let words = cast_slice::<_, i32>(&left).iter().zip(cast_slice::<_, i32>(&right));
        for (sum, (&left, &right)) in cast_slice_mut::<_, i32>(&mut sums).iter_mut().zip(words) {
            if IS_INT8 {
                for shift in [0, 8, 16, 24] {
                    *sum += i32::from((left >> shift) as u8) * i32::from((right >> shift) as i8);
                }
            } else {
                *sum +=
                    i32::from(left as i16) * i32::from(right as i16) + (left >> 16) * (right >> 16);
            }
        }
        sums[0]
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) mod x86 {
    use std::arch::asm;
    use std::arch::x86_64::{__m256, __m512};

    use bytemuck::cast;
    use pulp::x86::{V3, V4};
    use pulp::{f32x8, f32x16};

    use super::super::instructions::InstructionSet;
    use super::{Dot, Format};

    /// 16-bit integers in AVX2, by a multiplication and a separate addition.
    #[derive(Clone, Copy)]
    pub struct Avx2Int16;

    impl Dot<V3> for Avx2Int16 {
        const FORMAT: Format = Format::Int16;

        #[inline(always)]
        fn add_products(self, simd: V3, sums: f32x8, left: f32x8, right: f32x8) -> f32x8 {
            let products = simd.avx2._mm256_madd_epi16(cast(left), cast(right));
            cast(simd.avx2._mm256_add_epi32(cast(sums), products))
        }
    }

    /// Defines a dot product that is one instruction beyond pulp's instruction sets.
    ///
    /// It is written in assembly, which needs no target feature but that of its registers. LLVM
    /// would also split the intrinsic for 16-bit integers into two slower instructions.
    macro_rules! instruction {
        ($name:ident, $format:ident, $is_present:ident, $assembly:literal, V4) => {
            instruction!($name, $format, $is_present, $assembly, V4, f32x16, __m512, zmm_reg, "avx512f");
        };
        ($name:ident, $format:ident, $is_present:ident, $assembly:literal, V3) => {
            instruction!($name, $format, $is_present, $assembly, V3, f32x8, __m256, ymm_reg, "avx");
        };
        ($name:ident, $format:ident, $is_present:ident, $assembly:literal, $simd:ident,
         $vector:ty, $register:ty, $class:ident, $feature:literal) => {
            #[derive(Clone, Copy)]
            pub struct $name(());

            impl $name {
                /// Succeeds only if the processor has the instruction.
                pub fn new(set: InstructionSet) -> Option<Self> {
                    (matches!(set.arch(), pulp::Arch::$simd(_)) && set.$is_present()).then_some(Self(()))
                }
            }

            #[expect(unsafe_code, reason = "SIMD")]
            impl Dot<$simd> for $name {
                const FORMAT: Format = Format::$format;

                #[inline(always)]
                fn add_products(self, _: $simd, sums: $vector, left: $vector, right: $vector) -> $vector {
                    #[inline]
                    #[target_feature(enable = $feature)]
                    unsafe fn run(mut sums: $register, left: $register, right: $register) -> $register {
                        // SAFETY: the instruction touches only these three registers.
                        unsafe {
                            asm!($assembly, inout($class) sums, in($class) left, in($class) right,
                                 options(pure, nomem, nostack, preserves_flags));
                        }
                        sums
                    }
                    // SAFETY: `self` exists only if the processor has the instruction.
                    cast(unsafe { run(cast(sums), cast(left), cast(right)) })
                }
            }
        };
    }

    instruction!(Avx512Bf16, Bf16, has_bf16, "vdpbf16ps {}, {}, {}", V4);
    instruction!(Avx512Int16, Int16, has_vnni, "vpdpwssd {}, {}, {}", V4);
    instruction!(Avx512Int8, Int8, has_vnni, "vpdpbusd {}, {}, {}", V4);
    instruction!(AvxVnniInt16, Int16, has_vnni, "{{vex}} vpdpwssd {}, {}, {}", V3);
    instruction!(AvxVnniInt8, Int8, has_vnni, "{{vex}} vpdpbusd {}, {}, {}", V3);
}
