//! `hiero score`. The expected figures are those of sacreBLEU 2.6.0 on the same model-written
//! lines.

use crate::sandbox::{Sandbox, assert_close, number};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("hyp", "The cat sat on the mat.\nIt is raining\nWe drink coffee, not tea.\n\n");
    sandbox.write("one", "the cat sat on a mat.\n\nWe drink coffee, and no tea.\nGood night.\n");
    sandbox.write("two", "A cat sat on the mat.\nIt is raining hard again today.\n\nSleep well.\n");
    sandbox
}

#[test]
fn empty_lines_and_flags_are_scored_as_sacrebleu_scores_them() {
    let sandbox = sandbox();
    for (flags, expected) in [
        ("--ref one", 31.2276),
        ("--ref one --ref two", 64.6173),
        ("--ref one --lowercase", 41.2599),
        ("--ref two --tokenize none", 49.9675),
        ("--ref one --tokenize char", 60.3993),
    ] {
        assert_close(
            number(&sandbox.json(&format!("score hyp {flags}"))["bleu"]["score"]),
            expected,
        );
    }
}

#[test]
fn the_score_comes_with_its_signature() {
    let sandbox = sandbox();
    let call = "score hyp --ref one --ref two --metric bleu";
    let figures = &sandbox.json(call)["bleu"];
    let signature = figures["signature"].as_str().unwrap();
    assert!(signature.starts_with("nrefs:2|case:mixed|eff:no|tok:13a|smooth:exp|"), "{signature}");
    let line = sandbox.ok(call);
    assert!(line.starts_with(&format!("BLEU {:.2} ", number(&figures["score"]))), "{line}");
    assert!(line.trim_end().ends_with(signature), "{line}");
}

#[test]
fn a_file_after_the_references_is_never_taken_for_the_translations() {
    let sandbox = sandbox();
    for call in ["score --ref one two", "score --ref one --ref two hyp"] {
        let run = sandbox.pipe(call, sandbox.text("hyp")).exits(2);
        assert!(run.stdout.is_empty() && run.stderr.contains("translations first"), "{run:?}");
    }
    let expected = sandbox.ok("score hyp --ref one --ref two");
    for call in ["score hyp --ref one two", "score - --ref one two", "score --ref one --ref two"] {
        assert_eq!(sandbox.pipe(call, sandbox.text("hyp")).succeeds().stdout, expected);
    }
}

#[test]
fn metrics_come_in_the_order_asked_for_with_a_line_or_a_key_each() {
    let sandbox = sandbox();
    let figures = sandbox.json("score hyp --ref one two --metric all");
    let names: Vec<_> = figures.as_object().unwrap().keys().collect();
    assert_eq!(names, ["bleu", "chrf", "chrf++", "ter", "nist", "meteor", "wer", "per"]);
    assert_close(number(&figures["chrf"]["score"]), 57.1976);
    assert_close(number(&figures["ter"]["score"]), 57.1429);
    let text = sandbox.ok("score hyp --ref one --metric ter,chrf --metric bleu,ter");
    let labels: Vec<_> = text.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(labels, ["TER", "chrF2", "BLEU"]);
}

#[test]
fn sentence_scores_answer_the_input_line_for_line() {
    let sandbox = sandbox();
    let call = "score hyp --ref one --metric bleu,ter --sentences";
    let run = sandbox.run(call).succeeds();
    assert_eq!(
        run.stdout,
        "32.1729\t16.6667\n0.0000\t100.0000\n42.3837\t33.3333\n0.0000\t100.0000\n"
    );
    assert!(run.stderr.contains("column 1: BLEU nrefs:1|case:mixed|eff:yes|"), "{run:?}");
    assert_eq!(sandbox.json(call)["ter"]["sentences"][3], 100.0);
}

#[test]
fn samples_depend_on_the_seed_but_not_on_threads() {
    let sandbox = sandbox();
    for (test, fields) in [("bootstrap", "bs:1000"), ("randomization", "bs:1000|ar:10000")] {
        let call = format!("score hyp --ref one --confidence --baseline two --test {test}");
        let figures = |flags: &str| sandbox.json(&format!("{call} {flags}"))["bleu"].take();
        let bleu = figures("--threads 1");
        assert_eq!(bleu, figures("--threads 3"));
        assert_ne!(bleu["baseline"]["p_value"], figures("--seed 2")["baseline"]["p_value"]);
        let [low, high] = ["low", "high"].map(|end| number(&bleu["interval"][end]));
        assert!((low..high).contains(&number(&bleu["score"])), "{bleu}");
        assert_eq!(bleu["baseline"]["score"], sandbox.json("score two --ref one")["bleu"]["score"]);
        let line = sandbox.ok(&call);
        assert!(line.contains(&format!("nrefs:1|{fields}|seed:1|case:")), "{line}");
    }
}

#[test]
fn bad_input_is_named() {
    let sandbox = sandbox();
    sandbox.write("short", "One line.\n");
    sandbox.write("none", "");
    sandbox.write("long", format!("a\nb\n{}\nc\n", "word ".repeat(10_001)));
    sandbox.run("score hyp --ref one short").fails(&["hyp", "4", "short", "1"]);
    sandbox.run("score hyp --ref one --baseline short").fails(&["short", "1", "hyp", "4"]);
    sandbox.run("score none --ref none").fails(&["none", "empty"]);
    sandbox.run("score hyp --ref long --metric ter").fails(&["long:3", "10000"]);
    sandbox.run("score hyp --ref one --metric meteor --wordnet absent").fails(&["absent"]);
}

