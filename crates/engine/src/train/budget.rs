//! Divides a training run's limit on memory among its stages.
//!
//! Some data is *resident*: it cannot be spilled to disk. That is above all the training text. The
//! rest of the limit goes to a stage's *scratch space*, which spills what does not fit. A limit
//! that is too small for any stage is refused right after the text is read, with one figure that is
//! enough for all of them.

use hiero_corpus::Corpus;
use hiero_io::Result;
use hiero_io::scratch::Scratch;
use hiero_lm::LmSettings;

use crate::train::stages::read::TrainingData;
use crate::train::stages::rerank;
use crate::train::training::Training;

pub(crate) struct MemoryBudget {
    /// The whole limit, which has been found to be enough.
    total: Scratch,
    /// The training text, with its alignments.
    text_bytes: usize,
    /// The target side with the monolingual text, which is a share of `text_bytes`.
    monolingual_bytes: usize,
    /// What the `rerank` stage holds beside the text.
    rerank_bytes: usize,
}

impl MemoryBudget {
    /// Fails if some stage could not keep to `limit`.
    pub fn new(limit: &Scratch, training: &Training, data: &TrainingData) -> Result<Self> {
        let text_bytes = data.bytes_in_memory(training.views);
        let monolingual_bytes = data.all_target.as_ref().map_or(0, Corpus::bytes_in_memory);
        let rerank_bytes =
            if training.rerank { rerank::bytes_in_memory(data, training) } else { 0 };
        let total = if limit.room().is_none() {
            limit.clone()
        } else {
            limit.validated_for_job(
                text_bytes + largest_stage_bytes(training, data, text_bytes, rerank_bytes),
                "the training text, its tables, and the N-best lists of the dev set and of --held-out sentences",
            )?
        };
        Ok(Self { total, text_bytes, monolingual_bytes, rerank_bytes })
    }

    /// The scratch space of the `align` stage. The aligner accounts for the parallel text itself.
    pub fn for_aligning(&self) -> Result<Scratch> {
        self.total.with_resident(self.monolingual_bytes, "the monolingual text")
    }

    /// The scratch space for building LMs and a grammar.
    pub fn for_building(&self) -> Result<Scratch> {
        self.total.with_resident(self.text_bytes, "the training text")
    }

    /// The scratch space for building the systems of the `rerank` stage.
    pub fn for_reranking(&self) -> Result<Scratch> {
        self.for_building()?.with_resident(self.rerank_bytes, "the reranker's lists")
    }
}

/// The most that any one stage must keep in memory beside the training text.
fn largest_stage_bytes(
    training: &Training,
    data: &TrainingData,
    text_bytes: usize,
    rerank_bytes: usize,
) -> usize {
    // Only the memory for word clustering is wanted of these settings, so any order will do.
    let over_classes = LmSettings { classes: training.classes, ..LmSettings::of_order(1) };
    let table_bytes = hiero_grammar::expected_table_bytes(&data.corpus)
        .max(over_classes.resident_bytes(data.corpus.target()));
    // The `hold out` stage works on a copy of the text.
    let hold_out_bytes = if data.withheld.is_empty() { 0 } else { text_bytes };
    let tune_bytes = training.tuning().bytes_in_memory(&data.dev);
    (table_bytes + rerank_bytes.max(hold_out_bytes)).max(tune_bytes)
}
