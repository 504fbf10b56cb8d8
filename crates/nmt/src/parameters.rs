//! Stores a network's parameters in one flat vector, so that the optimizer step, gradient clipping
//! and checkpoint averaging are one operation each.
//!
//! A network's constructor asks an [`Initializer`] for each parameter. [`Layout::of`] runs the
//! constructor once to record the names and dimensions. [`Layout::build`] runs it again and answers
//! with views of a flat vector.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tch::Tensor;

/// How a parameter is initialized.
#[derive(Clone, Copy)]
pub enum Initialization {
    Constant(f32),
    /// Uniform around 0, with this variance.
    Uniform(f32),
}

/// A callback that returns the parameter with a given name and dimensions. A network's constructor
/// must always ask for its parameters in the same order.
pub type Initializer<'a> = &'a mut dyn FnMut(String, &[i64], Initialization) -> Tensor;

pub struct Parameter {
    pub name: String,
    pub dimensions: Vec<i64>,
    initialization: Initialization,
}

impl Parameter {
    pub fn size(&self) -> i64 {
        self.dimensions.iter().product()
    }

    /// Whether this is the weight matrix of a linear layer. The embedding does not count.
    pub fn is_linear(&self) -> bool {
        self.dimensions.len() == 2 && self.name.ends_with(".weight")
    }
}

/// A network's parameters, in their order in the flat vector.
pub struct Layout {
    pub parameters: Vec<Parameter>,
}

impl Layout {
    /// Records the parameters that the constructor `build` asks for.
    pub fn of<T>(build: impl FnOnce(Initializer) -> T) -> Self {
        let mut parameters = Vec::new();
        build(&mut |name, dimensions, initialization| {
            parameters.push(Parameter { name, dimensions: dimensions.to_vec(), initialization });
            Tensor::new()
        });
        Self { parameters }
    }

    pub fn size(&self) -> i64 {
        self.parameters.iter().map(Parameter::size).sum()
    }

    /// Draws the initial weights. They are drawn on the host, so they are the same for every
    /// device.
    pub fn initial(&self, seed: u64) -> Tensor {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut values = Vec::with_capacity(self.size() as usize);
        for parameter in &self.parameters {
            values.extend((0..parameter.size()).map(|_| match parameter.initialization {
                Initialization::Constant(value) => value,
                Initialization::Uniform(variance) => {
                    // The uniform distribution on ±a has the variance a²/3.
                    random.random_range(-1.0..1.0) * (3.0 * variance).sqrt()
                }
            }));
        }
        Tensor::from_slice(&values)
    }

    /// A view of `flat` for each parameter. Gradients flow through the views back to `flat`.
    pub fn views(&self, flat: &Tensor) -> Vec<Tensor> {
        let sizes: Vec<i64> = self.parameters.iter().map(Parameter::size).collect();
        let slices = flat.split_with_sizes(sizes, 0);
        slices
            .iter()
            .zip(&self.parameters)
            .map(|(slice, parameter)| slice.view(&parameter.dimensions[..]))
            .collect()
    }

    /// Runs the constructor `build` with views of `flat` as its parameters.
    pub fn build<T>(&self, flat: &Tensor, build: impl FnOnce(Initializer) -> T) -> T {
        let mut views = self.views(flat).into_iter();
        build(&mut |_, _, _| views.next().expect("the layout is that of this network"))
    }
}