#[test]
fn unlike_preparation_and_idle_flags_get_a_warning() {
    let sandbox = Sandbox::empty();
    sandbox.write("raw", "The bus left.\n".repeat(5));
    sandbox.write("tokens", "The bus left .\n".repeat(5));
    let run = sandbox.run("score tokens --ref raw --metric bleu,ter --language de").succeeds();
    assert!(run.warnings("look tokenized")[0].ends_with("(TER)"), "{run:?}");
    assert_eq!(run.warnings("--language has no effect").len(), 1);
}

#[test]
fn each_metric_is_warned_of_what_harms_it() {
    let sandbox = Sandbox::empty();
    sandbox.write("raw", "The bus left.\n".repeat(5));
    sandbox.write("tokens", "the bus left .\n".repeat(5));
    let run = sandbox.run("score tokens --ref raw --metric bleu,ter,chrf").succeeds();
    assert!(run.warnings("look lowercased")[0].ends_with("(BLEU, chrF2)"), "{run:?}");
    assert!(run.warnings("look tokenized")[0].ends_with("(TER)"), "{run:?}");
}

#[test]
fn untidy_files_score_as_clean_ones() {
    let sandbox = sandbox();
    sandbox.write("clean", "The café sat on a mat.\nIt is raining\nWe drink tea.\nGood night.\n");
    let untidy = "\u{feff}The cafe\u{301}  sat\ton a mat.\r\nIt is\rraining\r\nWe\u{2028}drink tea.\r\nGood night.";
    sandbox.write("untidy", untidy);
    let scores = |file: &str| sandbox.ok(&format!("score {file} --ref one clean --metric all"));
    assert_eq!(scores("untidy").replace("unicode:nfc|", ""), scores("clean"));
}

#[test]
fn tuning_takes_blank_dev_lines() {
    let sandbox = Sandbox::new();
    sandbox.set_line("few-dev.de", 2, "");
    sandbox.set_line("few-dev.en", 4, "");
    let tuned = sandbox.json("tune --model model --src few-dev.de --ref few-dev.en --iterations 2");
    let bleu = sandbox
        .bleu(&sandbox.ok("decode --model model --no-rerank few-dev.de"), "--ref few-dev.en");
    assert_close(number(&tuned["dev_bleu"]), bleu);
}

#[test]
fn text_without_spaces_gets_a_tokenizer_that_splits_it() {
    let sandbox = Sandbox::empty();
    for (output, reference, tokenizer) in [
        ("我们明天去北京看朋友。", "我们今天去北京看朋友。", "zh"),
        ("请在 Linux 上安装这个程序。", "请在 Linux 上运行这个程序。", "zh"),
        ("私は毎朝お茶を飲みます。", "私は毎晩お茶を飲みます。", "char"),
        ("ฉันชอบกินข้าวผัด ทุกวัน", "ฉันชอบกินข้าวต้ม ทุกวัน", "char"),
        ("私 は 毎朝 お茶 を 飲み ます 。", "私 は 毎晩 お茶 を 飲み ます 。", "13a"),
        ("We flew to 北京 in the spring.", "We flew to 北京 in the autumn.", "13a"),
    ] {
        sandbox.write("output", output);
        sandbox.write("reference", reference);
        for call in
            ["score output --ref reference --json", "compare one=output --ref reference --json"]
        {
            let run = sandbox.run(call).succeeds();
            assert!(run.stdout.contains(&format!("|tok:{tokenizer}|")), "{}", run.stdout);
            assert_eq!(run.stdout, sandbox.ok(&format!("{call} --tokenize {tokenizer}")));
            assert_eq!(run.stderr.contains("--tokenize is"), tokenizer != "13a", "{}", run.stderr);
        }
    }
    // Of 11 characters the third differs: 10 of 11, 8 of 10, 6 of 9 and 5 of 8 n-grams match.
    sandbox.write("output", "我们明天去北京看朋友。");
    sandbox.write("reference", "我们今天去北京看朋友。");
    let product: f64 = 10.0 / 11.0 * 8.0 / 10.0 * 6.0 / 9.0 * 5.0 / 8.0;
    let score = sandbox.json("score output --ref reference")["bleu"]["score"].as_f64().unwrap();
    assert!((score - 100.0 * product.powf(0.25)).abs() < 1e-9, "{score}");
    assert!(sandbox.ok("score output --ref reference --tokenize 13a").starts_with("BLEU 0.00"));
}

#[test]
fn the_signature_shows_that_normalizing_changed_the_text() {
    let sandbox = Sandbox::empty();
    // No character composes the last two, so normalizing leaves them.
    sandbox.write("composed", "der müde Bär schläft q\u{301}\n");
    sandbox.write("decomposed", "der mu\u{308}de Ba\u{308}r schla\u{308}ft q\u{301}\n");
    for (call, is_changed) in [
        ("score composed --ref composed", false),
        ("score decomposed --ref composed --metric chrf", true),
        ("score composed --ref decomposed --sentences", true),
        ("score composed --ref composed --baseline decomposed", true),
        ("compare one=decomposed --ref composed", true),
    ] {
        let figures = sandbox.ok(&format!("{call} --json"));
        assert_eq!(figures.contains("|unicode:nfc|"), is_changed, "{figures}");
    }
}
