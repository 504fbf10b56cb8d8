//! A trained reranker: its stored form, which is read in place, and reranking with it.
//!
//! A *voter* is one weight vector. A voted perceptron has one for each epoch, an averaged perceptron
//! has one in all, and a reranker that is to leave lists as they are has none.
//!
//! A voter scores a candidate by its weighted features plus a *base score*, which comes from the
//! candidate's total score in the list. The decoder's own features are the group SC, and their
//! names here have the prefix `SC `.

use std::io::{self, Write};
use std::path::Path;

use hiero_corpus::{StoredVocabulary, Vocabulary, WordId};
use hiero_grammar::LexicalTables;
use hiero_io::Result;
use hiero_io::store::{Format, Section, Store, StoreWriter};
use hiero_learn::{mean_scores, vote};
use hiero_nbest::{Candidate, Weights, permute, ranking};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::features::extraction::{List, ListFeatures};
use crate::group::Group;

/// The format that a reranker is stored in.
pub const FORMAT: Format = Format { kind: "reranker", version: 1 };

#[derive(Serialize, Deserialize)]
struct Header {
    groups: Vec<Group>,
    /// The number of voters.
    voters: usize,
    /// The names of the SC features that have a weight, as lists have them: without the prefix.
    scores: Vec<String>,
    /// Whether the decoder's weights were added to the SC weights, so that base scores are ignored.
    has_base: bool,
}

/// Weights for named features. It is immutable, and shared between threads.
pub struct Reranker {
    store: Store,
    header: Header,
    feature_names: StoredVocabulary,
    /// A matrix with a row for each feature and a column for each voter, stored row by row.
    weights: Section<f32>,
    /// For the word alignment features, if it uses those.
    tables: Option<LexicalTables>,
}

impl Reranker {
    /// Each of `voters` has a weight for each of `all_names`. Features whose weights are all 0 are
    /// dropped, after `decoder_weights` have been added to every voter.
    pub(crate) fn new(
        groups: &[Group],
        all_names: &Vocabulary,
        mut voters: Vec<Vec<f32>>,
        decoder_weights: Option<&Weights>,
        tables: Option<&LexicalTables>,
    ) -> Result<Self> {
        for (name, weight) in
            decoder_weights.iter().flat_map(|weights| weights.names().iter().zip(weights.values()))
        {
            if let Some(feature) = all_names.id(&format!("SC {name}")) {
                voters.iter_mut().for_each(|voter| voter[feature.index()] += weight);
            }
        }
        let (mut names, mut weights) = (Vocabulary::default(), Vec::new());
        for (index, name) in all_names.iter().enumerate() {
            if voters.iter().any(|voter| voter[index] != 0.0) {
                names.intern(name);
                weights.extend(voters.iter().map(|voter| voter[index]));
            }
        }
        let groups = if voters.is_empty() { Vec::new() } else { groups.to_vec() };
        let tables = tables.filter(|_| groups.contains(&Group::Alignment));
        let scores =
            names.iter().filter_map(|name| name.strip_prefix("SC ")).map(str::to_owned).collect();
        let header =
            Header { groups, voters: voters.len(), scores, has_base: decoder_weights.is_some() };
        let mut bytes = Vec::new();
        let written = StoreWriter::new(&mut bytes, FORMAT).and_then(|mut store| {
            store.record("header", &header)?;
            names.write(&mut store, "features")?;
            store.section("weights", &weights)?;
            tables.iter().try_for_each(|tables| tables.write(&mut store))?;
            store.finish()
        });
        written.expect("writing to memory succeeds");
        Self::from_store(Store::from_bytes("the reranker", &bytes, FORMAT)?)
    }

    /// Maps the reranker at `path`.
    pub fn open(path: &Path) -> Result<Self> {
        Self::from_store(Store::open(path, FORMAT)?)
    }

    fn from_store(store: Store) -> Result<Self> {
        let header: Header = store.record("header")?;
        let names = StoredVocabulary::open(&store, "features")?;
        let weights: Section<f32> = store.section("weights")?;
        if names.len().checked_mul(header.voters) != Some(weights.len()) {
            return Err(store.damaged("its weights and features do not pair up"));
        }
        let tables = header
            .groups
            .contains(&Group::Alignment)
            .then(|| LexicalTables::open(&store))
            .transpose()?;
        Ok(Self { store, header, feature_names: names, weights, tables })
    }

