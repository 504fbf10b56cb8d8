//! Hierarchical phrase-based machine translation: train a system, and translate with it.
//!
//! ```
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("model");
//! # let file = |name| std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("demo").join(name);
//! # hiero::Training::new(file("train.de"), file("train.en"), file("dev.de"), [file("dev.en")]).run(&path, &|_| {})?;
//! let model = hiero::Model::open(path)?;
//! let mut translator = model.translator();
//! let english = translator.translate("Paul muss das Buch lesen.")?;
//! assert_eq!(english, "Paul must read the book.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Model`] is immutable and can be shared between threads, each with its own [`Translator`].
//! [`Training`] makes one from parallel text.
//!
//! What these pages document keeps working in later releases, and so do stored models.

#[doc(hidden)]
pub mod cli;

mod checksum;
mod combination;
mod dev_checks;
mod dev_files;
mod dev_set;
mod dev_split;
mod directory;
mod event;
mod given_links;
mod hand_edits;
mod held_out;
mod history;
mod hybrid;
mod inspection;
mod list_files;
mod lock;
mod manifest;
mod model;
mod opening;
mod parts;
mod pipeline;
mod preparation;
mod retuning;
mod source;
mod steps;
mod stream;
mod training;
mod training_data;
mod translator;
mod tuning;
mod unknown;
mod views;

pub use dev_set::Score;
pub use event::Event;
pub use hiero_metrics::TuningMetric;
pub use hiero_text::{Error, Result};
pub use model::Model;
pub use training::{Step, Summary, Training};
pub use translator::Translator;
