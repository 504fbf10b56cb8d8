//! Tests of the network on the weights in `tests/fixtures/nmt-1`, which translate number words.

mod invariants;
mod pytorch;
mod sampling;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hiero_cli::nmt::{DeviceChoice, Precision};
use hiero_neural::TagPosition;
use tch::Tensor;

use crate::device::Placement;
use crate::model::Model;

const TAG_POSITIONS: [TagPosition; 2] = [TagPosition::Encoder, TagPosition::Decoder];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/nmt-1").join(name)
}

/// Opens the fixture's model and weights, with the target language's tag moved to `tag_position`.
fn open(tag_position: TagPosition, precision: Precision) -> (Model, Tensor) {
    tch::set_num_threads(1);
    let placement = Placement::new(DeviceChoice::Cpu, precision).unwrap();
    let mut model = Model::open(&fixture("model"), placement).unwrap();
    Arc::make_mut(&mut model.definition).manifest.shape.tag = tag_position;
    let weights = model.read_weights(&fixture("model")).unwrap();
    (model, weights)
}

#[track_caller]
fn assert_near(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    assert!(!found.is_empty());
    for (a, b) in found.iter().zip(expected) {
        assert!((a - b).abs() <= tolerance * b.abs().max(1.0), "{found:?} against {expected:?}");
    }
}
