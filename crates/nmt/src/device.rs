//! libtorch as a [`Device`], on the GPU or the CPU that the flags choose.

use std::sync::Arc;

use hiero_cli::nmt::{DeviceChoice, DeviceFlags, Gpu};
use hiero_io::{Error, Result};
use hiero_neural::architecture::Architecture;
use hiero_neural::{Backend, Device, Learner, LearnerState, LearningTask, Precision};
use tch::Kind;

use crate::backend::TorchBackend;
use crate::cuda;
use crate::model::Model;
use crate::placement::Placement;
use crate::training::learner::TorchLearner;

pub struct Libtorch {
    pub placement: Placement,
    /// The GPU's name, or "the CPU".
    name: String,
}

impl Libtorch {
    /// Fails if there is a GPU that cannot be used, unless the flags ask for the CPU.
    pub fn start(flags: DeviceFlags) -> Result<Self> {
        if flags.has_integer_precision() {
            let message =
                format!("--precision {} is only for `hiero nmt --device cpu`", flags.precision);
            return Err(Error::Usage(message));
        }
        keep_freed_memory();
        let gpu = if flags.device == DeviceChoice::Cpu { None } else { Gpu::find()? };
        let Some(gpu) = gpu else {
            if flags.device == DeviceChoice::Cuda {
                return Err(Error::Invalid(
                    "--device cuda: there is no GPU, or no NVIDIA driver".to_owned(),
                ));
            }
            let matmul_kind =
                if flags.precision == Precision::Bf16 { Kind::BFloat16 } else { Kind::Float };
            let placement = Placement { device: tch::Device::Cpu, matmul_kind, memory: None };
            return Ok(Self { placement, name: "the CPU".to_owned() });
        };
        let matmul_kind =
            if gpu.uses_bf16(flags.precision)? { Kind::BFloat16 } else { Kind::Float };
        let device = cuda::start().map_err(|failure| gpu.refusal(failure))?;
        Ok(Self {
            placement: Placement { device, matmul_kind, memory: Some(gpu.free_memory()?) },
            name: gpu.name,
        })
    }
}

impl Device for Libtorch {
    fn is_gpu(&self) -> bool {
        self.placement.device.is_cuda()
    }

    fn describe_training(&self) -> Result<String> {
        let precision = if self.placement.matmul_kind == Kind::Float {
            Precision::F32
        } else {
            Precision::Bf16
        };
        Ok(format!("{} (libtorch) in {precision}", self.name))
    }

    fn backend(&self, architecture: &Architecture, weights: &[f32]) -> Arc<dyn Backend> {
        let model = Model::new(architecture.clone(), self.placement);
        Arc::new(TorchBackend::new(model.inference_network(&self.placement.upload(weights))))
    }

    fn learner(&self, task: LearningTask, state: &LearnerState) -> Result<Box<dyn Learner>> {
        Ok(Box::new(TorchLearner::new(task, state, self.placement)?))
    }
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
