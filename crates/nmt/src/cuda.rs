//! Starts libtorch on the first GPU.

use tch::{Cuda, Device, Kind, Tensor};

#[expect(unsafe_code, reason = "FFI")]
unsafe extern "C" {
    /// Turns off cuDNN's attention, which libtorch prefers on recent GPUs. It compiles a plan for
    /// each new tensor shape, and nearly every batch has a new shape. libtorch's other fused
    /// kernels take any shape.
    safe fn hiero_disable_cudnn_attention();
}

/// Returns the GPU, after one kernel has run on it, or else what went wrong.
pub fn start() -> Result<Device, String> {
    load_library()?;
    if !Cuda::is_available() {
        return Err("libtorch does not find it".to_owned());
    }
    let device = Device::Cuda(0);
    // This fails if libtorch has no kernels for the GPU's architecture, or the GPU is full.
    let sum = Tensor::f_ones([2], (Kind::Float, device))
        .and_then(|ones| ones.f_sum(None)?.f_double_value(&[]));
    sum.map_err(|error| error.to_string().lines().next().unwrap_or_default().to_owned())?;
    hiero_disable_cudnn_attention();
    Ok(device)
}

/// Loads libtorch's CUDA library. That is done at run time, so that one binary works with both the
/// CPU and the CUDA installation of libtorch.
#[expect(unsafe_code, reason = "FFI")]
fn load_library() -> Result<(), String> {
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
    Ok(())
}
