//! Finds the processor's instruction sets, and the fastest number format for each.

use std::fmt;

use pulp::Arch;

use super::format::Format;

/// Evaluates `$body` in a function that is compiled for the instruction set of the token `$simd`.
/// What `$body` calls must be `#[inline(always)]` to be compiled likewise.
#[cfg(target_arch = "x86_64")]
macro_rules! vectorize {
    ($simd:ident, $body:expr) => {
        $simd.vectorize($crate::cpu::kernels::instructions::called_once(
            #[inline(always)]
            || $body,
        ))
    };
}
#[cfg(target_arch = "x86_64")]
pub(crate) use vectorize;

/// Like `vectorize`, for the instruction set `$arch`, whose token is bound to `$simd`.
macro_rules! with_simd {
    ($arch:expr, |$simd:ident| $body:expr) => {
        match $arch {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4($simd) => $crate::cpu::kernels::instructions::vectorize!($simd, $body),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => $crate::cpu::kernels::instructions::vectorize!($simd, $body),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon($simd) => $body,
            _ => {
                let $simd = pulp::Scalar;
                $body
            }
        }
    };
}
pub(crate) use with_simd;

/// Makes a closure's kind `FnOnce`. Any other kind is called through a shim, which may stay out of
/// line and then lacks the instruction set.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn called_once<T, F: FnOnce() -> T>(closure: F) -> F {
    closure
}

/// Instructions that this processor has. The fields are private, so that holding a value proves it.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    arch: Arch,
    /// Whether there are dot products of integers at the width of `arch`.
    has_vnni: bool,
    has_bf16: bool,
}

impl InstructionSet {
    /// Every instruction set that this processor has, the best last.
    pub fn all() -> Vec<Self> {
        let plain = |arch| Self { arch, has_vnni: false, has_bf16: false };
        let mut all = vec![plain(Arch::Scalar)];
        #[cfg(target_arch = "x86_64")]
        {
            if let Some(avx2) = pulp::x86::V3::try_new().map(Arch::V3).map(plain) {
                all.push(avx2);
                all.extend(
                    is_x86_feature_detected!("avxvnni").then_some(Self { has_vnni: true, ..avx2 }),
                );
            }
            if let Some(avx512) = pulp::x86::V4::try_new().map(Arch::V4).map(plain) {
                all.push(avx512);
                let has_bf16 = is_x86_feature_detected!("avx512bf16");
                let extended = Self { has_vnni: true, has_bf16, ..avx512 };
                all.extend(is_x86_feature_detected!("avx512vnni").then_some(extended));
            }
        }
        #[cfg(target_arch = "aarch64")]
        all.push(plain(Arch::new()));
        all
    }

    /// The best instruction set of this processor.
    pub fn best() -> Self {
        Self::all().pop().expect("scalar instructions are always there")
    }

    pub(crate) fn arch(self) -> Arch {
        self.arch
    }

    #[cfg(target_arch = "x86_64")]
    pub(super) fn has_vnni(self) -> bool {
        self.has_vnni
    }

    #[cfg(target_arch = "x86_64")]
    pub(super) fn has_bf16(self) -> bool {
        self.has_bf16
    }

    /// Whether 16-bit integers multiply faster than `f32`. Without VNNI they take two instructions,
    /// and only AVX2 has a spare port for the second.
    fn has_fast_int16(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        if matches!(self.arch, Arch::V3(_)) {
            return true;
        }
        self.has_vnni
    }

    /// The fastest format that is precise enough to train in.
    pub fn training_format(self) -> Format {
        if self.has_bf16 && is_amd() {
            Format::Bf16
        } else if self.has_fast_int16() {
            Format::Int16
        } else {
            Format::F32
        }
    }

    /// The fastest format that is precise enough to translate and score in.
    pub fn inference_format(self) -> Format {
        if self.has_vnni { Format::Int8 } else { self.training_format() }
    }
}

/// Intel's processors issue the bf16 dot product at a quarter of the rate of the 16-bit integer
/// one. AMD's issue both at the same rate.
fn is_amd() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() == *b"Auth";
    #[cfg(not(target_arch = "x86_64"))]
    false
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.arch {
            #[cfg(target_arch = "x86_64")]
            Arch::V4(_) => "AVX-512",
            #[cfg(target_arch = "x86_64")]
            Arch::V3(_) => "AVX2",
            #[cfg(target_arch = "aarch64")]
            Arch::Neon(_) => "NEON",
            _ => "no SIMD",
        };
        write!(f, "{name}{}", if self.has_vnni { " VNNI" } else { "" })
    }
}
