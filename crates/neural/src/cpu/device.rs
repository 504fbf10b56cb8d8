//! The CPU as a [`Device`].

use std::sync::Arc;

use hiero_io::{Error, Result};

use super::backend::CpuBackend;
use super::kernels::context::Kernels;
use super::kernels::format::Format;
use super::kernels::instructions::InstructionSet;
use super::training::CpuLearner;
use crate::architecture::Architecture;
use crate::backend::Backend;
use crate::learner::{Device, Learner, LearnerState, LearningTask};
use crate::precision::Precision;

/// Our own kernels, on the threads of the current rayon pool.
#[derive(Clone, Copy)]
pub struct Cpu {
    /// The instructions to use.
    pub instructions: InstructionSet,
    /// The precision of matrix products.
    pub precision: Precision,
}

impl Cpu {
    /// This processor, with its best instructions.
    pub fn new(precision: Precision) -> Self {
        Self { instructions: InstructionSet::best(), precision }
    }

    /// Like [`Device::backend`], with the further methods of this back end.
    pub fn own_backend(&self, architecture: &Architecture, weights: &[f32]) -> CpuBackend {
        let format = Format::of(self.precision).unwrap_or(self.instructions.inference_format());
        CpuBackend::new(Kernels::new(self.instructions, format), architecture, weights)
    }

    fn training_format(&self) -> Result<Format> {
        match Format::of(self.precision) {
            Some(Format::Int8) => Err(Error::Usage(
                "--precision int8 is too coarse to train in; a model that is trained in any other can translate in it"
                    .to_owned(),
            )),
            format => Ok(format.unwrap_or(self.instructions.training_format())),
        }
    }
}

impl Device for Cpu {
    fn is_gpu(&self) -> bool {
        false
    }

    fn describe_training(&self) -> Result<String> {
        Ok(format!("the CPU ({}) in {}", self.instructions, self.training_format()?.precision()))
    }

    fn backend(&self, architecture: &Architecture, weights: &[f32]) -> Arc<dyn Backend> {
        Arc::new(self.own_backend(architecture, weights))
    }

    fn learner(&self, task: LearningTask, state: &LearnerState) -> Result<Box<dyn Learner>> {
        let kernels = Kernels::new(self.instructions, self.training_format()?);
        Ok(Box::new(CpuLearner::new(kernels, task, state)))
    }
}
