//! KenLM's binary files. The fixture has a pruned `lm.arpa`, which `hiero lm build` made from the
//! demo's text, and two binaries that KenLM's `build_binary` made from it.

use crate::sandbox::{Sandbox, TRAIN_FEW, assert_close, json_lines, number};

/// Copies the fixture's LM to `lm.arpa`, and its binary with this data `structure` to `lm.klm`.
fn add_model(sandbox: &Sandbox, structure: &str) {
    let fixture = Sandbox::of_fixture("kenlm");
    sandbox.write("lm.arpa", fixture.bytes("lm.arpa"));
    sandbox.write("lm.klm", fixture.bytes(&format!("{structure}.bin")));
}

#[test]
fn a_binary_translates_and_scores_as_its_arpa_file_does() {
    let sandbox = Sandbox::new();
    sandbox.write("input", sandbox.text("test.de") + "Xaver liest <s> das Buch [x] .\n\n");
    for structure in ["probing", "trie"] {
        add_model(&sandbox, structure);
        let decode = |flags| {
            let call =
                format!("decode --grammar grammar.bin {flags} --beam 20 --format json input");
            json_lines(&sandbox.ok(&call))
        };
        let expected = decode("--lm lm.arpa");
        assert_eq!(decode("--lm lm.klm --threads 1"), decode("--lm lm.klm --threads 3"));
        for (found, expected) in decode("--lm lm.klm").iter().zip(&expected) {
            assert_eq!(found["text"], expected["text"], "{structure}");
            assert_close(number(&found["score"]), number(&expected["score"]));
        }
        let [found, expected] =
            ["lm.klm", "lm.arpa"].map(|lm| sandbox.json(&format!("lm score --lm {lm} input")));
        assert_eq!(found["oovs"], expected["oovs"]);
        assert_close(number(&found["log10_probability"]), number(&expected["log10_probability"]));
    }
}

#[test]
fn a_model_keeps_a_copy_of_it() {
    let sandbox = Sandbox::new();
    add_model(&sandbox, "probing");
    sandbox.ok(&format!("{TRAIN_FEW} --lm lm.klm --out out"));
    assert!(sandbox.bytes("out/lm.bin") == sandbox.bytes("lm.klm"));
    sandbox.remove("lm.klm");
    assert!(sandbox.bleu(&sandbox.ok("decode --model out few.de"), "--ref few.en") > 80.0);
    assert!(sandbox.ok("info out").contains("cannot be checked"));
}

#[test]
fn one_that_is_cut_or_piped_is_refused() {
    let sandbox = Sandbox::new();
    add_model(&sandbox, "probing");
    let bytes = sandbox.bytes("lm.klm");
    for length in [60, 100, bytes.len() / 2] {
        sandbox.write("cut", &bytes[..length]);
        sandbox.run("lm score --lm cut test.en").fails(&["cut: ", "KenLM"]);
    }
    sandbox.pipe("lm score --lm - test.en", bytes).fails(&["must be a file"]);
}

#[test]
fn exporting_it_as_arpa_text_is_refused_for_the_true_cause() {
    let sandbox = Sandbox::new();
    add_model(&sandbox, "probing");
    let call = "grammar export grammar.bin --format cdec --out rules --lm lm.klm --lm-out out.arpa";
    sandbox.run(call).fails(&["lm.klm: a KenLM binary cannot be written as text"]);
}
