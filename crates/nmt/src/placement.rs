//! Where tensors are and in what precision, and how data gets there and back.

use tch::kind::Element;
use tch::{Device, Kind, Tensor};

/// The device that holds the tensors, and the precision of computing there.
#[derive(Clone, Copy)]
pub struct Placement {
    pub device: Device,
    /// The element type for linear layers and attention. Weights, residuals, layer norms and losses
    /// are always `Float`.
    pub matmul_kind: Kind,
    /// The bytes that were free on a GPU at the start, which batches must fit.
    pub memory: Option<usize>,
}

impl Placement {
    /// Copies a vector of weights to the device. Unlike [`Self::copy_to_device`], it pins no memory,
    /// which libtorch would never give back.
    pub fn upload(self, values: &[f32]) -> Tensor {
        Tensor::from_slice(values).to(self.device)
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
