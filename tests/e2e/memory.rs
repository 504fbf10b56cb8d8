//! The translation memory: sentences of the training text, and what outranks them.

use serde_json::{Value, json};

use crate::learning::{learn, translate};
use crate::sandbox::{Sandbox, json_lines};

const SOURCE: &str = "Der Mann muss den Hund am Sonntag abholen.";
/// A translation that the decoder would not make.
const USUAL: &str = "On Sunday the dog the man must collect.";
const MISALIGNED: &str = "Die Lehrerin will das Fenster am Montag reparieren.";

fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    let sources = [SOURCE, SOURCE, SOURCE, MISALIGNED].join("\n");
    let targets = [
        "The man must collect the dog on Sunday.",
        USUAL,
        USUAL,
        "We drink coffee because Paul is ill.",
    ]
    .join("\n");
    sandbox.write("more.de", sandbox.text("raw/train.de") + &sources);
    sandbox.write("more.en", sandbox.text("raw/train.en") + &targets);
    sandbox.ok("train --src more.de --tgt more.en --dev-src raw/dev.de --dev-ref raw/dev.en \
        --iterations 0 --no-rerank --out model");
    sandbox
}

fn memory(sandbox: &Sandbox, line: &str) -> Value {
    json_lines(&sandbox.pipe("decode --model model --format json", line).succeeds().stdout)[0]["memory"].clone()
}

#[test]
fn a_sentence_of_the_corpus_gets_its_usual_translation_unless_the_pair_aligns_badly() {
    let sandbox = trained();
    assert_eq!(translate(&sandbox, SOURCE), USUAL);
    assert_eq!(memory(&sandbox, SOURCE)[0]["origin"], json!("corpus"));
    assert_ne!(
        sandbox.pipe("decode --model model --no-memory", SOURCE).succeeds().stdout.trim(),
        USUAL
    );
    assert!(translate(&sandbox, &format!("Zorro kommt. {SOURCE}")).ends_with(USUAL));
    assert!(translate(&sandbox, MISALIGNED).contains("window"));
    assert_eq!(memory(&sandbox, MISALIGNED).get(0), None);
}

#[test]
fn a_glossary_outranks_a_learned_pair_which_outranks_the_corpus() {
    let sandbox = trained();
    learn(&sandbox, "Paul wäscht den Hund. ||| Paul washes the hound.");
    assert!(translate(&sandbox, SOURCE).contains("hound"));
    learn(&sandbox, &format!("{SOURCE} ||| Sunday is when he gets the hound."));
    assert_eq!(translate(&sandbox, SOURCE), "Sunday is when he gets the hound.");
    assert_eq!(memory(&sandbox, SOURCE)[0]["origin"], json!("learned"));
    let with_term = |term: &str| {
        sandbox.write("terms.tsv", format!("Hund\t{term}\n"));
        sandbox.pipe("decode --model model --glossary terms.tsv", SOURCE).succeeds().stdout
    };
    assert_eq!(with_term("hound"), "Sunday is when he gets the hound.\n");
    assert!(with_term("canine").contains("canine"));
}

#[test]
fn a_learned_line_gives_way_to_the_case_of_a_term_and_to_a_protected_span() {
    let sandbox = Sandbox::new();
    learn(&sandbox, "Paul wäscht den Hund. ||| Paul washes the hound.");
    sandbox.write("terms.tsv", "Hund\tHOUND\n");
    for (flags, expected) in
        [("--glossary terms.tsv", "HOUND"), ("--protect Hund", "Hund"), ("--protect Paul", "hound")]
    {
        let run = sandbox
            .pipe(&format!("decode --model model {flags}"), "Paul wäscht den Hund.")
            .succeeds();
        assert!(run.stdout.contains(expected), "{run:?}");
    }
}
