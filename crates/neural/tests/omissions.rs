//! Which hypothesis wins when one leaves out a negation. The sample text is model-written.

use std::path::Path;
use std::sync::Arc;

use hiero_neural::{
    Backend, BeamSearch, Direction, ForcedSubword, Hypothesis, Model, NeuralRequest, SearchInput,
    SentencePair, SubwordId, Translator,
};

/// A network that finds the same hypotheses for any source.
struct Scripted(Vec<Hypothesis>);

impl Backend for Scripted {
    fn search(
        &self,
        _: BeamSearch,
        inputs: &[SearchInput],
        _: SubwordId,
        _: &[SubwordId],
    ) -> Vec<Vec<Hypothesis>> {
        vec![self.0.clone(); inputs.len()]
    }

    fn force_decode(&self, _: &[SentencePair]) -> Vec<Vec<ForcedSubword>> {
        unreachable!("translating only searches")
    }

    fn context_vectors(&self, _: &[SentencePair]) -> Vec<f32> {
        unreachable!("translating only searches")
    }
}

/// The translation of `source`, if the network prefers the positive sentence by `margin`.
fn translation(source: &str, margin: f32) -> String {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/nmt-2/model");
    let model = Arc::new(Model::open(&fixture).unwrap());
    let hypothesis =
        |text, log_probability| Hypothesis { ids: model.vocabulary.encode(text), log_probability };
    let beam =
        vec![hypothesis("Paul can read .", -1.0), hypothesis("Paul can not read .", -1.0 - margin)];
    let direction = Direction::new(&model, None, model.manifest.target("en").unwrap());
    let translator =
        Translator { model, backend: Arc::new(Scripted(beam)), aligner: None, length_penalty: 1.0 };
    let (line, request) =
        (direction.reader().read(source), NeuralRequest::best(BeamSearch::default()));
    translator.translate(&[&line], &direction, request).remove(0).candidates.remove(0).text
}

#[test]
fn a_hypothesis_that_omits_a_negation_loses_to_a_fair_one_that_has_it() {
    assert_eq!(translation("Paul kann nicht lesen.", 2.0), "Paul can not read .");
    assert_eq!(translation("Paul kann lesen.", 2.0), "Paul can read .");
    assert_eq!(translation("Paul kann nicht lesen.", 20.0), "Paul can read .");
}
