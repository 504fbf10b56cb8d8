//! Training text that is lopsided, misaligned, tiny or empty.

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, TRAIN_FEW, number};

const ALIGN: &str = "align --src few.de --tgt few.en --out out";
const EXTRACT: &str = "extract --src few.de --tgt few.en --align few.align --out out";

/// Every call that reads `few.align`.
fn calls_that_read_links() -> [String; 3] {
    [
        EXTRACT.to_owned(),
        format!("{ALIGN} --gold few.align"),
        format!("{TRAIN_FEW} --align few.align --out out"),
    ]
}

#[test]
fn empty_and_huge_pairs_are_skipped_and_counted_in_one_warning() {
    let sandbox = Sandbox::new();
    sandbox.set_line("few.de", 5, "");
    sandbox.set_line("few.en", 7, " \t");
    sandbox.set_line("few.de", 40, &"Buch ".repeat(850));
    for call in [ALIGN, EXTRACT, &format!("{TRAIN_FEW} --out out")] {
        sandbox.remove("out");
        let run = sandbox.run(&format!("{call} --quiet")).succeeds();
        let [warning] = run.warnings("skipped")[..] else { panic!("{run:?}") };
        for part in ["skipped 3 ", "line 5", "2 with an empty side", "1 with more than"] {
            assert!(warning.contains(part), "{warning}");
        }
    }
    assert_eq!(sandbox.json(&format!("{TRAIN_FEW} --out out"))["pairs"], 37);

    let links = sandbox.ok("align --src few.de --tgt few.en --out -");
    let blank = (1..).zip(links.lines()).filter(|(_, line)| line.is_empty()).map(|(at, _)| at);
    assert_eq!(blank.collect::<Vec<_>>(), [5, 7, 40]);
    assert_eq!(links.lines().count(), 40);
}

#[test]
fn unequal_line_counts_name_both_files_and_counts() {
    let sandbox = Sandbox::new();
    let train = |src, tgt, dev, rest| {
        format!("train --src {src} --tgt {tgt} --dev-src {dev} --pretokenized --out out {rest}")
    };
    let cases = [
        ("align --src few.de --tgt train.en --out out".to_owned(), "train.en"),
        (format!("{ALIGN} --gold train.align"), "train.align"),
        (EXTRACT.replace("few.en", "train.en"), "train.en"),
        (format!("{EXTRACT} --align train.align"), "train.align"),
        ("score few.de --ref train.en".to_owned(), "train.en"),
        ("score few.de --ref few.en --ref train.en".to_owned(), "train.en"),
        (
            format!("tune {GRAMMAR_AND_LM} --src few.de --ref few.en --ref train.en --out out"),
            "train.en",
        ),
        (train("few.de", "train.en", "dev.de", "--dev-ref dev.en"), "train.en"),
        (train("train.de", "few.de", "dev.de", "--dev-ref dev.en"), "train.de"),
        (train("dev.de", "dev.en", "few.de", "--dev-ref few.en --dev-ref train.en"), "train.en"),
        (
            train("few.de", "few.en", "dev.de", "--dev-ref dev.en --align train.align"),
            "train.align",
        ),
    ];
    for (call, other) in cases {
        let counts = ["few.de has 40 lines", &format!("{other} has 500 lines")];
        sandbox.run(&call).fails(&counts).before_long_work();
        assert!(!sandbox.path("out").exists(), "{call}");
    }
    let short = "extract --src train.de --tgt train.en --align few.align --out out";
    sandbox.run(short).fails(&["few.align has 40 lines", "train.de has 500 lines"]);
}

#[test]
fn a_bad_link_is_an_error_with_its_line() {
    let sandbox = Sandbox::new();
    for link in ["0-99", "99-0", "0:1", "1-", "-1-2", "0-99999999999999999999999"] {
        sandbox.set_line("few.align", 6, &format!("0-0 {link}"));
        for call in calls_that_read_links() {
            let run = sandbox.run(&call).fails(&["few.align:6:", link]).before_long_work();
            assert!(!run.stderr.contains("swapped"), "{run:?}");
        }
    }
}

#[test]
fn swapped_links_get_a_hint() {
    let sandbox = Sandbox::new();
    sandbox.ok("align --src few.en --tgt few.de --out few.align");
    for call in calls_that_read_links() {
        sandbox.run(&call).fails(&["few.align:", "past the end", "swapped"]);
    }
}

#[test]
fn gold_links_may_cover_only_the_first_lines() {
    let sandbox = Sandbox::new();
    let figures = sandbox.json("align --src train.de --tgt train.en --gold few.align --out out");
    assert_eq!((number(&figures["aer"]), number(&figures["gold_lines"])), (0.0, 40.0));
}

#[test]
fn a_tiny_or_repetitive_corpus_gets_fallback_discounts_and_a_warning() {
    for (lines, copies) in [(1, 1), (4, 1), (10, 6)] {
        let sandbox = Sandbox::new();
        for name in ["few.de", "few.en"] {
            sandbox.write(name, (sandbox.lines(name)[..lines].join("\n") + "\n").repeat(copies));
        }
        for call in ["lm build few.en --out out.bin", &format!("{TRAIN_FEW} --out out")] {
            let run = sandbox.run(call).succeeds();
            assert!(!run.warnings("fallback discounts").is_empty(), "{run:?}");
        }
        let perplexity =
            |text| number(&sandbox.json(&format!("lm score --lm out.bin {text}"))["perplexity"]);
        assert!(1.0 < perplexity("few.en") && perplexity("few.en") < perplexity("test.en"));
        assert_eq!(sandbox.ok("decode --model out test.de").lines().count(), 20);
    }
}

#[test]
fn an_empty_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("none", "");
    for call in [
        "align --src none --tgt none --out out",
        "lm build none --out out",
        "lm score --lm lm.bin none",
        "extract --src none --tgt none --align none --out out",
        "tune --model model --src none --ref none --out out",
        "score none --ref none",
        "train --src none --tgt none --dev-src dev.de --dev-ref dev.en --out out",
        "train --src few.de --tgt few.en --dev-src none --dev-ref none --out out",
    ] {
        sandbox.run(call).fails(&["none"]);
        assert!(!sandbox.path("out").exists(), "{call}");
    }
    for filter in ["tokenize", "detokenize", "decode --model model"] {
        assert_eq!(sandbox.ok(&format!("{filter} none")), "");
    }
}
