//! Moves a flat vector of weights: by AdamW with gradient clipping, and chosen matrices by Muon. A
//! step never waits for the device.

use std::ffi::{CStr, c_char};

use hiero_io::{Error, Result};
use itertools::Itertools;
use tch::{Kind, Tensor};
use torch_sys::C_tensor;

use super::muon::Matrices;

const BETAS: [f64; 2] = [0.9, 0.98];
const EPSILON: f64 = 1e-8;
const MAX_GRADIENT_NORM: f64 = 1.0;

type Pointer = *const C_tensor;

#[expect(unsafe_code, reason = "FFI")]
unsafe extern "C" {
    fn hiero_fused_adam(
        weights: Pointer,
        gradient: Pointer,
        mean: Pointer,
        square: Pointer,
        step: Pointer,
        divisor: Pointer,
        rate: f64,
        decay: f64,
        beta1: f64,
        beta2: f64,
        epsilon: f64,
    ) -> *const c_char;
}

/// Weights with the moving averages of their gradient and of its square.
pub struct Optimizer {
    pub weights: Tensor,
    pub mean: Tensor,
    pub square: Tensor,
    by_muon: Vec<Matrices>,
}

impl Optimizer {
    pub fn new(weights: &Tensor, by_muon: Vec<Matrices>) -> Self {
        Self {
            weights: weights.detach().copy().set_requires_grad(true),
            mean: weights.zeros_like(),
            square: weights.zeros_like(),
            by_muon,
        }
    }

    /// Takes step `number`, counted from 1, and clears the gradient. Returns the gradient's norm.
    pub fn step(&mut self, number: u64, rate: f64, decay: f64) -> Result<Tensor> {
        let _no_gradients = tch::no_grad_guard();
        let gradient = self.weights.grad();
        let norm = gradient.dot(&gradient).sqrt();
        let divisor = (&norm / MAX_GRADIENT_NORM).clamp_min(1.0);
        // Adam moves all weights, and keeps the momentum. Muon's are then set over its results.
        let before = self
            .by_muon
            .iter()
            .map(|group| {
                (self.weights.take(&group.places), gradient.take(&group.places) / &divisor)
            })
            .collect_vec();
        self.adam(&gradient, &divisor, number, rate, decay)?;
        for (group, (weights, gradient)) in self.by_muon.iter().zip(before) {
            let nesterov = gradient.lerp(&self.mean.take(&group.places), BETAS[0]);
            let moved = weights * (1.0 - rate * decay) - group.step(&nesterov) * rate;
            self.weights = self.weights.put_(&group.places, &moved, false);
        }
        self.weights.zero_grad();
        Ok(norm)
    }

    #[expect(unsafe_code, reason = "FFI")]
    fn adam(
        &mut self,
        gradient: &Tensor,
        divisor: &Tensor,
        number: u64,
        rate: f64,
        decay: f64,
    ) -> Result<()> {
        let step = Tensor::full([], number as f64, (Kind::Float, gradient.device()));
        let [weights, gradient, mean, square, step, divisor] =
            [&self.weights, gradient, &self.mean, &self.square, &step, divisor].map(Tensor::as_ptr);
        // SAFETY: the tensors outlive the call, which lets no exception out. A message is a C string.
        let failure = unsafe {
            let message = hiero_fused_adam(
                weights, gradient, mean, square, step, divisor, rate, decay, BETAS[0], BETAS[1],
                EPSILON,
            );
            (!message.is_null()).then(|| CStr::from_ptr(message).to_string_lossy().into_owned())
        };
        failure.map_or(Ok(()), |message| Err(Error::Invalid(format!("libtorch: {message}"))))
    }
}
