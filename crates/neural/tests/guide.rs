//! Guided search, with the stored network for number words.

use std::path::Path;

use hiero_neural::{
    BeamSearch, Guide, Hypothesis, Precision, SearchInput, SentencePair, SubwordId, Translator,
};
use itertools::Itertools;

fn translator() -> Translator {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/nmt-1/model");
    Translator::open(&fixture, Precision::F32).unwrap()
}

/// Searches for the English of each German source, with any guide.
fn search(translator: &Translator, inputs: &[(&str, Option<&Guide>)]) -> Vec<Vec<Hypothesis>> {
    let (vocabulary, tag) =
        (&translator.model.vocabulary, translator.model.manifest.target("en").unwrap().tag());
    let sources = inputs.iter().map(|(source, _)| vocabulary.encode(source)).collect_vec();
    let inputs =
        sources.iter().zip(inputs).map(|(source, &(_, guide))| SearchInput { source, guide });
    let banned = (0..vocabulary.size() as SubwordId).filter(|&id| !vocabulary.may_output(id, None));
    let search = BeamSearch { length_penalty: 0.0, ..BeamSearch::default() };
    translator.backend.search(search, &inputs.collect_vec(), tag, &banned.collect_vec())
}

#[test]
fn a_guide_decides_where_the_network_is_unsure_and_yields_where_it_is_sure() {
    let translator = translator();
    let (vocabulary, source) = (&translator.model.vocabulary, "eins zwei drei vier");
    let best = |list: &[Hypothesis]| vocabulary.decode(&list[0].ids);
    let guide = |text: &str| Guide::new(&[vocabulary.encode(text)]);
    let guided =
        |source, text: &str| best(&search(&translator, &[(source, Some(&guide(text)))])[0]);
    assert_eq!(guided(source, "five five five five five five five"), "one two three four");
    // The network has never seen this word, and has two guesses that are about as good.
    let unsure = "eins zwei xyz vier";
    let alone = search(&translator, &[(unsure, None)]).remove(0);
    let second = vocabulary.decode(&alone[1].ids);
    assert_ne!(best(&alone), second);
    assert_eq!(guided(unsure, &second), second);
}

#[test]
fn a_hypothesis_that_equals_its_guide_earns_every_reward_in_any_batch() {
    let translator = translator();
    let vocabulary = &translator.model.vocabulary;
    let (source, target) =
        (vocabulary.encode("zwei eins drei"), vocabulary.encode("two one three"));
    let guide = Guide::new(std::slice::from_ref(&target));
    let inputs = [("vier", None), ("zwei eins drei", Some(&guide)), ("zwei eins drei", None)];
    let found = search(&translator, &inputs);
    let tag = translator.model.manifest.target("en").unwrap().tag();
    let forced = translator.score(&[SentencePair { source: &source, target: &target, tag }])[0];
    // With its start and EOS, the sentence has these many unigrams and bigrams.
    let count = target.len() as f32 + 1.0;
    let rewards = 0.36 * count + 0.3 * (count + (count - 1.0) + (count - 2.0));
    for (list, reward) in [(&found[1], rewards), (&found[2], 0.0)] {
        assert_eq!(list[0].ids, target);
        assert!((list[0].log_probability - forced.log_probability - reward).abs() < 1e-3);
    }
}
