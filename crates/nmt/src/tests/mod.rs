//! Tests of libtorch's network and of hiero's own, on the weights in `tests/fixtures/nmt-1`, which
//! translate number words, and on random ones.

mod invariants;
mod learners;
mod pytorch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hiero_cli::nmt::{DeviceChoice, DeviceFlags};
use hiero_neural::{Cpu, InstructionSet, Precision, TagPosition, Translator};
use tch::Tensor;

use crate::device::Libtorch;
use crate::model::Model;

const TAG_POSITIONS: [TagPosition; 2] = [TagPosition::Encoder, TagPosition::Decoder];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/nmt-1").join(name)
}

fn libtorch(precision: Precision) -> Libtorch {
    tch::set_num_threads(1);
    Libtorch::start(DeviceFlags { device: DeviceChoice::Cpu, precision }).unwrap()
}

/// hiero's own kernels, with each instruction set that this processor has.
fn cpus(precision: Precision) -> impl Iterator<Item = Cpu> {
    InstructionSet::all().into_iter().map(move |instructions| Cpu { instructions, precision })
}

/// A model and its weights.
struct Fixture {
    definition: Arc<hiero_neural::Model>,
    weights: Vec<f32>,
}

impl Fixture {
    /// Opens the stored model, with the target language's tag moved to `tag_position`.
    fn open(tag_position: TagPosition) -> Self {
        let mut definition = hiero_neural::Model::open(&fixture("model")).unwrap();
        let weights = definition.read_weights(&fixture("model")).unwrap().values;
        definition.manifest.shape.tag = tag_position;
        Self { definition: definition.into(), weights }
    }

    fn in_libtorch(&self, precision: Precision) -> (Model, Tensor) {
        let placement = libtorch(precision).placement;
        (Model::new(self.definition.architecture(), placement), placement.upload(&self.weights))
    }

    /// Two translators in `f32`: one on libtorch, and one on our own CPU back end.
    fn translators(&self) -> [Translator; 2] {
        [
            Translator::without_links(&self.definition, &self.weights, &libtorch(Precision::F32)),
            Translator::without_links(&self.definition, &self.weights, &Cpu::new(Precision::F32)),
        ]
    }
}

#[track_caller]
fn assert_near(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    assert!(!found.is_empty());
    for (a, b) in found.iter().zip(expected) {
        assert!((a - b).abs() <= tolerance * b.abs().max(1.0), "{found:?} against {expected:?}");
    }
}
