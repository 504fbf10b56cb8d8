//! A trained reranker, which is read in place from its store.

use std::io::{self, Write};
use std::path::Path;

use hiero_corpus::{StoredVocabulary, Vocabulary, WordId};
use hiero_grammar::LexicalTables;
use hiero_io::Result;
use hiero_io::store::{Format, Section, Store, StoreWriter};
use hiero_learn::{ranking, vote};
use hiero_nbest::{Candidate, arrange};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Described, Group, List, Settings, TrainingLists};

/// The format that a reranker is stored in.
pub const FORMAT: Format = Format { kind: "reranker", version: 1 };

#[derive(Serialize, Deserialize)]
struct Header {
    groups: Vec<Group>,
    /// The weight vectors that vote. With none, lists keep their order.
    voters: usize,
    /// The names of the lists' own scores that have a weight.
    scores: Vec<String>,
    /// Whether the weights include the decoder's, so that a list's total scores are not used.
    has_base: bool,
}

/// Weights for named features. It is immutable, and shared between threads.
pub struct Reranker {
    store: Store,
    header: Header,
    names: StoredVocabulary,
    /// For each feature, its weight in each voter.
    weights: Section<f32>,
    tables: Option<LexicalTables>,
}

impl Reranker {
    /// Keeps the features that have a weight in one of `voters`.
    pub(crate) fn new(
        Settings { groups, base_weights, .. }: &Settings,
        lists: &TrainingLists,
        mut voters: Vec<Vec<f32>>,
        tables: Option<&LexicalTables>,
    ) -> Result<Self> {
        for (name, weight) in
            base_weights.iter().flat_map(|base| base.names().iter().zip(base.values()))
        {
            if let Some(place) = lists.names.id(&format!("SC {name}")) {
                voters.iter_mut().for_each(|voter| voter[place.index()] += weight);
            }
        }
        let (mut names, mut weights) = (Vocabulary::default(), Vec::new());
        for (place, name) in lists.names.iter().enumerate() {
            if voters.iter().any(|voter| voter[place] != 0.0) {
                names.intern(name);
                weights.extend(voters.iter().map(|voter| voter[place]));
            }
        }
        let groups = if voters.is_empty() { Vec::new() } else { groups.to_vec() };
        let tables = tables.filter(|_| groups.contains(&Group::Alignment));
        let scores =
            names.iter().filter_map(|name| name.strip_prefix("SC ")).map(str::to_owned).collect();
        let header =
            Header { groups, voters: voters.len(), scores, has_base: base_weights.is_some() };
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
        Ok(Self { store, header, names, weights, tables })
    }

    /// Writes the file that [`Self::open`] reads.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.bytes())
    }

    /// The bytes of that file.
    pub fn bytes(&self) -> &[u8] {
        self.store.bytes()
    }

    /// The checksum of that file.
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

    /// The names of the lists' own scores that it has weights for.
    pub fn scores(&self) -> &[String] {
        &self.header.scores
    }

    fn weights_of(&self, feature: WordId) -> Option<&[f32]> {
        self.weights.chunks_exact(self.header.voters).nth(feature.index())
    }

    /// Whether it holds a decoder's weights, and so expects that decoder's own order.
    pub fn has_decoder_weights(&self) -> bool {
        self.header.has_base
    }

    /// Whether training found no gain, so that it leaves every list as it is.
    pub fn keeps_ranking(&self) -> bool {
        self.header.voters == 0
    }

    /// Puts the best of `candidates` first, and gives each the score that ranked it. Returns the
    /// place that each had before.
    pub fn rerank(
        &self,
        source: &[&str],
        names: &[String],
        candidates: &mut [Candidate],
    ) -> Vec<usize> {
        if self.keeps_ranking() || candidates.len() < 2 {
            return (0..candidates.len()).collect();
        }
        let described = self.describe(List { source, names, candidates }, self.groups());
        let scores = vote(&self.voters_scores(&described));
        // The features are differences from the first candidate's, and so are these scores.
        let first = candidates[0].score;
        candidates.iter_mut().zip(&scores).for_each(|(one, score)| one.score = first + score);
        let order = ranking(&scores);
        arrange(candidates, &order);
        order
    }

    /// Each candidate's score by those of `groups` that it has, as a mean over the voters.
    pub fn mean_scores(&self, list: List, groups: &[Group]) -> Vec<f32> {
        self.mean(self.describe(list, groups))
    }

    /// The part of that score that comes from one group's sparse features.
    pub fn sparse_scores(&self, list: List, group: Group) -> Vec<f32> {
        let mut described = self.describe(list, &[group]);
        described.rows.base.fill(0.0);
        described.rows.dense.fill(0.0);
        self.mean(described)
    }

    fn describe(&self, list: List, groups: &[Group]) -> Described {
        let mut described = list.describe(groups, self.tables.as_ref());
        if self.header.has_base && self.header.voters > 0 {
            described.rows.base.fill(0.0);
        }
        described
    }

    fn voters_scores(&self, described: &Described) -> Vec<Vec<f32>> {
        let known =
            described.names.iter().map(|name| self.weights_of(self.names.id(name)?)).collect_vec();
        let scores = |voter: usize| {
            let weights = known.iter().map(|weights| weights.map_or(0.0, |weights| weights[voter]));
            described.rows.scores(&weights.collect_vec())
        };
        (0..self.header.voters).map(scores).collect()
    }

    fn mean(&self, described: Described) -> Vec<f32> {
        let voters = self.voters_scores(&described);
        if voters.is_empty() {
            return described.rows.base;
        }
        let mean = |at| {
            voters.iter().map(|scores: &Vec<f32>| scores[at]).sum::<f32>() / voters.len() as f32
        };
        (0..described.rows.base.len()).map(mean).collect()
    }

    /// In each group, the `count` features whose mean weight is furthest from 0, with that weight.
    pub fn heaviest(&self, count: usize) -> Vec<(&str, f32)> {
        let mean = |weights: &[f32]| weights.iter().sum::<f32>() / weights.len() as f32;
        let features = (0..self.names.len() as u32)
            .map(WordId)
            .filter_map(|id| Some((self.names.word(id), mean(self.weights_of(id)?))));
        let of_group = |group: &Group| {
            let members = features.clone().filter(|feature| feature.0.starts_with(group.name()));
            members.k_largest_by(count, |a, b| a.1.abs().total_cmp(&b.1.abs()))
        };
        self.groups().iter().flat_map(of_group).collect()
    }
}
