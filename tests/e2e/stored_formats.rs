//! Models that earlier releases stored, in tests/fixtures. They are never regenerated, and each
//! must still open and translate as it did in its release.

use std::fs;

use crate::binaries::repository;
use crate::sandbox::Sandbox;

/// Removes from exported `rules` the features that the export adds for cdec.
fn as_stored(rules: &str) -> String {
    let counts = [" RuleCount=1", " GappedRule=1", " Swap=1"];
    counts.iter().fold(rules.replace("LexicalPassThrough", "PassThrough"), |rules, count| {
        rules.replace(count, "")
    })
}

#[test]
fn a_default_model_of_format_1_translates_as_its_release_did() {
    let sandbox = Sandbox::of_fixture("default-1");
    assert_ne!(sandbox.text("reranked.en"), sandbox.text("unreranked.en"));
    assert_eq!(sandbox.ok("decode --model model test.de"), sandbox.text("reranked.en"));
    assert_eq!(
        sandbox.ok("decode --model model --no-rerank test.de"),
        sandbox.text("unreranked.en")
    );
}

#[test]
fn raw_text_models_of_format_2_translate_as_when_they_were_stored() {
    for (fixture, flags) in [("raw-2", ""), ("nmt-2", "--to en")] {
        let sandbox = Sandbox::of_fixture(fixture);
        let translations = sandbox.ok(&format!("decode --model model {flags} test.de"));
        assert_eq!(translations, sandbox.text("test.en"));
    }
}

#[test]
fn an_indexed_model_with_learned_pairs_translates_as_when_it_was_stored() {
    let sandbox = Sandbox::of_fixture("indexed-1");
    assert_eq!(sandbox.ok("decode --model model test.de"), sandbox.text("test.en"));
    let info = sandbox.ok("info model");
    assert!(
        ["reranker, format 2", "learned pairs, format 1"].iter().all(|it| info.contains(it)),
        "{info}"
    );
}

#[test]
fn a_model_of_format_1_opens_and_translates() {
    let sandbox = Sandbox::empty();
    let fixture = repository().join("tests/fixtures/model-1");
    for entry in fs::read_dir(&fixture).unwrap().map(Result::unwrap) {
        sandbox.write(
            std::path::Path::new("model").join(entry.file_name()),
            fs::read(entry.path()).unwrap(),
        );
    }
    let run =
        sandbox.pipe("decode --model model", "Sie hat den Brief nicht geschrieben\n").succeeds();
    assert_eq!(run.stdout, "she has not written the letter\n");
    let rules = fs::read_to_string(fixture.with_extension("cdec")).unwrap();
    assert_eq!(as_stored(&sandbox.ok("grammar export model/grammar.bin")), rules);
}

#[test]
fn grammar_parts_of_each_format_merge() {
    for fixture in ["parts-1", "parts-2"] {
        let sandbox = Sandbox::of_fixture(fixture);
        sandbox.ok("grammar merge 1.part 2.part --out grammar.bin");
        assert_eq!(
            as_stored(&sandbox.ok("grammar export grammar.bin")),
            sandbox.text("rules.cdec")
        );
    }
}

#[test]
fn an_imported_grammar_of_format_1_keeps_its_rules_and_starting_weights() {
    let sandbox = Sandbox::of_fixture("imported-1");
    let rules = sandbox.ok("grammar export grammar.bin --weights-out weights");
    assert_eq!(as_stored(&rules), sandbox.text("rules.cdec"));
    assert!(sandbox.lines("weights").contains(&"PhraseModel_0 -0.5".to_owned()));
}

#[test]
fn a_model_of_format_1_opens_with_a_reranker() {
    let sandbox = Sandbox::of_fixture("model-1");
    sandbox.write("reranker.bin", Sandbox::of_fixture("reranker-1").bytes("reranker.bin"));
    sandbox.write(
        "model.toml",
        sandbox.text("model.toml").replace("reranked = false", "reranked = true"),
    );
    assert!(sandbox.ok("info .").contains("reranker, format 1"));
    let run = sandbox.pipe("decode --model .", "Sie hat den Brief nicht geschrieben\n").succeeds();
    assert!(run.stdout.contains("letter"), "{run:?}");
}

#[test]
fn a_typed_weight_beside_the_reranker_of_a_format_1_model_is_refused() {
    let sandbox = Sandbox::of_fixture("default-1");
    let (weights, decode) = (sandbox.text("model/weights.txt"), "decode --model model test.de");
    sandbox.shell("touch -t 202001010000 model/model.toml").succeeds();
    assert_eq!(sandbox.ok(decode), sandbox.text("reranked.en"));
    for typed in ["-5", "0", "1.25"] {
        sandbox.write("model/weights.txt", weights.replace("1.4990574", typed));
        sandbox.run(decode).fails(&["weights.txt", "reranker", "--no-rerank"]);
        sandbox.ok(&format!("{decode} --no-rerank"));
    }
}

#[test]
fn untuned_weights_without_a_checksum_are_not_taken_for_typed_ones() {
    let sandbox = Sandbox::new();
    let train = "train --src train.de --tgt train.en --dev-src dev.de --dev-ref dev.en \
                 --pretokenized --views 1 --iterations 0 --out old";
    for flags in ["--classes 0 --without orientation", "--mono test.en"] {
        sandbox.ok(&format!("{train} {flags}"));
        assert!(sandbox.path("old/reranker.bin").exists());
        let unsealed =
            "sed -i '/delete this line/d; /^\"weights.txt\"/d' old/model.toml old/weights.txt";
        sandbox.shell(&format!("{unsealed}; touch -t 202001010000 old/model.toml")).succeeds();
        sandbox.ok("decode --model old test.de");
    }
}
