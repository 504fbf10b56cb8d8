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

use hiero_corpus::{StoredVocabulary, WordId};
use hiero_grammar::LexicalTables;
use hiero_io::Result;
use hiero_io::store::{Format, Section, Store, StoreWriter};
use hiero_learn::{mean_scores, vote};
use hiero_nbest::{Candidate, permute, ranking};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::features::extraction::{List, ListFeatures};
use crate::features::id::FeatureId;
use crate::group::Group;
use crate::weight_table::{self, WeightTable};

/// The format that a reranker is stored in. Version 1 has each feature's name in place of its id,
/// always has its own lexical tables, and does not record the size of its lists.
pub const FORMAT: Format = Format { kind: "reranker", version: 2 };
/// The size of the lists that a model's reranker of version 1 was trained on.
const VERSION_1_LIST_SIZE: usize = 100;
/// There is a voter for each epoch, and training has at most this many.
const MAX_VOTERS: usize = 100;

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    pub groups: Vec<Group>,
    /// The number of voters.
    pub voters: usize,
    /// The names of the SC features that have a weight, as lists have them: without the prefix.
    pub scores: Vec<String>,
    /// Whether the decoder's weights were added to the SC weights, so that base scores are ignored.
    pub has_base: bool,
}

/// Weights for features. It is immutable, and shared between threads.
pub struct Reranker {
    store: Store,
    header: Header,
    weights: WeightTable,
    list_size: usize,
    /// For the word alignment features, if it uses those.
    tables: Option<LexicalTables>,
}

/// The lexical tables that a new reranker aligns words with.
#[derive(Clone, Copy)]
pub enum Tables<'a> {
    /// The reranker keeps a copy of them, and so needs no other file.
    Copied(&'a LexicalTables),
    /// They are those of its model's grammar, which [`Reranker::with_tables`] must give it again.
    Shared(&'a LexicalTables),
}

impl Reranker {
    /// A reranker for lists of up to `list_size` candidates, with a `table` from
    /// [`weight_table::build`].
    pub(crate) fn new(
        header: &Header,
        table: &[u32],
        list_size: usize,
        tables: Option<Tables>,
    ) -> Result<Self> {
        let tables = tables.filter(|_| header.groups.contains(&Group::Alignment));
        let mut bytes = Vec::new();
        let written = StoreWriter::new(&mut bytes, FORMAT).and_then(|mut store| {
            store.record("header", header)?;
            store.record("list size", &list_size)?;
            store.section("table", table)?;
            match tables {
                Some(Tables::Copied(tables)) => tables.write(&mut store)?,
                Some(Tables::Shared(tables)) => store.record("shared", &tables.checksum())?,
                None => {}
            }
            store.finish()
        });
        written.expect("writing to memory succeeds");
        let reranker = Self::from_store(Store::from_bytes("the reranker", &bytes, FORMAT)?)?;
        Ok(match tables {
            Some(Tables::Shared(tables)) => reranker.with_tables(tables),
            _ => reranker,
        })
    }

    /// Maps the reranker at `path`. If it [lacks its tables](Self::lacks_tables), it must be given
    /// them before it is used.
    pub fn open(path: &Path) -> Result<Self> {
        Self::from_store(Store::open(path, FORMAT)?)
    }

    fn from_store(store: Store) -> Result<Self> {
        let header: Header = store.record("header")?;
        let (weights, list_size) = match store.format().version {
            1 => (convert_named_weights(&store, header.voters)?, VERSION_1_LIST_SIZE),
            _ => (WeightTable::Stored(store.section("table")?), store.record("list size")?),
        };
        if header.voters > MAX_VOTERS || !(1..=hiero_nbest::MAX_NBEST).contains(&list_size) {
            return Err(store.damaged("its sizes are out of range"));
        }
        let has_tables = header.groups.contains(&Group::Alignment) && !store.has_section("shared");
        let tables = has_tables.then(|| LexicalTables::open(&store)).transpose()?;
        Ok(Self { store, header, weights, list_size, tables })
    }

    /// Whether it aligns words with the lexical tables of its model's grammar, and has yet to be
    /// given them.
    pub fn lacks_tables(&self) -> bool {
        self.tables.is_none() && self.store.has_section("shared")
    }

    /// Whether `tables` are those of its model's grammar.
    pub fn shares(&self, tables: &LexicalTables) -> bool {
        self.store.record("shared").is_ok_and(|checksum: u32| checksum == tables.checksum())
    }

    /// This reranker, with `tables` if it lacks its own.
    pub fn with_tables(self, tables: &LexicalTables) -> Self {
        if self.lacks_tables() { Self { tables: Some(tables.clone()), ..self } } else { self }
    }

    /// The most candidates in a list that it was trained on.
    pub fn list_size(&self) -> usize {
        self.list_size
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
        let column_weights = self.weights.look_up(&features.ids, self.header.voters);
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
}

/// Reads the weights of format 1: a matrix with a row for each named feature.
fn convert_named_weights(store: &Store, voters: usize) -> Result<WeightTable> {
    let names = StoredVocabulary::open(store, "features")?;
    let weights: Section<f32> = store.section("weights")?;
    if voters > MAX_VOTERS || names.len().checked_mul(voters) != Some(weights.len()) {
        return Err(store.damaged("its weights and features do not pair up"));
    }
    let features = weights.chunks_exact(voters.max(1)).enumerate().map(|(index, weights)| {
        (FeatureId::of_name(names.word(WordId(index as u32))), weights.iter().copied())
    });
    Ok(WeightTable::Converted(weight_table::build(voters, features)))
}
