//! Chooses the device and the precision, and moves data to and from the device.

use hiero_cli::nmt::{DeviceChoice, Precision};
use hiero_io::{Error, Result};
use tch::kind::Element;
use tch::{Cuda, Device, Kind, Tensor};

#[expect(unsafe_code, reason = "FFI")]
unsafe extern "C" {
    /// Turns off cuDNN's attention, which libtorch prefers on recent GPUs. It compiles a plan for
    /// each new tensor shape, and nearly every batch has a new shape. libtorch's other fused
    /// kernels take any shape.
    safe fn hiero_disable_cudnn_attention();
}

/// The device that holds the tensors, and the precision of computing there.
#[derive(Clone, Copy)]
pub struct Placement {
    pub device: Device,
    /// The element type for linear layers and attention. Weights, residuals, layer norms and losses
    /// are always `Float`.
    pub matmul_kind: Kind,
}

impl Placement {
    pub fn new(device: DeviceChoice, precision: Precision) -> Result<Self> {
        keep_freed_memory();
        let device = match (device != DeviceChoice::Cpu).then(find_cuda) {
            Some(Ok(())) => {
                hiero_disable_cudnn_attention();
                Device::Cuda(0)
            }
            Some(Err(reason)) if device == DeviceChoice::Cuda => {
                return Err(Error::Invalid(format!("--device cuda: {reason}")));
            }
            _ => Device::Cpu,
        };
        let is_bf16 =
            precision == Precision::Bf16 || (precision == Precision::Auto && device.is_cuda());
        Ok(Self { device, matmul_kind: if is_bf16 { Kind::BFloat16 } else { Kind::Float } })
    }

    /// Copies `values` to the device, without waiting for the work that is queued there.
    pub fn copy_to_device<T: Element>(self, values: &[T]) -> Tensor {
        let tensor = Tensor::from_slice(values);
        if !self.device.is_cuda() {
            return tensor;
        }
        // tch always passes a device argument, about which the public `pin_memory` prints a
        // warning.
        tensor.internal_pin_memory(self.device).to_device_(self.device, T::KIND, true, false)
    }
}

/// Copies the values of `tensor` to the host, in row-major order. This waits for the device.
pub fn copy_to_host<T: Element + Copy>(tensor: &Tensor) -> Vec<T> {
    Vec::try_from(tensor.detach().to_kind(T::KIND).reshape(-1))
        .expect("it is a vector of this kind")
}

/// Loads libtorch's CUDA library and checks for a GPU. The library is loaded at run time, so that
/// one binary works with both the CPU and the CUDA installation of libtorch.
#[expect(unsafe_code, reason = "FFI")]
fn find_cuda() -> Result<(), String> {
    // SAFETY: the name is a C string, and the library's initializers only register with libtorch.
    let library =
        unsafe { libc::dlopen(c"libtorch_cuda.so".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
    if library.is_null() {
        // SAFETY: after a failed dlopen, dlerror gives this thread a C string.
        let cause = unsafe { std::ffi::CStr::from_ptr(libc::dlerror()) }.to_string_lossy();
        return Err(format!(
            "libtorch's CUDA libraries do not load ({cause}); install them with `scripts/setup-nmt --cuda`"
        ));
    }
    Cuda::is_available()
        .then_some(())
        .ok_or_else(|| "there is no GPU, or no NVIDIA driver".to_owned())
}

/// Makes glibc keep freed memory. By default it returns each large tensor to the kernel, and
/// page-faults it in again one step later.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "FFI"))]
fn keep_freed_memory() {
    // SAFETY: mallopt only sets the allocator's parameters.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
    }
}
