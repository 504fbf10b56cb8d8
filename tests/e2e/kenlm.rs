//! KenLM's binary files, which KenLM's own `build_binary` makes here.

use std::sync::Mutex;

use crate::sandbox::{Sandbox, TRAIN_FEW, assert_close, json_lines, number};

/// Makes `lm.klm` of `lm.arpa`, with this data `structure`.
fn build_binary(sandbox: &Sandbox, structure: &str) {
    // It keeps its place among the arguments in a global.
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock();
    let files = ["lm.arpa", "lm.klm"].map(|name| sandbox.path(name).into());
    let arguments = ["build_binary".into(), structure.into()].into_iter().chain(files);
    assert_eq!(::kenlm::commands::build_binary(arguments).unwrap(), 0);
}

#[test]
fn a_binary_translates_and_scores_as_its_arpa_file_does() {
    let sandbox = Sandbox::new();
    sandbox.write("input", sandbox.text("test.de") + "Xaver liest <s> das Buch [x] .\n\n");
    for (flags, structure) in [
        ("", "probing"),
        ("--order 2", "trie"),
        ("--prune 0,1,2", "probing"),
        ("--prune 0,3", "trie"),
    ] {
        sandbox.ok(&format!("lm build train.en {flags} --out lm.arpa"));
        build_binary(&sandbox, structure);
        let decode = |flags| {
            let call =
                format!("decode --grammar grammar.bin {flags} --beam 20 --format json input");
            json_lines(&sandbox.ok(&call))
        };
        let expected = decode("--lm lm.arpa");
        assert_eq!(decode("--lm lm.klm --threads 1"), decode("--lm lm.klm --threads 3"));
        for (found, expected) in decode("--lm lm.klm").iter().zip(&expected) {
            assert_eq!(found["text"], expected["text"], "{flags} {structure}");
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
    build_binary(&sandbox, "probing");
    sandbox.ok(&format!("{TRAIN_FEW} --lm lm.klm --out out"));
    assert!(sandbox.bytes("out/lm.bin") == sandbox.bytes("lm.klm"));
    sandbox.remove("lm.klm");
    assert!(sandbox.bleu(&sandbox.ok("decode --model out few.de"), "--ref few.en") > 80.0);
    sandbox.ok("info out");
}

#[test]
fn one_that_is_cut_or_piped_is_refused() {
    let sandbox = Sandbox::new();
    build_binary(&sandbox, "probing");
    let bytes = sandbox.bytes("lm.klm");
    for length in [60, 100, bytes.len() / 2] {
        sandbox.write("cut", &bytes[..length]);
        sandbox.run("lm score --lm cut test.en").fails(&["cut: ", "KenLM"]);
    }
    sandbox.pipe("lm score --lm - test.en", bytes).fails(&["must be a file"]);
}
