//! The weights of an online learner, and their mean over all its steps.

/// Weights that are updated one example at a time. Each example of each epoch is one *step*.
pub struct AveragedWeights {
    weights: Vec<f32>,
    /// For each weight, the sum of its updates, each times the number of steps before it.
    ///
    /// This gives the averaged weights without summing all weights at every step. If a weight goes
    /// from 0 to 8 in the last of 4 steps, this is 3 × 8, and the average is 8 - 24 / 4 = 2.
    time_weighted_updates: Vec<f64>,
    steps: u64,
}

impl AveragedWeights {
    pub(crate) fn new(weights: Vec<f32>) -> Self {
        Self { time_weighted_updates: vec![0.0; weights.len()], weights, steps: 0 }
    }

    #[inline]
    pub(crate) fn add(&mut self, index: usize, change: f32) {
        self.weights[index] += change;
        self.time_weighted_updates[index] += self.steps as f64 * f64::from(change);
    }

    pub(crate) fn finish_step(&mut self) {
        self.steps += 1;
    }

    /// The current weights. Taken after epoch t, they are the voted perceptron's voter Vₜ.
    pub fn current(&self) -> &[f32] {
        &self.weights
    }

    /// The mean of the weights after each step so far.
    pub fn averaged(&self) -> Vec<f32> {
        let steps = self.steps.max(1) as f64;
        let pairs = self.weights.iter().zip(&self.time_weighted_updates);
        pairs.map(|(weight, updates)| weight - (updates / steps) as f32).collect()
    }
}
