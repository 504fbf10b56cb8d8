//! Lines far longer than a sentence are translated, up to a stated limit.

use crate::sandbox::{Sandbox, TRAIN_FEW};

#[test]
fn a_line_of_2000_words_is_translated_sentence_by_sentence() {
    let output =
        Sandbox::new().pipe("decode --model model", "Paul muss das Buch lesen. ".repeat(400));
    assert_eq!(output.succeeds().stdout, ["Paul must read the book."; 400].join(" ") + "\n");
}

#[test]
fn no_word_is_lost_from_10000_without_punctuation() {
    let numbers: Vec<_> = (0..10_000).map(|n| n.to_string()).collect();
    let run = Sandbox::new().pipe("decode --model model --beam 5", numbers.join(" ")).succeeds();
    let mut found: Vec<usize> = run.stdout.split_whitespace().map(|n| n.parse().unwrap()).collect();
    found.sort_unstable();
    assert!(found.into_iter().eq(0..10_000));
    assert_eq!(run.stdout.lines().count(), 1);
}

#[test]
fn the_other_commands_take_a_line_of_2000_words() {
    let sandbox = Sandbox::new();
    sandbox.write("long", sandbox.lines("train.en")[..300].join(" ") + "\n");
    let words = sandbox.text("long").split(' ').count();
    assert!(words > 2000);
    let raw = sandbox.ok("detokenize long");
    assert_eq!(sandbox.pipe("tokenize", raw).succeeds().stdout, sandbox.text("long"));
    sandbox.ok("lm build long --out long.bin");
    assert_eq!(sandbox.json("lm score --lm long.bin long")["tokens"], words + 1);
    assert!(sandbox.bleu(&sandbox.text("long"), "--ref long") > 99.99);
}

/// A sandbox in which the third line of `few-dev.de` has more words than the limit.
fn over_the_limit() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.set_line("few-dev.de", 3, &"Buch ".repeat(200_000));
    sandbox
}

const REFUSAL: &[&str] = &["few-dev.de:3:", "200000 words", "the limit is "];

#[test]
fn a_line_past_the_limit_is_an_error_that_names_both() {
    let sandbox = over_the_limit();
    let run = sandbox.run("decode --model model few-dev.de").fails(REFUSAL);
    assert_eq!(run.stdout.lines().count(), 2);
    sandbox.run("tune --model model --src few-dev.de --ref few-dev.en").fails(REFUSAL);
}

#[test]
fn training_refuses_such_a_dev_line_before_long_work() {
    over_the_limit().run(&format!("{TRAIN_FEW} --out out")).fails(REFUSAL).before_long_work();
}
