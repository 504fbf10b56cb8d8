//! End-to-end tests of the `hiero` program and library.
//!
//! They check the behaviour that users rely on. They avoid depending on feature names, weights and
//! search limits, which may change.
#![cfg(unix)]

mod aligner;
mod benchmark;
mod binaries;
mod bitext;
mod command_line;
mod comparing;
mod corpora;
mod decoding;
mod determinism;
mod dev_sets;
mod download;
mod exchange;
mod experiment;
mod hybrid;
mod info;
mod integrity;
mod iwslt;
#[cfg(feature = "kenlm")]
mod kenlm;
mod kills;
mod large_corpora;
mod learning;
mod library;
mod limits;
mod long_lines;
mod manual;
mod memory;
mod model_files;
mod nbest;
mod nmt;
mod outputs;
mod peer_exports;
mod pipeline;
mod pipes;
mod pivot;
mod progress;
mod raw_text;
mod reading;
mod reranking;
mod retuning;
mod sandbox;
mod scoring;
mod shipping;
mod source_words;
mod spreadsheets;
mod stored_formats;
mod syntax_words;
mod training;
mod weights;
mod wmt;
mod worked_example;
