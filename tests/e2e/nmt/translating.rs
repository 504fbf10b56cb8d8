//! Translating and analyzing with the stored model.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::sandbox;
use crate::sandbox::{Run, assert_close, number};

const TO_ENGLISH: &str = "nmt translate --model model --to en";

#[test]
fn each_line_is_answered_in_its_place() {
    let input = "\u{feff}drei eins vier zwei\r\n\n \t\nfu\u{308}nf sechs eins\ncinq un deux";
    let run = sandbox().pipe(TO_ENGLISH, input).succeeds();
    assert_eq!(run.stdout, "three one four two\n\n\nfive six one\nfive one two\n");
}

#[test]
fn a_long_line_is_translated_in_segments_and_an_overlong_one_refused() {
    let sandbox = sandbox();
    let piece = "drei eins ".repeat(60);
    let input = format!("{}\n{piece}\nzwei vier eins\n", piece.repeat(10));
    let run = sandbox.pipe(TO_ENGLISH, input).succeeds();
    let lines: Vec<&str> = run.stdout.lines().collect();
    assert_eq!(lines[0], [lines[1]; 10].join(" "));
    assert_eq!(lines[2..], ["two four one"]);
    let run = sandbox.pipe(TO_ENGLISH, "zwei vier eins\n".to_owned() + &"eins ".repeat(20_001));
    assert_eq!(run.fails(&[":2", "20000"]).stdout, "two four one\n");
}

#[test]
fn an_answer_does_not_wait_for_more_input() {
    let sandbox = sandbox();
    let mut child =
        sandbox.command(TO_ENGLISH).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "zwei vier eins").unwrap();
    let answer = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(answer.unwrap().unwrap(), "two four one");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_pivot_is_two_translations_and_restriction_keeps_to_one_language() {
    let sandbox = sandbox();
    let english = sandbox.ok(&format!("{TO_ENGLISH} dev.de"));
    let twice = sandbox.pipe("nmt translate --model model --to fr", english).succeeds().stdout;
    assert_eq!(sandbox.ok("nmt translate --model model --to fr --pivot en dev.de"), twice);

    let french = sandbox.text("b.fr");
    let is_all_french = |flag: &str| {
        let list =
            sandbox.ok(&format!("nmt translate --model model --to fr --nbest 60 {flag} dev.de"));
        list.lines()
            .flat_map(|line| line.split(" ||| ").nth(1).unwrap().split(' '))
            .all(|word| french.contains(word))
    };
    assert!(is_all_french("--restrict") && !is_all_french(""));
}

#[test]
fn analysis_agrees_with_translate_and_score() {
    let sandbox = sandbox();
    let analyze = "nmt analyze --model model --text de:dev.de --text en:dev.en --text fr:dev.fr";
    let report = sandbox.json(analyze);
    let found = &report["directions"][1];
    assert_eq!(found["direction"], "de-fr");
    for (key, flag) in [("bleu", ""), ("pivot_bleu", "--pivot en")] {
        let french = sandbox.ok(&format!("nmt translate --model model --to fr {flag} dev.de"));
        assert_close(number(&found[key]), sandbox.bleu(&french, "--ref dev.fr --tokenize none"));
    }
    assert_eq!(report["directions"][0]["languages"]["en"], 100.0);
    assert!(sandbox.ok(analyze).contains("context distance de,en-fr"));
    // A text does not differ from itself.
    let same = sandbox.json(&analyze.replace("dev.en", "dev.de"));
    assert_close(number(&same["context_distances"]["de,en-fr"]), 0.0);
    assert!(number(&report["context_distances"]["de,en-fr"]) > 1e-3);
}

#[test]
fn what_the_model_or_the_machine_lacks_is_named() {
    let sandbox = sandbox();
    sandbox.run("nmt translate --model model --to es").fails(&["es", "de, en, fr"]);
    let mut command = sandbox.command(&format!("{TO_ENGLISH} --device cuda"));
    command.env("CUDA_VISIBLE_DEVICES", "");
    Run::of(command, b"").fails(&["--device cuda"]);
    sandbox.run("nmt train --pair a.de,a.en").exits(2);
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    type Damage = fn(Vec<u8>) -> Vec<u8>;
    fn replaced(bytes: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
        let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()
    }
    let halved: Damage = |bytes| bytes[..bytes.len() / 2].to_vec();
    let cases: [(&str, Damage, &str); 6] = [
        ("weights.safetensors", halved, "truncated"),
        ("weights.safetensors", |bytes| [&bytes[..bytes.len() - 4], &[0; 4]].concat(), "checksum"),
        ("weights.safetensors", |bytes| replaced(bytes, r#"format\":1"#, r#"format\":9"#), "newer"),
        ("vocabulary.json", halved, "truncated"),
        ("nmt.toml", |bytes| replaced(bytes, "format = 1", "format = 9"), "newer"),
        ("nmt.toml", |bytes| replaced(bytes, "width = 16", "width = 32"), "shape"),
    ];
    for (name, damage, cause) in cases {
        let (sandbox, path) = (sandbox(), format!("model/{name}"));
        sandbox.write(&path, damage(sandbox.bytes(&path)));
        sandbox.pipe(TO_ENGLISH, "eins").fails(&[cause]);
    }
}

#[test]
fn each_precision_has_its_own_scores_and_decode_takes_it_too() {
    let sandbox = sandbox();
    let lists = ["f32", "bf16", "int16", "int8"].map(|precision| {
        let flags = format!("--model model --to en --precision {precision} dev.de");
        assert!(
            sandbox.bleu(&sandbox.ok(&format!("nmt translate {flags}")), "--ref dev.en") > 80.0
        );
        let list = sandbox.ok(&format!("nmt translate --nbest 2 {flags}"));
        assert_eq!(sandbox.ok(&format!("decode --nbest 2 {flags}")), list);
        list
    });
    assert!(lists[1..].iter().all(|list| *list != lists[0]));
}