    /// Writes the file that [`Self::open`] reads.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.bytes())
    }

    /// The bytes of its file.
    pub fn bytes(&self) -> &[u8] {
        self.store.bytes()
    }

    /// The checksum of its file.
    pub fn checksum(&self) -> u32 {
        self.store.checksum()
    }

    /// Checks that its file has not been overwritten, as [`Store::check_unchanged`] does.
    pub fn check_unchanged(&self) -> Result<()> {
        self.store.check_unchanged()
    }

    /// The groups of features that it needs.
    pub fn groups(&self) -> &[Group] {
        &self.header.groups
    }

    /// The names, as lists have them, of the decoder's features that it has weights for.
    pub fn decoder_feature_names(&self) -> &[String] {
        &self.header.scores
    }

    /// A feature's weight in each voter.
    fn weights_of(&self, feature: WordId) -> Option<&[f32]> {
        self.weights.chunks_exact(self.header.voters).nth(feature.index())
    }

    /// Whether its weights include a decoder's. It then expects lists in that decoder's order.
    pub fn has_decoder_weights(&self) -> bool {
        self.header.has_base
    }

    /// Whether training found no gain, so that it leaves every list as it is.
    pub fn keeps_ranking(&self) -> bool {
        self.header.voters == 0
    }

    /// Sorts `candidates` by the voters' scores, which replace their own. Returns each candidate's
    /// former index. `source` and `names` are as in [`List`].
    pub fn rerank(
        &self,
        source: &[&str],
        names: &[String],
        candidates: &mut [Candidate],
    ) -> Vec<usize> {
        if self.keeps_ranking() || candidates.len() < 2 {
            return (0..candidates.len()).collect();
        }
        let features = self.extract_features(List { source, names, candidates }, self.groups());
        let scores = vote(&self.scores_by_voter(&features));
        // The features are differences from the first candidate's, and so are these scores.
        let first = candidates[0].score;
        candidates
            .iter_mut()
            .zip(&scores)
            .for_each(|(candidate, score)| candidate.score = first + score);
        let order = ranking(&scores);
        permute(candidates, &order);
        order
    }

    /// Each candidate's score from the features of `groups`, as a mean over the voters.
    pub fn mean_scores(&self, list: List, groups: &[Group]) -> Vec<f32> {
        self.mean_over_voters(self.extract_features(list, groups))
    }

    /// The share of [`Self::mean_scores`] that comes from the sparse features of one `group`.
    pub fn sparse_scores(&self, list: List, group: Group) -> Vec<f32> {
        let mut features = self.extract_features(list, &[group]);
        features.matrix.base_scores.fill(0.0);
        features.matrix.dense.fill(0.0);
        self.mean_over_voters(features)
    }

    fn extract_features(&self, list: List, groups: &[Group]) -> ListFeatures {
        let mut features = list.extract_features(groups, self.tables.as_ref());
        if self.header.has_base && self.header.voters > 0 {
            features.matrix.base_scores.fill(0.0);
        }
        features
    }

    /// For each voter, its score of each candidate. A feature that it does not know counts as 0.
    fn scores_by_voter(&self, features: &ListFeatures) -> Vec<Vec<f32>> {
        let column_weights = features
            .names
            .iter()
            .map(|name| self.weights_of(self.feature_names.id(name)?))
            .collect_vec();
        let scores = |voter: usize| {
            let weights =
                column_weights.iter().map(|weights| weights.map_or(0.0, |weights| weights[voter]));
            features.matrix.scores(&weights.collect_vec())
        };
        (0..self.header.voters).map(scores).collect()
    }

    fn mean_over_voters(&self, features: ListFeatures) -> Vec<f32> {
        let voters = self.scores_by_voter(&features);
        if voters.is_empty() { features.matrix.base_scores } else { mean_scores(&voters) }
    }

    /// In each group, the `count` features whose mean weight is furthest from 0, with that weight.
    pub fn largest_weights(&self, count: usize) -> Vec<(&str, f32)> {
        let mean = |weights: &[f32]| weights.iter().sum::<f32>() / weights.len() as f32;
        let features = (0..self.feature_names.len() as u32)
            .map(WordId)
            .filter_map(|id| Some((self.feature_names.word(id), mean(self.weights_of(id)?))));
        let of_group = |group: &Group| {
            let members = features.clone().filter(|(name, _)| name.starts_with(group.name()));
            members.k_largest_by(count, |(_, a), (_, b)| a.abs().total_cmp(&b.abs()))
        };
        self.groups().iter().flat_map(of_group).collect()
    }
}
