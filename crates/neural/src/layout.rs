//! The order of a network's parameters in one flat vector, and their initial values.
//!
//! Checkpoints store that vector, so the order is part of their format.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A parameter, by its index in a [`Layout`].
#[derive(Clone, Copy, PartialEq)]
pub struct ParameterId(pub usize);

/// What a parameter is for, which decides how it is initialized and optimized.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The embedding matrix, with a row for each subword.
    Embedding,
    /// A linear layer's matrix, with a row for each output.
    Matrix,
    /// The gain of a layer normalization.
    Gain,
    /// The bias of a linear layer or of a layer normalization.
    Bias,
}

/// One tensor of weights.
#[derive(Clone)]
pub struct Parameter {
    /// Its name in a file of weights, such as `encoder.0.self_attention.input.weight`.
    pub name: String,
    /// Its size in each of its one or two dimensions.
    pub dimensions: Vec<usize>,
    /// What it is for.
    pub role: Role,
}

impl Parameter {
    /// The number of its weights.
    pub fn size(&self) -> usize {
        self.dimensions.iter().product()
    }

    /// Its last dimension.
    pub fn columns(&self) -> usize {
        self.dimensions[self.dimensions.len() - 1]
    }

    fn initial_value(&self, random: &mut impl Rng) -> f32 {
        let variance = match self.role {
            Role::Gain => return 1.0,
            Role::Bias => return 0.0,
            Role::Embedding => 1.0 / self.columns() as f32,
            // Glorot and Bengio (2010).
            Role::Matrix => 2.0 / self.dimensions.iter().sum::<usize>() as f32,
        };
        // The uniform distribution on ±a has the variance a²/3.
        random.random_range(-1.0..1.0) * (3.0 * variance).sqrt()
    }
}

/// A network's parameters, in their order in the flat vector.
#[derive(Clone, Default)]
pub struct Layout {
    /// A [`ParameterId`] indexes them.
    pub parameters: Vec<Parameter>,
}

impl Layout {
    pub(crate) fn add(&mut self, name: String, dimensions: &[usize], role: Role) -> ParameterId {
        self.parameters.push(Parameter { name, dimensions: dimensions.to_vec(), role });
        ParameterId(self.parameters.len() - 1)
    }

    /// The length of the flat vector.
    pub fn size(&self) -> usize {
        self.parameters.iter().map(Parameter::size).sum()
    }

    /// Where the parameter `id` is in the flat vector.
    pub(crate) fn range(&self, id: ParameterId) -> Range<usize> {
        let start = self.parameters[..id.0].iter().map(Parameter::size).sum();
        start..start + self.parameters[id.0].size()
    }

    /// Draws the initial weights, which are the same for every device.
    pub fn initial(&self, seed: u64) -> Vec<f32> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut values = Vec::with_capacity(self.size());
        for parameter in &self.parameters {
            values.extend((0..parameter.size()).map(|_| parameter.initial_value(&mut random)));
        }
        values
    }

    /// Each parameter, with its part of `flat`.
    pub fn split<'a>(
        &'a self,
        mut flat: &'a [f32],
    ) -> impl Iterator<Item = (&'a Parameter, &'a [f32])> {
        self.parameters.iter().map(move |parameter| {
            (parameter, flat.split_off(..parameter.size()).expect("the vector has this layout"))
        })
    }
}
