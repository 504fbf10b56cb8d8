//! Divides a training run's limit on memory among its stages.
//!
//! Some data is *resident*: it cannot be spilled to disk. That is above all the training text. The
//! rest of the limit goes to a stage's *scratch space*, which spills what does not fit. A limit
//! that is too small for any stage is refused right after the text is read, with one figure that is
//! enough for all of them.
//!
//! If the user gives no limit, the machine's memory sets one. That is never refused, since the
//! estimates are cautious: the reranker gets fewer lists, and then the stages do with what is left.

use std::path::Path;

use bytesize::ByteSize;
use hiero_corpus::Corpus;
use hiero_io::Result;
use hiero_io::scratch::Scratch;
use hiero_lm::LmSettings;

use crate::event::{Event, Observer};
use crate::train::memory::scratch_for;
use crate::train::stages::read::TrainingData;
use crate::train::stages::rerank;
use crate::train::training::Training;

/// The share of the machine's memory that training may take.
const MACHINE_SHARE: f64 = 0.8;
/// About the most memory that any stage takes for each word of either side, if nothing spills.
const UNLIMITED_BYTES_PER_WORD: usize = 150;
const UNLIMITED_BYTES_PER_WORD_OF_FULL_TABLE: usize = 900;
/// Spilling costs little time, so the LMs and the grammar take no more room than this, however much
/// the machine has.
const MAX_BUILDING_ROOM: usize = 6_000_000_000;

pub(crate) struct MemoryBudget {
    /// The whole limit, and the one for building LMs and grammars.
    total: Scratch,
    building: Scratch,
    /// About how many training sentences the reranker learns from.
    pub held_out: usize,
    /// The training text, with its alignments.
    text_bytes: usize,
    /// The target side with the monolingual text, which is a share of `text_bytes`.
    monolingual_bytes: usize,
    /// What the `rerank` stage holds beside the text.
    rerank_bytes: usize,
}

impl MemoryBudget {
    /// The budget under the user's `limit`. Fails if some stage could not keep to it.
    pub fn new(limit: &Scratch, training: &Training, data: &TrainingData) -> Result<Self> {
        let budget = Self::unlimited(training, data, training.held_out);
        let total = limit.validated_for_job(
            budget.resident_bytes(training, data),
            "the training text, its tables, and the N-best lists of the dev set and of --held-out sentences",
        )?;
        Ok(Self { building: total.clone(), total, ..budget })
    }

    /// The budget on a machine with so much `memory`, for a run that writes `out`.
    pub fn for_machine(
        memory: Option<u64>,
        out: &Path,
        training: &Training,
        data: &TrainingData,
        observer: Observer,
    ) -> Result<Self> {
        let limit = memory.map_or(usize::MAX, |bytes| (bytes as f64 * MACHINE_SHARE) as usize);
        let mut budget = Self::unlimited(training, data, training.held_out);
        let words =
            data.word_count() + 2 * data.all_target.as_ref().map_or(0, |it| it.tokens().len());
        let per_word = if training.index {
            UNLIMITED_BYTES_PER_WORD
        } else {
            UNLIMITED_BYTES_PER_WORD_OF_FULL_TABLE
        };
        if words * per_word + budget.rerank_bytes <= limit.min(MAX_BUILDING_ROOM) {
            return Ok(budget);
        }
        let list_bytes = |held_out| rerank::list_bytes(data, training, held_out);
        while training.rerank && budget.held_out > 0 && list_bytes(budget.held_out) > limit / 2 {
            budget = Self::unlimited(training, data, budget.held_out * 3 / 4);
        }
        let (resident, machine) =
            (budget.resident_bytes(training, data), ByteSize(memory.unwrap_or(u64::MAX)));
        if budget.held_out < training.held_out {
            observer(Event::Warning(&format!(
                "to fit the {machine} of memory, the reranker learns from {} sentences and not {}",
                budget.held_out, training.held_out
            )));
        }
        if resident > limit {
            observer(Event::Warning(&format!(
                "training may need {} of memory, and there are only {machine}",
                ByteSize((resident as f64 / MACHINE_SHARE) as u64)
            )));
        }
        let scratch =
            |limit| Ok::<_, hiero_io::Error>(scratch_for(out, Some(limit), None)?.never_refused());
        let building = scratch(limit.min(resident.saturating_add(MAX_BUILDING_ROOM)))?;
        Ok(Self { total: scratch(limit)?, building, ..budget })
    }

    fn unlimited(training: &Training, data: &TrainingData, held_out: usize) -> Self {
        let text_bytes = data.bytes_in_memory(training.views);
        // The `rerank` stage has a copy of the text without one fold.
        let rerank_bytes = text_bytes + rerank::list_bytes(data, training, held_out);
        Self {
            total: Scratch::default(),
            building: Scratch::default(),
            held_out,
            text_bytes,
            monolingual_bytes: data.all_target.as_ref().map_or(0, Corpus::bytes_in_memory),
            rerank_bytes: if training.rerank { rerank_bytes } else { 0 },
        }
    }

    fn resident_bytes(&self, training: &Training, data: &TrainingData) -> usize {
        self.text_bytes + largest_stage_bytes(training, data, self.text_bytes, self.rerank_bytes)
    }

    /// Whether data may spill to disk.
    pub fn is_limited(&self) -> bool {
        self.total.room().is_some()
    }

    /// The scratch space of the `align` stage. The aligner accounts for the parallel text itself.
    pub fn for_aligning(&self) -> Result<Scratch> {
        self.total.with_resident(self.monolingual_bytes, "the monolingual text")
    }

    /// The scratch space for building LMs and a grammar.
    pub fn for_building(&self) -> Result<Scratch> {
        self.building.with_resident(self.text_bytes, "the training text")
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
    let grammar_bytes = match training.index {
        true => hiero_grammar::index_bytes(&data.corpus, training.views.max(data.alignments.len())),
        false => hiero_grammar::expected_table_bytes(&data.corpus),
    };
    let table_bytes = grammar_bytes.max(over_classes.resident_bytes(data.corpus.target()));
    // The `hold out` stage works on a copy of the text.
    let hold_out_bytes = if data.withheld.is_empty() { 0 } else { text_bytes };
    let tune_bytes = training.tuning().bytes_in_memory(&data.dev);
    (table_bytes + rerank_bytes.max(hold_out_bytes)).max(tune_bytes)
}
