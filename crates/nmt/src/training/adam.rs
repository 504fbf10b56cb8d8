//! Adam over a flat vector of weights, with gradient clipping. A step never waits for the device.

use std::ffi::{CStr, c_char};

use hiero_text::{Error, Result};
use tch::{Kind, Tensor};
use torch_sys::C_tensor;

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
        beta1: f64,
        beta2: f64,
        epsilon: f64,
    ) -> *const c_char;
}

/// Weights with the moving averages of their gradient and of its square.
pub struct Adam {
    pub weights: Tensor,
    pub mean: Tensor,
    pub square: Tensor,
}

impl Adam {
    pub fn new(weights: &Tensor) -> Self {
        Self {
            weights: weights.detach().copy().set_requires_grad(true),
            mean: weights.zeros_like(),
            square: weights.zeros_like(),
        }
    }

    /// Takes step `number`, counted from 1, and clears the gradient. Returns the gradient's norm.
    #[expect(unsafe_code, reason = "FFI")]
    pub fn step(&mut self, number: u64, rate: f64) -> Result<Tensor> {
        let _no_gradients = tch::no_grad_guard();
        let gradient = self.weights.grad();
        let norm = gradient.dot(&gradient).sqrt();
        let divisor = (&norm / MAX_GRADIENT_NORM).clamp_min(1.0);
        let step = Tensor::full([], number as f64, (Kind::Float, gradient.device()));
        let [weights, gradient, mean, square, step, divisor] =
            [&self.weights, &gradient, &self.mean, &self.square, &step, &divisor]
                .map(Tensor::as_ptr);
        // SAFETY: the tensors outlive the call, which lets no exception out. A message is a C string.
        let failure = unsafe {
            let message = hiero_fused_adam(
                weights, gradient, mean, square, step, divisor, rate, BETAS[0], BETAS[1], EPSILON,
            );
            (!message.is_null()).then(|| CStr::from_ptr(message).to_string_lossy().into_owned())
        };
        self.weights.zero_grad();
        failure.map_or(Ok(norm), |message| Err(Error::Invalid(format!("libtorch: {message}"))))
    }
}
