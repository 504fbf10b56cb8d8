//! Training a model, tuning it again, and combining several into one.
//!
//! | module | job |
//! |---|---|
//! | `training`, `settings`, `summary` | the public input and result of a training run |
//! | `pipeline` | runs the `stages` in order, and writes the model |
//! | `components` | caches the stages' files, so that an interrupted run can resume |
//! | `views`, `alignment_check` | make word alignments, and check a user's own |
//! | `beam` | chooses the beam that a language pair needs |
//! | `memory`, `budget` | parse a limit on memory, and divide it among the stages |
//! | `machine`, `disk` | the memory and the disk space that there is, and what a run needs of the latter |
//! | `retuning` | `hiero tune --model` |
//! | `combination` | `hiero combine` |
//! | `shipping` | `hiero ship` |
//! | `relearning` | carries learned pairs over to a new model |

mod alignment_check;
mod beam;
mod budget;
pub(crate) mod combination;
mod companions;
mod components;
mod disk;
mod machine;
pub(crate) mod memory;
mod pipeline;
mod relearning;
pub(crate) mod retuning;
pub(crate) mod settings;
pub(crate) mod shipping;
pub(crate) mod stages;
pub(crate) mod summary;
pub(crate) mod text_preparation;
pub(crate) mod training;
pub(crate) mod truecasing;
pub(crate) mod views;
