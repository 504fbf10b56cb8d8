//! Two statistical systems, chained through a pivot language.

use crate::sandbox::{Sandbox, json_lines, number};

/// A sandbox with the systems `de-en` and `en-fr`, which translate number words.
pub fn legs() -> Sandbox {
    let sandbox = Sandbox::of_fixture("nmt-1");
    for (corpus, from, to) in [("a", "de", "en"), ("b", "en", "fr")] {
        sandbox.ok(&format!(
            "train --src {corpus}.{from} --tgt {corpus}.{to} --dev-src dev.{from} --dev-ref dev.{to} \
             --pretokenized --iterations 1 --spare-dev --out {from}-{to}"
        ));
    }
    sandbox
}

#[test]
fn a_chain_translates_as_a_pipe_does_and_needs_its_parts_no_more() {
    let sandbox = legs();
    sandbox.write("input", sandbox.text("dev.de") + "\nzwei Hamburg eins\n");
    let english = sandbox.ok("decode --model de-en input");
    let piped = sandbox.pipe("decode --model en-fr", &english).succeeds().stdout;
    assert!(piped.ends_with("\n\ndeux Hamburg un\n"), "{piped}");
    for _ in 0..2 {
        sandbox.ok("combine --model de-en --then en-fr --out chain");
    }
    ["de-en", "en-fr"].iter().for_each(|part| sandbox.remove(part));
    assert_eq!(sandbox.ok("decode --model chain input"), piped);
    assert!(
        sandbox.ok("decode --model chain --unknown mark input").ends_with("deux ⟦Hamburg⟧ un\n")
    );
    // The first system does not know "two", though the second does.
    sandbox.write("mixed", "eins two\n");
    assert_eq!(sandbox.ok("decode --model chain --unknown drop mixed"), "un\n");
    // The derivation is that of the second leg, so its source is the English text.
    let first = &json_lines(&sandbox.ok("decode --model chain --format json input"))[0];
    assert_eq!(first["source"].as_str(), english.lines().next());
    assert_eq!(first["input"], sandbox.lines("input")[0]);
    let tuned = sandbox.json("tune --model chain --src dev.de --ref dev.fr --iterations 1");
    assert!(number(&tuned["dev_bleu"]) > 90.0);
}

#[test]
fn systems_that_do_not_fit_are_refused() {
    let sandbox = legs();
    sandbox
        .run("combine --model en-fr --then de-en --out x")
        .fails(&["de-en does not read", "en-fr"]);
    sandbox.ok("train --src b.en --tgt b.fr --dev-src dev.en --dev-ref dev.fr --iterations 0 --no-rerank --out raw");
    sandbox
        .run("combine --model de-en --then raw --out x")
        .fails(&["raw", "without --pretokenized"]);
    sandbox.ok("combine --model de-en --then en-fr --out chain");
    sandbox.run("combine --model chain --then en-fr --out x").fails(&["chain", "already"]);
    sandbox.run("combine --model de-en --out x").exits(2);
    assert!(sandbox.files("x").is_empty() && !sandbox.path("x.partial").exists());

    sandbox.write("chain/bridge/notes", "mine");
    sandbox.run("combine --model de-en --then en-fr --out chain").fails(&["bridge/notes"]);
    assert_eq!(sandbox.text("chain/bridge/notes"), "mine");
}
