//! Plain translation: one line out for each line in, and words that have no translation.

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, json_lines};

#[test]
fn raw_text_goes_in_and_readable_text_comes_out() {
    let sandbox = Sandbox::new();
    let run = sandbox.pipe("decode --model model", "Paul muss das Buch lesen.\n").succeeds();
    assert_eq!((&*run.stdout, &*run.stderr), ("Paul must read the book.\n", ""));
    assert!(
        sandbox.bleu(&sandbox.ok("decode --model model raw/test.de"), "--ref raw/test.en") > 65.0
    );
}

#[test]
fn fast_stands_for_narrow_limits_that_other_flags_override() {
    let sandbox = Sandbox::new();
    let lists = |flags| sandbox.ok(&format!("decode {GRAMMAR_AND_LM} --nbest 50 {flags} test.de"));
    assert_eq!(lists("--fast"), lists("--beam 10 --max-translations 4"));
    assert_eq!(lists("--fast --beam 400"), lists("--max-translations 4"));
    assert_ne!(lists("--fast"), lists(""));
}

#[test]
fn line_n_out_answers_line_n_in() {
    let sandbox = Sandbox::new();
    let sentences = sandbox.lines("raw/train.de");
    // Slow, quick and blank lines alternate, so that threads finish out of order.
    let line = |n: usize| match n % 4 {
        0 => String::new(),
        1 => format!("{} {n}", sentences[n]),
        2 => " \t".to_owned(),
        _ => n.to_string(),
    };
    sandbox.write_lines("mixed", &(0..=300).map(line).collect::<Vec<_>>());
    for threads in [1, 3, 8] {
        let output = sandbox.ok(&format!("decode --model model --threads {threads} mixed"));
        assert_eq!(output.lines().count(), 301);
        for (n, line) in output.lines().enumerate() {
            let digits: String = line.chars().filter(char::is_ascii_digit).collect();
            assert!(
                if n % 2 == 0 { line.is_empty() } else { digits == n.to_string() },
                "{n}: {line}"
            );
        }
    }
}

#[test]
fn a_blank_line_keeps_its_place_in_every_format() {
    let sandbox = Sandbox::new();
    let output = |call: &str| sandbox.pipe(call, "\nPaul\n\n").succeeds().stdout;
    for filter in ["tokenize", "detokenize", "decode --model model"] {
        assert_eq!(output(filter), "\nPaul\n\n");
    }
    let list = output("decode --model model --nbest 1");
    let heads: Vec<Vec<_>> =
        list.lines().map(|line| line.split(" ||| ").take(2).collect()).collect();
    assert_eq!(heads, [["0", ""], ["1", "Paul"], ["2", ""]]);
    let objects = json_lines(&output("decode --model model --format json"));
    assert_eq!(objects.iter().map(|found| &found["text"]).collect::<Vec<_>>(), ["", "Paul", ""]);
    let scores = json_lines(&output("lm score --lm lm.bin --sentences --json"));
    assert_eq!(scores.iter().map(|found| &found["tokens"]).collect::<Vec<_>>(), [1, 2, 1]);
}

#[test]
fn unknown_words_are_copied_dropped_or_marked() {
    let sandbox = Sandbox::new();
    for (flag, expected) in [
        ("", "Zoë must read the book.\nZoë\n"),
        ("--unknown copy", "Zoë must read the book.\nZoë\n"),
        ("--unknown mark", "⟦Zoë⟧ must read the book.\n⟦Zoë⟧\n"),
    ] {
        let call = format!("decode --model model {flag}");
        assert_eq!(
            sandbox.pipe(&call, "Zoë muss das Buch lesen.\nZoë\n").succeeds().stdout,
            expected
        );
    }
    let input = "Paul muss das Buch lesen. Zoë\nZoë\n";
    let dropped = sandbox.pipe("decode --model model --unknown drop", input).succeeds();
    assert_eq!(dropped.stdout, "Paul must read the book.\n\n");
}

#[test]
fn a_binary_and_an_arpa_lm_translate_alike() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.ok("decode --grammar grammar.bin --lm lm.arpa --nbest 5 test.de"),
        sandbox.ok(&format!("decode {GRAMMAR_AND_LM} --nbest 5 test.de"))
    );
}

#[test]
fn the_narrowest_search_still_answers_every_line() {
    let flags = "--beam 1 --max-span 1 --max-jump 0 --max-translations 1 --no-rerank";
    let output = Sandbox::new().ok(&format!("decode --model model {flags} raw/test.de"));
    assert_eq!(output.lines().filter(|line| !line.is_empty()).count(), 20);
}

#[test]
fn the_lines_before_a_bad_one_are_answered() {
    let run = Sandbox::new().pipe("decode --model model --threads 3", b"Paul\nAnna\n\xff\nPaul\n");
    assert_eq!(run.fails(&["standard input:3:"]).stdout, "Paul\nAnna\n");
}
