//! Comparisons of systems: as a table, as JSON, and as one self-contained HTML page.
//!
//! A [`Comparison`] holds the scores of several systems on one test set. A [`Report`] puts any
//! number of comparisons on one page. This crate is internal: programs should depend on `hiero`.
//!
//! ```
//! use hiero_metrics::Document;
//! use hiero_report::{Comparison, Inputs, Report, Settings, System};
//!
//! let text = |line: &str| Document { lines: vec![line.into()], ..Document::default() };
//! let inputs = Inputs {
//!     title: "de-en".into(),
//!     references: vec![text("the cat is asleep")],
//!     systems: vec![
//!         System::new("old", text("the cat sleeps")),
//!         System::new("new", text("the cat is asleep")),
//!     ],
//!     ..Inputs::default()
//! };
//! let comparison = Comparison::new(inputs, &Settings::default())?;
//! println!("{comparison}");
//! let report = Report { title: "Cats".into(), comparisons: vec![comparison], ..Report::default() };
//! report.write_html(&mut Vec::new())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod comparison;
mod derivation;
mod inputs;
mod lengths;
mod matching_spans;
mod page;
mod report;
mod summary;
mod system;
mod table;
mod wrong_language;

pub use comparison::Comparison;
pub use derivation::Derivation;
pub use inputs::{Inputs, Settings};
pub use report::{ContextDistances, Curves, Report, Series};
pub use system::System;
