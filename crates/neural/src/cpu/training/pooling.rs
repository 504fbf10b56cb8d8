//! Pools each sentence's encoder states over time, for the alignment loss. The position of the tag,
//! which names the target language, is left out.

use std::ops::Range;

use crate::cpu::forward::Encoding;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::network::Network;
use crate::shape::TagPosition;

#[derive(Clone, Copy, PartialEq)]
pub enum Pooling {
    Max,
    Mean,
}

/// The rows of each sentence that are pooled.
fn pooled_rows<'a>(
    network: &Network,
    encoding: &'a Encoding,
) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let skipped = usize::from(network.architecture.shape.tag == TagPosition::Encoder);
    encoding.sentences.iter().map(move |rows| rows.start + skipped..rows.end)
}

impl Pooling {
    /// A row for each sentence.
    pub fn apply(self, network: &Network, encoding: &Encoding) -> Matrix {
        let mut pooled = network.kernels().matrix(encoding.sentences.len(), network.width());
        for (pooled, rows) in pooled.rows_mut().zip(pooled_rows(network, encoding)) {
            pooled.copy_from_slice(encoding.states.row(rows.start));
            for row in rows.clone().skip(1) {
                let both = pooled.iter_mut().zip(encoding.states.row(row));
                match self {
                    Self::Max => both.for_each(|(most, &state)| {
                        *most = if state > *most { state } else { *most }
                    }),
                    Self::Mean => both.for_each(|(sum, state)| *sum += state),
                }
            }
            if self == Self::Mean {
                pooled.iter_mut().for_each(|sum| *sum /= rows.len() as f32);
            }
        }
        pooled
    }

    /// Adds to `sum` the gradient of the states, given that of the result of [`Self::apply`].
    /// Positions that tie for a maximum share its gradient.
    pub fn backward(
        self,
        network: &Network,
        encoding: &Encoding,
        gradient: &Matrix,
        sum: &mut Matrix,
    ) {
        let (maxima, states) = (Self::Max.apply(network, encoding), &encoding.states);
        let takes_part = |state: f32, most: f32| f32::from(self == Self::Mean || state == most);
        let mut shares = vec![0.0; states.stride()];
        for ((rows, maxima), gradient) in
            pooled_rows(network, encoding).zip(maxima.rows()).zip(gradient.rows())
        {
            shares.fill(0.0);
            for row in rows.clone() {
                for ((count, &state), &most) in shares.iter_mut().zip(states.row(row)).zip(maxima) {
                    *count += takes_part(state, most);
                }
            }
            shares
                .iter_mut()
                .zip(gradient)
                .for_each(|(share, gradient)| *share = gradient / *share);
            for row in rows {
                let terms = states.row(row).iter().zip(maxima).zip(&shares);
                for (sum, ((&state, &most), share)) in sum.row_mut(row).iter_mut().zip(terms) {
                    *sum += takes_part(state, most) * share;
                }
            }
        }
    }
}
