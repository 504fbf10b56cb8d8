//! A network's weights as one flat vector, so that the optimizer, clipping and averaging are one
//! operation each. A network declares its weights by asking a [`Initializer`] for them.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tch::Tensor;

/// How a weight begins.
#[derive(Clone, Copy)]
pub enum Start {
    Constant(f32),
    /// Uniform around 0, with this variance.
    Random(f32),
}

/// Gives the weight with a name and shape. A network must always ask in the same order.
pub type Initializer<'a> = &'a mut dyn FnMut(String, &[i64], Start) -> Tensor;

pub struct Parameter {
    pub name: String,
    pub shape: Vec<i64>,
    start: Start,
}

impl Parameter {
    pub fn size(&self) -> i64 {
        self.shape.iter().product()
    }

    /// Whether it is a linear layer's matrix, which the embedding is not.
    pub fn is_linear(&self) -> bool {
        self.shape.len() == 2 && self.name.ends_with(".weight")
    }
}

/// The weights in a flat vector, in order.
pub struct Layout(pub Vec<Parameter>);

impl Layout {
    /// The weights that `build` asks for.
    pub fn of<T>(build: impl FnOnce(Initializer) -> T) -> Self {
        let mut parameters = Vec::new();
        build(&mut |name, shape, start| {
            parameters.push(Parameter { name, shape: shape.to_vec(), start });
            Tensor::new()
        });
        Self(parameters)
    }

    pub fn size(&self) -> i64 {
        self.0.iter().map(Parameter::size).sum()
    }

    /// Untrained weights, which are the same on every device.
    pub fn initial(&self, seed: u64) -> Tensor {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut values = Vec::with_capacity(self.size() as usize);
        for parameter in &self.0 {
            values.extend((0..parameter.size()).map(|_| match parameter.start {
                Start::Constant(value) => value,
                Start::Random(variance) => random.random_range(-1.0..1.0) * (3.0 * variance).sqrt(),
            }));
        }
        Tensor::from_slice(&values)
    }

    /// Views of `flat`, through which gradients flow back to it.
    pub fn views(&self, flat: &Tensor) -> Vec<Tensor> {
        let sizes: Vec<i64> = self.0.iter().map(Parameter::size).collect();
        let parts = flat.split_with_sizes(sizes, 0);
        parts.iter().zip(&self.0).map(|(part, parameter)| part.view(&parameter.shape[..])).collect()
    }

    /// What `build` makes of the views of `flat`.
    pub fn build<T>(&self, flat: &Tensor, build: impl FnOnce(Initializer) -> T) -> T {
        let mut views = self.views(flat).into_iter();
        build(&mut |_, _, _| views.next().expect("the layout is that of this network"))
    }
}
