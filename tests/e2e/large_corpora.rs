//! The features for large corpora: memory limits, shards, pruning and filtering.

use crate::sandbox::{Sandbox, TRAIN_FEW, number};

const EXTRACT: &str = "extract --src train.de --tgt train.en --align train.align";

#[test]
fn a_limit_on_memory_changes_no_product() {
    let sandbox = Sandbox::new();
    let before = sandbox.files(".").len();
    sandbox.ok(&format!("{EXTRACT} --memory 64M --out grammar.bin2"));
    sandbox.ok("lm build train.en --memory 1GiB --temp-dir raw --out lm.bin2");
    sandbox.ok("lm build train.en --memory 0.1g --out 2.arpa");
    sandbox.ok("align --src train.de --tgt train.en --memory 64M --out links");
    for (whole, limited) in [
        ("train.align", "links"),
        ("grammar.bin", "grammar.bin2"),
        ("lm.bin", "lm.bin2"),
        ("lm.arpa", "2.arpa"),
    ] {
        assert!(sandbox.bytes(whole) == sandbox.bytes(limited), "{whole}");
    }
    assert_eq!(sandbox.files(".").len(), before + 4);
    sandbox.ok(&format!("{TRAIN_FEW} --out whole"));
    sandbox.ok(&format!("{TRAIN_FEW} --memory 64M --out new/limited"));
    assert!(sandbox.files("whole") == sandbox.files("new/limited"));
}

/// Writes a text of random words, whose n-grams take several times 64 MB.
fn write_noise(sandbox: &Sandbox, words: u64) {
    let word = |at: u64| format!("w{}", at.pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) % words);
    let line = |line: u64| (20 * line..20 * line + 20).map(word).collect::<Vec<_>>().join(" ");
    sandbox.write_lines("noise", &(0..25_000).map(line).collect::<Vec<_>>());
}

#[test]
fn a_full_disk_is_an_error_that_leaves_nothing_behind() {
    let sandbox = Sandbox::empty();
    write_noise(&sandbox, 5003);
    sandbox.write("spill/mine", "");
    let call = "$HIERO lm build noise --memory 64M --temp-dir spill --out lm.bin";
    sandbox
        .shell(&format!("trap '' XFSZ; ulimit -f 1000; {call}"))
        .fails(&["spill: cannot keep temporary files here", "--temp-dir"]);
    assert_eq!(sandbox.files(".").len(), 2);
}

#[test]
fn training_refuses_a_limit_too_small_before_the_long_work_with_one_that_works() {
    let sandbox = Sandbox::new();
    for side in ["de", "en"] {
        sandbox.write(format!("many.{side}"), sandbox.text(&format!("train.{side}")).repeat(10));
    }
    let train = "train --src many.de --tgt many.en --dev-src few-dev.de --dev-ref few-dev.en";
    let run = sandbox.run(&format!("{train} --memory 64M --out new"));
    let said = run.fails(&["--held-out", "give at least"]).before_long_work().stderr;
    let asked = said.rsplit("give at least ").next().unwrap().split_whitespace().next().unwrap();
    sandbox.ok(&format!("{train} --memory {asked} --out new"));
}

#[test]
fn the_shards_of_a_translation_add_up_to_it() {
    let sandbox = Sandbox::new();
    let lines = [&sandbox.lines("raw/test.de")[..6], &[String::new()]].concat();
    let segments =
        lines.iter().zip(1..).map(|(line, id)| format!("<seg id=\"{id}\">{line}</seg>\n"));
    sandbox.write_lines("plain", &lines);
    let segments: String = segments.collect();
    sandbox.write("set.xml", format!("<srcset>\n<doc docid=\"1\">\n{segments}</doc>\n</srcset>\n"));
    let whole = sandbox.ok("decode --model model --nbest 2 plain");
    for (file, count) in [("plain", 3), ("set.xml", 3), ("plain", 9)] {
        let shard =
            |k| sandbox.ok(&format!("decode --model model --nbest 2 --shard {k}/{count} {file}"));
        assert_eq!((1..=count).map(shard).collect::<String>(), whole, "{file}");
    }
    sandbox.pipe("decode --model model --shard 1/2", "Paul\n").fails(&["not a pipe"]);
}

#[test]
fn a_limit_that_cannot_be_kept_is_refused() {
    let sandbox = Sandbox::empty();
    write_noise(&sandbox, 1_000_003);
    let build = |flags: &str| sandbox.run(&format!("lm build noise --out lm.bin {flags}"));
    build("--memory 64M").fails(&["too small for the text", "give at least"]);
    build("--memory 1G --temp-dir nowhere").fails(&["nowhere"]).before_long_work();
    for flags in ["--memory 4", "--memory lots", "--temp-dir .", "--prune 1", "--prune 0,2,1"] {
        build(flags).exits(2);
    }
}

