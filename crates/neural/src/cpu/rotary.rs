//! Rotary embeddings: each query and key of self-attention is turned by angles in proportion to its
//! position, so that their dot product depends on the distance between the two.

use super::kernels::matrix::Matrix;
use super::network::Network;
use super::tape::Token;

impl Network {
    /// Turns the queries and keys of `projected`, whose rows have a query, a key and a value for
    /// each of `tokens`.
    pub fn rotate(&self, projected: &mut Matrix, tokens: &[Token]) {
        self.turn(projected, tokens, 1.0);
    }

    /// The backward pass of [`Self::rotate`], which is the opposite rotation.
    pub fn rotate_backward(&self, gradient: &mut Matrix, tokens: &[Token]) {
        self.turn(gradient, tokens, -1.0);
    }

    fn turn(&self, projected: &mut Matrix, tokens: &[Token], sign: f32) {
        let (planes, width) = (self.architecture.shape.rotary_planes(), self.width());
        if planes == 0 {
            return;
        }
        self.kernels().vectorized(
            #[inline(always)]
            || {
                for (row, token) in projected.rows_mut().zip(tokens) {
                    let (cosines, sines) =
                        self.rotations[2 * planes * token.position..].split_at(planes);
                    for head in row[..2 * width].chunks_mut(width / self.heads()) {
                        let (firsts, seconds) = head.split_at_mut(planes);
                        let angles = cosines.iter().zip(sines);
                        for ((x, y), (cosine, sine)) in firsts.iter_mut().zip(seconds).zip(angles) {
                            let sine = sign * sine;
                            (*x, *y) = (*x * cosine - *y * sine, *x * sine + *y * cosine);
                        }
                    }
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::super::kernels::context::Kernels;
    use super::super::network::Purpose;
    use super::*;
    use crate::architecture::Architecture;
    use crate::shape::{Positions, Shape, TagPosition};

    #[test]
    fn a_query_and_a_key_have_a_product_that_depends_only_on_their_distance() {
        let shape = Shape {
            encoder_layers: 1,
            decoder_layers: 1,
            width: 14,
            heads: 2,
            feed_forward: 1,
            tag: TagPosition::Encoder,
            positions: Positions::Rotary,
        };
        let (architecture, kernels) = (Architecture::new(shape, 5), Kernels::all().next().unwrap());
        let weights = architecture.layout.initial(1);
        let network = Network::new(kernels.in_f32(), &architecture, &weights, Purpose::Inference);
        let values: Vec<f32> = (0..2 * 42).map(|at| ((at * at) as f32).sin()).collect();
        // Of the second head's query at the first of `positions`, and its key at the other.
        let product = |positions: [usize; 2]| {
            let mut projected = kernels.matrix_of(&values, 42);
            network.rotate(
                &mut projected,
                &positions.map(|position| Token { id: 0, tag: None, position }),
            );
            assert_eq!(projected.row(0)[28..42], values[28..42]);
            projected.row(0)[7..14]
                .iter()
                .zip(&projected.row(1)[21..])
                .map(|(a, b)| a * b)
                .sum::<f32>()
        };
        assert!((product([3, 0]) - product([511, 508])).abs() < 1e-4);
        assert!((product([0, 0]) - product([40, 40])).abs() < 1e-4);
        assert!((product([3, 0]) - product([0, 3])).abs() > 0.01);
    }
}
