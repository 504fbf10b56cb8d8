//! Asks NVIDIA's driver for the first GPU, which needs neither libtorch nor the CUDA toolkit.
//!
//! The calls and constants are those of `cuda.h`. The driver honours `CUDA_VISIBLE_DEVICES`.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::fmt::Display;
use std::path::Path;

use hiero_io::{Error, Result};
use hiero_neural::Precision;
use libloading::Library;

const DRIVER_LIBRARY: &str = "libcuda.so.1";
const VISIBLE_DEVICES: &str = "CUDA_VISIBLE_DEVICES";
/// On Linux, this exists wherever the kernel offers an NVIDIA GPU.
const DEVICE_FILE: &str = "/dev/nvidiactl";

/// A `CUresult`.
type Status = c_int;
const SUCCESS: Status = 0;
/// The library is the toolkit's stub, which is only for linking.
const STUB_LIBRARY: Status = 34;
const NO_DEVICE: Status = 100;
/// The `CUdevice_attribute`s of the compute capability's major and minor number.
const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];

/// What the libtorch of `scripts/setup-nmt --cuda` needs. CUDA 13.0 came with driver 580.
const MIN_CUDA_VERSION: c_int = 13_000;
const MIN_CAPABILITY: [c_int; 2] = [7, 5];
/// Ampere was the first architecture with bf16.
const MIN_BF16_CAPABILITY: [c_int; 2] = [8, 0];

/// The first NVIDIA GPU.
pub struct Gpu {
    /// Its product name.
    pub name: String,
    driver: Driver,
    /// Its compute capability, such as `[7, 5]`.
    capability: [c_int; 2],
    /// The newest CUDA that its driver supports, as 1000 × major + 10 × minor.
    cuda_version: c_int,
}

fn unusable(gpu: &str, cause: impl Display) -> Error {
    Error::Invalid(format!(
        "{gpu} cannot be used: {cause}. To do without it, add --device cpu, or leave {VISIBLE_DEVICES} empty"
    ))
}

impl Gpu {
    /// The first GPU, if there is one. Fails if there is one whose driver does not work.
    #[expect(unsafe_code, reason = "FFI")]
    pub fn find() -> Result<Option<Self>> {
        // A driver that does not work may fail before it reads the variable.
        if std::env::var_os(VISIBLE_DEVICES).is_some_and(|devices| devices.is_empty()) {
            return Ok(None);
        }
        // SAFETY: this is the library that every CUDA program loads.
        match unsafe { Library::new(DRIVER_LIBRARY) } {
            // The driver starts threads, so it is never unloaded.
            Ok(library) => Driver(Box::leak(Box::new(library))).first_gpu(),
            Err(cause) if Path::new(DEVICE_FILE).exists() => {
                Err(format!("its driver does not load ({cause})"))
            }
            Err(_) => Ok(None),
        }
        .map_err(|cause| unusable("this machine's GPU", cause))
    }

    /// The error for a `failure` to use this GPU. If the GPU or its driver is too old, it says that
    /// first.
    pub fn refusal(&self, failure: impl Display) -> Error {
        let ([major, minor], version) = (self.capability, self.cuda_version);
        let cause = if self.capability < MIN_CAPABILITY {
            format!(
                "it has compute capability {major}.{minor}, and libtorch's CUDA 13 build needs 7.5 ({failure})"
            )
        } else if version < MIN_CUDA_VERSION {
            let (major, minor) = (version / 1000, version % 1000 / 10);
            format!(
                "its driver is for CUDA {major}.{minor}, and libtorch's CUDA 13 build needs driver 580 or newer ({failure})"
            )
        } else {
            failure.to_string()
        };
        unusable(&format!("the GPU {}", self.name), cause)
    }

    /// The bytes that no program uses. The calling thread must have run something on the GPU.
    pub fn free_memory(&self) -> Result<usize> {
        self.driver.free_memory().map_err(|failure| self.refusal(failure))
    }

    /// Whether `precision` means bf16 on this GPU. Fails if it asks for bf16 in vain.
    pub fn uses_bf16(&self, precision: Precision) -> Result<bool> {
        let has_bf16 = self.capability >= MIN_BF16_CAPABILITY;
        if precision == Precision::Bf16 && !has_bf16 {
            return Err(Error::Invalid(format!(
                "--precision bf16: the GPU {} has no bf16",
                self.name
            )));
        }
        Ok(has_bf16 && precision != Precision::F32)
    }
}

#[derive(Clone, Copy)]
struct Driver(&'static Library);

/// Calls the driver's function `$name`, whose parameters have the given types, and gives its status.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr => $type:ty),*)) => {
        $driver.0.get::<unsafe extern "C" fn($($type),*) -> Status>(stringify!($name).as_bytes())
            .map(|function| function($($argument),*))
            .map_err(|cause| cause.to_string())
    };
}

#[expect(unsafe_code, reason = "FFI")]
impl Driver {
    fn first_gpu(&self) -> Result<Option<Gpu>, String> {
        let (mut device, mut cuda_version, mut capability) = (0, 0, [0; 2]);
        let mut name = [0u8; 256];
        // SAFETY: the signatures are those of `cuda.h`, and each pointer is to a live local of the
        // size that the function writes.
        unsafe {
            match call!(self, cuInit(0 => c_uint))? {
                NO_DEVICE | STUB_LIBRARY => return Ok(None),
                status => self.check(status)?,
            }
            self.check(call!(self, cuDriverGetVersion(&mut cuda_version => *mut c_int))?)?;
            self.check(call!(self, cuDeviceGet(&mut device => *mut c_int, 0 => c_int))?)?;
            let (buffer, length) = (name.as_mut_ptr().cast(), name.len() as c_int);
            self.check(call!(self, cuDeviceGetName(buffer => *mut c_char, length => c_int, device => c_int))?)?;
            for (number, attribute) in capability.iter_mut().zip(COMPUTE_CAPABILITY) {
                self.check(call!(self, cuDeviceGetAttribute(number => *mut c_int, attribute => c_int, device => c_int))?)?;
            }
        }
        let name =
            CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
        Ok(Some(Gpu { name, driver: *self, capability, cuda_version }))
    }

    /// The free memory in the thread's current context.
    fn free_memory(&self) -> Result<usize, String> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the signature is that of `cuda.h`, and the pointers are to live locals.
        let status = unsafe {
            call!(self, cuMemGetInfo_v2(&mut free => *mut usize, &mut total => *mut usize))?
        };
        self.check(status).map(|()| free)
    }

    /// Turns a `status` that is an error into the driver's own words.
    fn check(&self, status: Status) -> Result<(), String> {
        if status == SUCCESS {
            return Ok(());
        }
        let mut text: *const c_char = std::ptr::null();
        // SAFETY: the function sets `text` to a static C string, or to null.
        let text = unsafe {
            call!(self, cuGetErrorString(status => Status, &mut text => *mut *const c_char))?;
            if text.is_null() { c"" } else { CStr::from_ptr(text) }
        };
        Err(format!("its driver fails with error {status} ({})", text.to_string_lossy()))
    }
}
