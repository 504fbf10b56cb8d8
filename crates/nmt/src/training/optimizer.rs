//! The optimizer: AdamW with gradient clipping on a flat vector of weights, and optionally Muon for
//! the matrices of linear layers. A step never waits for the device.

use std::ffi::{CStr, c_char};

use hiero_io::{Error, Result};
use hiero_neural::OptimizerState;
use hiero_neural::optimizers::{BETAS, EPSILON, MAX_GRADIENT_NORM};
use itertools::Itertools;
use tch::{Kind, Tensor};
use torch_sys::C_tensor;

use super::muon::MuonGroup;
use crate::placement::{Placement, copy_to_host};

type Pointer = *const C_tensor;

#[expect(unsafe_code, reason = "FFI")]
unsafe extern "C" {
    /// Defined in `shim.cpp`. Returns null, or an error message.
    fn hiero_fused_adam(
        weights: Pointer,
        gradient: Pointer,
        first_moment: Pointer,
        second_moment: Pointer,
        step: Pointer,
        divisor: Pointer,
        learning_rate: f64,
        weight_decay: f64,
        beta1: f64,
        beta2: f64,
        epsilon: f64,
    ) -> *const c_char;
}

/// The weights being trained, with Adam's estimates of the first and second moments of their
/// gradient.
pub struct Optimizer {
    pub weights: Tensor,
    first_moment: Tensor,
    second_moment: Tensor,
    muon_groups: Vec<MuonGroup>,
}

impl Optimizer {
    pub fn new(state: &OptimizerState, muon_groups: Vec<MuonGroup>, placement: Placement) -> Self {
        Self {
            weights: placement.upload(&state.weights).set_requires_grad(true),
            first_moment: placement.upload(&state.first_moment),
            second_moment: placement.upload(&state.second_moment),
            muon_groups,
        }
    }

    pub fn state(&self) -> OptimizerState {
        OptimizerState {
            weights: copy_to_host(&self.weights),
            first_moment: copy_to_host(&self.first_moment),
            second_moment: copy_to_host(&self.second_moment),
        }
    }

    /// Takes step `number`, counted from 1, and clears the gradient. Returns the gradient's norm.
    pub fn step(&mut self, number: u64, learning_rate: f64, weight_decay: f64) -> Result<Tensor> {
        let _no_gradients = tch::no_grad_guard();
        let gradient = self.weights.grad();
        let norm = gradient.dot(&gradient).sqrt();
        let divisor = (&norm / MAX_GRADIENT_NORM).clamp_min(1.0);
        // The fused AdamW updates all weights, and its first moment is also Muon's momentum. So
        // Muon's matrices and their clipped gradients are copied here. Muon's update is then
        // applied to the copies, which overwrite AdamW's results.
        let before = self
            .muon_groups
            .iter()
            .map(|group| {
                (self.weights.take(&group.indices), gradient.take(&group.indices) / &divisor)
            })
            .collect_vec();
        self.adam(&gradient, &divisor, number, learning_rate, weight_decay)?;
        for (group, (weights, gradient)) in self.muon_groups.iter().zip(before) {
            let nesterov = gradient.lerp(&self.first_moment.take(&group.indices), BETAS[0]);
            let updated = weights * (1.0 - learning_rate * weight_decay)
                - group.update(&nesterov) * learning_rate;
            self.weights = self.weights.put_(&group.indices, &updated, false);
        }
        self.weights.zero_grad();
        Ok(norm)
    }

    /// One fused AdamW step on all weights. The gradient is clipped by dividing it by `divisor`.
    #[expect(unsafe_code, reason = "FFI")]
    fn adam(
        &mut self,
        gradient: &Tensor,
        divisor: &Tensor,
        number: u64,
        learning_rate: f64,
        weight_decay: f64,
    ) -> Result<()> {
        let step = Tensor::full([], number as f64, (Kind::Float, gradient.device()));
        let [weights, gradient, first_moment, second_moment, step, divisor] =
            [&self.weights, gradient, &self.first_moment, &self.second_moment, &step, divisor]
                .map(Tensor::as_ptr);
        // SAFETY: the tensors outlive the call, which lets no exception out. A message is a C string.
        let failure = unsafe {
            let message = hiero_fused_adam(
                weights,
                gradient,
                first_moment,
                second_moment,
                step,
                divisor,
                learning_rate,
                weight_decay,
                BETAS[0],
                BETAS[1],
                EPSILON,
            );
            (!message.is_null()).then(|| CStr::from_ptr(message).to_string_lossy().into_owned())
        };
        failure.map_or(Ok(()), |message| Err(Error::Invalid(format!("libtorch: {message}"))))
    }
}
