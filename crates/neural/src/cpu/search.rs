//! Runs the network for the beam search of one batch.
//!
//! Beam search calls each active hypothesis a *row*. The decoder's nodes of one step are
//! consecutive, and in the order of the rows.

use itertools::Itertools;

use super::decoder::{Node, Parent, TrieDecoder};
use super::kernels::distribution::Distribution;
use super::network::Network;
use crate::backend::SearchInput;
use crate::beam::{BeamSearch, BeamStep, Hypothesis, Predictions};
use crate::guide::Guide;
use crate::vocabulary::{EOS, SubwordId};

/// A row of a sentence that has a guide.
#[derive(Clone)]
struct GuidedRow<'a> {
    guide: &'a Guide,
    /// [`Guide::START`], and the hypothesis so far.
    prefix: Vec<SubwordId>,
}

impl GuidedRow<'_> {
    /// Like [`Distribution::top_k`], with the rewards added to the log probabilities.
    fn top_k(
        &mut self,
        distribution: Distribution,
        count: usize,
        banned: &[SubwordId],
    ) -> Vec<(SubwordId, f32)> {
        let rewarded = self.guide.subwords().iter().filter(|id| !banned.contains(id));
        let rewarded = rewarded.map(|&id| (id, distribution.log_probability(id))).collect_vec();
        let mut best = distribution.top_k(count, banned);
        // Only a subword with a reward can overtake the network's own best.
        let threshold = best[count - 1].1 - Guide::MAX_REWARD;
        for (id, log_probability) in rewarded {
            if log_probability > threshold && best.iter().all(|&(other, _)| other != id) {
                best.push((id, log_probability));
            }
        }
        for (id, score) in &mut best {
            self.prefix.push(*id);
            *score += self.guide.reward(&self.prefix);
            self.prefix.pop();
        }
        best.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        best.truncate(count);
        best
    }
}

/// See [`Backend::search`](crate::Backend::search).
pub fn run(
    network: &Network,
    search: BeamSearch,
    inputs: &[SearchInput],
    tag: SubwordId,
    banned: &[SubwordId],
) -> Vec<Vec<Hypothesis>> {
    let sources = inputs.iter().map(|input| input.source).collect_vec();
    let mut decoder = TrieDecoder::new(network, &sources.iter().map(|&it| (it, tag)).collect_vec());
    let mut nodes = (0..inputs.len()).map(|source| Node::root(network, source, tag)).collect_vec();
    let start = |guide| GuidedRow { guide, prefix: vec![Guide::START] };
    let mut rows = inputs.iter().map(|input| input.guide.map(start)).collect_vec();
    search.run(&BeamSearch::max_output_lengths(&sources), |step| {
        if let Some(BeamStep { parent_rows, new_ids, .. }) = step {
            let first_parent = decoder.node_count() - nodes.len();
            let extend = |(&parent, &id): (&i64, &i64)| {
                let (parent, id) = (parent as usize, id as SubwordId);
                let mut row = rows[parent].clone();
                row.iter_mut().for_each(|row| row.prefix.push(id));
                (Node { parent: Parent::Node(first_parent + parent), id }, row)
            };
            (nodes, rows) = parent_rows.iter().zip(new_ids).map(extend).unzip();
        }
        let (mut predictions, mut rows) = (Predictions::default(), rows.iter_mut());
        decoder.predict(&nodes, &mut |distribution| {
            predictions.eos_log_probabilities.push(distribution.log_probability(EOS));
            let best = match rows.next().expect("each node has a row") {
                Some(row) => row.top_k(distribution, search.top_k(), banned),
                None => distribution.top_k(search.top_k(), banned),
            };
            for (id, log_probability) in best {
                predictions.top_ids.push(id.into());
                predictions.top_log_probabilities.push(log_probability);
            }
        });
        predictions
    })
}
