//! METEOR's synonyms, from a tiny model-written database in WordNet's format.

use std::fs;

use hiero_metrics::{MetricKind, MetricSettings, WordNet};
use tempfile::TempDir;

const NOUNS: &str = "  1 WordNet 9.9 Copyright nobody
child n 1 1 @ 1 0 00000010
couch n 1 0 1 0 00000020
kid n 2 2 @ ~ 2 0 00000030 00000010
sofa n 1 0 1 0 00000020
";

fn database() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (part_of_speech, index, exceptions) in [
        ("noun", NOUNS, "children child\n"),
        ("verb", "buy v 1 0 1 0 00000020\npurchase v 1 0 1 0 00000020\n", "bought buy\n"),
        ("adj", "big a 1 0 1 0 00000010\nlarge a 1 0 1 0 00000010\n", "bigger big\n"),
        ("adv", "", ""),
    ] {
        fs::write(folder.path().join(format!("index.{part_of_speech}")), index).unwrap();
        fs::write(folder.path().join(format!("{part_of_speech}.exc")), exceptions).unwrap();
    }
    folder
}

#[test]
fn words_match_when_their_base_forms_share_a_synset() {
    let wordnet = WordNet::open(database().path()).unwrap();
    let settings = MetricSettings { wordnet: Some(&wordnet), ..Default::default() };
    let [with, without] = [settings, MetricSettings::default()]
        .map(|settings| MetricKind::Meteor.build(settings, &[]));
    let (hypothesis, reference) = ("Children bought larger sofas", "kids purchased bigger couches");
    // All four words match, and form one chunk.
    assert_eq!(with.score(&with.statistics(hypothesis, &[reference])), 100.0 * (1.0 - 0.5 / 64.0));
    assert_eq!(without.score(&without.statistics(hypothesis, &[reference])), 0.0);
    // Equal offsets in different parts of speech are different synsets.
    assert_eq!(with.score(&with.statistics("sofa child", &["buy big"])), 0.0);
    assert!(with.signature(1).contains("|match:exact+stem+syn|lang:en|wordnet:9.9|"));
    assert!(without.signature(1).contains("|match:exact+stem|lang:en|version:"));
}

#[test]
fn a_damaged_database_is_an_error_with_file_and_line() {
    let folder = database();
    let error = || WordNet::open(folder.path()).unwrap_err().to_string();
    fs::write(folder.path().join("index.verb"), "buy v 1 0 1 0 00000020\nsell v 2 9 1\n").unwrap();
    assert!(error().contains("index.verb:2"), "{}", error());
    fs::remove_file(folder.path().join("index.noun")).unwrap();
    assert!(error().contains("not a WordNet folder"), "{}", error());
}
