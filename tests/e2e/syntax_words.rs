//! Words that look like the syntax of grammar, N-best or ARPA text are ordinary words.

use crate::sandbox::{Sandbox, json_lines};

/// Each word, and how those formats write it.
const WORDS: [(&str, &str); 12] = [
    ("[x]", r"\[x]"),
    ("[X,1]", r"\[X,1]"),
    ("|||", r"\|||"),
    ("<s>", r"\<s>"),
    ("</s>", r"\</s>"),
    ("<unk>", r"\<unk>"),
    (r"\<s>", r"\\<s>"),
    (r"\end\", r"\end\"),
    ("a|b", "a|b"),
    ("a=b", "a=b"),
    ("&", "&"),
    ("&amp;", "&amp;"),
];

/// A sandbox with a corpus in which `inN` translates to the Nth of [`WORDS`], and that word to
/// `outN`.
fn corpus() -> Sandbox {
    let sandbox = Sandbox::empty();
    let numbered = |stem: &str| (0..WORDS.len()).map(|n| format!("{stem}{n}")).collect();
    let words: Vec<_> = WORDS.iter().map(|word| word.0.to_owned()).collect();
    sandbox.write_lines("src", &[numbered("in"), words.clone()].concat());
    sandbox.write_lines("tgt", &[words, numbered("out")].concat());
    sandbox
}

fn trained() -> Sandbox {
    let sandbox = corpus();
    sandbox.ok("train --src src --tgt tgt --dev-src src --dev-ref tgt --pretokenized --out model");
    sandbox
}

#[test]
fn they_survive_training_on_either_side() {
    let sandbox = trained();
    assert_eq!(sandbox.ok("decode --model model src"), sandbox.text("tgt"));
    let candidates = json_lines(&sandbox.ok("decode --model model --format json src"));
    let tokens: Vec<_> = candidates.iter().map(|found| found["tokens"].as_str().unwrap()).collect();
    assert_eq!(tokens, sandbox.lines("tgt"));
}

#[test]
fn they_are_escaped_in_nbest_lists() {
    let list = trained().ok("decode --model model --nbest 1 src");
    assert_eq!(list.lines().count(), 2 * WORDS.len());
    for (line, (_, written)) in list.lines().zip(WORDS) {
        let fields: Vec<_> = line.split(" ||| ").collect();
        assert_eq!((fields.len(), fields[1]), (4, written));
    }
}

#[test]
fn they_are_escaped_in_exported_rules() {
    let sandbox = corpus();
    sandbox.ok("align --src src --tgt tgt --out links");
    sandbox.ok("extract --src src --tgt tgt --align links --out grammar");
    let export = sandbox.ok("grammar export grammar --format cdec");
    let rules: Vec<Vec<_>> = export.lines().map(|line| line.split(" ||| ").collect()).collect();
    assert_eq!(rules.len(), 2 * WORDS.len());
    for (n, (_, written)) in WORDS.into_iter().enumerate() {
        for sides in [[&format!("in{n}"), written], [written, &format!("out{n}")]] {
            let is_it =
                |rule: &Vec<_>| matches!(rule[..], ["[X]", f, e, _, "0-0"] if [f, e] == sides);
            assert!(rules.iter().any(is_it), "no rule {sides:?} in\n{export}");
        }
    }
}

#[test]
fn they_survive_export_and_import() {
    let sandbox = trained();
    for format in crate::exchange::FORMATS {
        sandbox.ok(&format!("grammar export model --format {format} --out rules"));
        sandbox.ok(&format!("grammar import rules --format {format} --out grammar"));
        let output = sandbox.ok("decode --grammar grammar --lm model/lm.bin src");
        assert_eq!(output, sandbox.text("tgt"), "{format}");
    }
}

#[test]
fn they_survive_arpa_files() {
    let sandbox = corpus();
    sandbox.ok("lm build tgt --out lm.arpa");
    sandbox.ok("lm build tgt --out lm.bin");
    let arpa = sandbox.text("lm.arpa");
    for (_, written) in WORDS {
        assert!(arpa.contains(&format!("\t<s> {written} </s>")), "no {written} in\n{arpa}");
    }
    let score = |lm| sandbox.ok(&format!("lm score --lm {lm} --sentences --json tgt"));
    assert_eq!(score("lm.arpa"), score("lm.bin"));
    // Each word occurs once, alone on its line, so none may score differently from the others.
    let lines = json_lines(&score("lm.arpa"));
    assert!(lines.iter().all(|line| line == &lines[0] && line["oovs"] == 0), "{lines:?}");
}

#[test]
fn unknown_ones_are_copied() {
    let sandbox = Sandbox::new();
    let words = WORDS.map(|word| word.0);
    sandbox.write_lines("words", &words);
    assert_eq!(sandbox.ok("decode --grammar grammar.bin --lm lm.bin words"), sandbox.text("words"));
    assert_eq!(sandbox.json("lm score --lm lm.arpa words")["oovs"], words.len());
}

#[test]
fn they_survive_the_tokenizer_and_a_model_of_raw_text() {
    let sandbox = corpus();
    // Only the tokenizer reads Moses' entities.
    let expected = sandbox.text("tgt").replace("&amp;", "&");
    assert_eq!(sandbox.pipe("detokenize", sandbox.ok("tokenize tgt")).succeeds().stdout, expected);
    sandbox.ok("train --src tgt --tgt tgt --dev-src tgt --dev-ref tgt --skip-checks --out model");
    assert_eq!(sandbox.ok("decode --model model tgt"), sandbox.text("tgt"));
}