#[test]
fn all_shards_give_the_grammar_of_one_run_and_nothing_else_does() {
    let sandbox = Sandbox::new();
    for number in 1..=3 {
        sandbox.ok(&format!("{EXTRACT} --shard {number}/3 --out {number}"));
    }
    sandbox.ok("grammar merge 2 3 1 --out merged");
    assert!(sandbox.bytes("merged") == sandbox.bytes("grammar.bin"));

    sandbox.ok(&format!("{EXTRACT} --shard 2/2 --out half"));
    sandbox.ok(&format!("{EXTRACT} --shard 3/3 --max-gaps 1 --out other-flags"));
    sandbox.set_line("train.align", 1, "0-0");
    sandbox.ok(&format!("{EXTRACT} --shard 3/3 --out other-links"));
    let mut damaged = sandbox.bytes("3");
    let middle = damaged.len() / 2;
    damaged[middle] ^= 1;
    sandbox.write("damaged", damaged);
    for (parts, said) in [
        ("1 3", "missing is 2/3"),
        ("1 2 3 2", "part 2/3, and so is 2"),
        ("1 half", "half: it is one of 2 parts"),
        ("1 2 other-flags", "other flags than 1"),
        ("1 2 other-links", "another corpus or alignment"),
        ("1 2 damaged", "damaged: the file is damaged"),
        ("grammar.bin", "not a hiero grammar part"),
    ] {
        sandbox.run(&format!("grammar merge {parts} --out bad")).fails(&[said]);
    }
    assert!(!sandbox.path("bad").exists());
    sandbox.run("decode --grammar 1 --lm lm.bin test.de").fails(&["but a hiero grammar part"]);
    sandbox
        .run(&format!("{EXTRACT} --shard 1/3 --out 1.gz"))
        .fails(&["compressed"])
        .before_long_work();
    for shard in ["0/3", "4/3", "3", "1/501"] {
        sandbox.run(&format!("{EXTRACT} --shard {shard} --out bad")).exits(2);
    }
}

#[test]
fn rare_rules_are_left_out_but_those_of_single_words() {
    let sandbox = Sandbox::empty();
    sandbox.write("train.de", "a b\na b\nc d\n");
    sandbox.write("train.en", "A B\nA B\nC D\n");
    sandbox.write("train.align", "0-0 1-1\n".repeat(3));
    let rules = |flags: &str| {
        sandbox.ok(&format!("{EXTRACT} {flags} --out grammar"));
        sandbox.ok("grammar export grammar")
    };
    let all = rules("");
    let is_rare = |rule: &&str| rule.contains("||| c d |||") || rule.contains("||| c [X,1] |||");
    assert_eq!(all.lines().filter(is_rare).count(), 2);
    assert!(rules("--min-count 2").lines().eq(all.lines().filter(|rule| !is_rare(rule))));
}

#[test]
fn pruning_leaves_the_ngrams_that_occur_more_often() {
    let sandbox = Sandbox::empty();
    sandbox.write("text", "a b\na b\na c\n");
    let figures = sandbox.json("lm build text --order 3 --prune 0,1 --out lm.arpa");
    assert_eq!(figures["ngrams"], serde_json::json!([6, 3, 2]));
}

#[test]
fn a_filtered_grammar_gives_the_same_lists() {
    let sandbox = Sandbox::new();
    let odd = ["", "PAUL Unbekanntes Buch Gartenhaus nicht ."].map(str::to_owned);
    for name in ["test.de", "raw/test.de"] {
        sandbox.write_lines(name, &[&sandbox.lines(name)[..6], &odd].concat());
    }
    let all = sandbox.rules("grammar.bin").len() as f64;
    let kept =
        number(&sandbox.json("grammar filter grammar.bin --src test.de --out small")["rules"]);
    assert_eq!(sandbox.rules("small").len() as f64, kept);
    assert!(kept < all / 4.0, "{kept} of {all}");
    let lists = |system: &str| sandbox.ok(&format!("decode {system} --nbest 50 --max-span 60"));
    assert_eq!(
        lists("--grammar small --lm lm.bin test.de"),
        lists("--grammar grammar.bin --lm lm.bin test.de")
    );

    let before = lists("--model model raw/test.de");
    for part in ["model.toml", "lm.bin", "grammar.bin"] {
        let filter = format!("grammar filter model --src raw/test.de --out model/{part}");
        sandbox.run(&filter).fails(&["also uses this file"]);
    }
    sandbox.ok("grammar filter model --src raw/test.de --out small");
    sandbox.write("model/grammar.bin", sandbox.bytes("small"));
    assert_eq!(lists("--model model raw/test.de"), before);
}

#[test]
fn a_given_language_model_cannot_be_pruned() {
    let train = format!("{TRAIN_FEW} --lm lm.bin --prune 0,1 --out new");
    assert!(Sandbox::new().run(&train).exits(2).before_long_work().stderr.contains("--prune"));
}
