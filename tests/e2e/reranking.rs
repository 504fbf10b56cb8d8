//! `hiero rerank`, and the reranker inside a model.

use serde_json::json;

use crate::binaries::repository;
use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, assert_close, json_lines, number};

const TRAIN: &str = "rerank train --nbest lists --ref ref --out reranker";
const APPLY: &str = "rerank apply --nbest lists --reranker reranker";
/// Training with weights that were never tuned, which leaves a reranker much to gain.
const UNTUNED: &str = "train --src train.de --tgt train.en --dev-src dev.de --dev-ref dev.en --pretokenized \
    --iterations 0 --without LanguageModel,orientation --classes 0";

/// Writes lists in which the second candidate is right. Both its feature `Good` and its last word
/// reveal that.
fn toy_lists(sandbox: &Sandbox, ids: impl Iterator<Item = usize>) {
    let list = |id| {
        format!(
            "{id} ||| s{id} a b c wrong ||| Good= 0 TM= 1 1 ||| -1\n{id} ||| s{id} a b c right ||| Good= 1 TM= 1 1 ||| -1.1\n{id} |||  ||| Good= -1 TM= 1 1 ||| -3\n"
        )
    };
    sandbox.write("lists", ids.map(list).collect::<String>());
    sandbox.write("ref", (0..60).map(|id| format!("s{id} a b c right\n")).collect::<String>());
}

#[test]
fn scores_or_ngrams_find_the_better_candidate_under_every_setting() {
    let sandbox = Sandbox::empty();
    toy_lists(&sandbox, 0..60);
    for flags in [
        "--features sc",
        "--features NG --objective sentence",
        "--combine voting --step 1 --epochs 3",
        "",
    ] {
        let report = sandbox.json(&format!("{TRAIN} {flags}"));
        assert_close(number(&report["oracle_bleu"]), 100.0);
        assert_eq!(sandbox.ok(APPLY), sandbox.text("ref"), "{flags}");
    }
    let run = sandbox.run(TRAIN).succeeds();
    for part in ["features  SC, NG", "AL needs", "RU needs", "by the oracle", "NG bigram: c right"]
    {
        assert!(run.stderr.contains(part), "{run:?}");
    }
    let (lines, reordered) = (sandbox.lines("lists"), sandbox.ok(&format!("{APPLY} --list")));
    let reordered: Vec<_> = reordered.lines().map(without_score).collect();
    assert_eq!(reordered.len(), lines.len());
    for (list, before) in reordered.chunks(3).zip(lines.chunks(3)) {
        assert_eq!(list[0].0, without_score(&before[1]).0);
        assert!(list.iter().rev().map(|line| line.1).is_sorted(), "{list:?}");
    }
}

/// Splits a line of a list in Moses' format into its last field, the score, and all before it.
fn without_score(line: &str) -> (&str, f64) {
    let (rest, score) = line.rsplit_once(" ||| ").unwrap();
    (rest, score.parse().unwrap())
}

#[test]
fn the_last_field_is_the_score_that_ranked_the_list() {
    let sandbox = Sandbox::new();
    let long = sandbox.lines("raw/dev.de").join(" ");
    for line in sandbox.lines("raw/test.de").into_iter().take(6).chain([long]) {
        let list = sandbox.pipe("decode --model model --nbest 150", &line).succeeds().stdout;
        assert!(list.lines().rev().map(|line| without_score(line).1).is_sorted(), "{line}");
    }
}

#[test]
fn where_nothing_gains_the_ranking_is_kept() {
    let sandbox = Sandbox::empty();
    toy_lists(&sandbox, 0..60);
    sandbox.write("ref", sandbox.text("ref").replace("right", "wrong"));
    assert!(sandbox.run(TRAIN).succeeds().stderr.contains("ranking is kept"));
    assert_eq!(sandbox.ok(APPLY), sandbox.text("ref"));
}

#[test]
fn a_gain_that_so_few_lists_cannot_tell_from_chance_is_neither_promised_nor_used() {
    let sandbox = Sandbox::empty();
    // The second candidate is right in 7 of every 12 lists, and the first in the others.
    let train = |count: usize| {
        toy_lists(&sandbox, 0..count);
        let reference = |id| format!("s{id} a b c {}", if id % 12 < 7 { "right" } else { "wrong" });
        sandbox.write_lines("ref", &(0..count).map(reference).collect::<Vec<_>>());
        let call = format!("{TRAIN} --features SC --warm-start");
        (number(&sandbox.json(&call)["unseen_gain"]), sandbox.run(&call).succeeds().stderr)
    };
    let (gain, summary) = train(60);
    assert!(gain > 3.0 && summary.contains("ranking is kept") && !summary.contains("unseen"));
    assert!(!sandbox.ok(APPLY).contains("right"));
    let (gain, summary) = train(600);
    assert!(gain > 3.0 && summary.contains("on unseen lists"), "{summary}");
    assert!(!sandbox.ok(APPLY).contains("wrong"));
}

#[test]
fn a_gap_in_the_ids_keeps_the_lines_paired() {
    let sandbox = Sandbox::empty();
    toy_lists(&sandbox, (0..60).filter(|&id| id != 7));
    assert_eq!(sandbox.run(TRAIN).succeeds().warnings("the first 7").len(), 1);
    sandbox.set_line("ref", 8, "");
    assert_eq!(sandbox.ok(APPLY), sandbox.text("ref"));
}

#[test]
fn files_that_do_not_pair_up_are_refused() {
    let sandbox = Sandbox::empty();
    toy_lists(&sandbox, 0..61);
    sandbox.run(TRAIN).fails(&["after 61 sentences", "ref has 60 lines"]);
    toy_lists(&sandbox, 0..50);
    sandbox.run(TRAIN).fails(&["after 50 sentences", "ref has 60 lines"]);
    toy_lists(&sandbox, 0..60);
    sandbox.run(&format!("{TRAIN} --features RU")).fails(&["lists:1:", "--format json"]);
    assert!(sandbox.run(&format!("{TRAIN} --features AL")).exits(2).stderr.contains("--grammar"));
    sandbox.ok(TRAIN);
    sandbox.write("short", "a\n");
    sandbox.run(&format!("{APPLY} --src short")).fails(&["lists:4:", "short has 1 lines"]);
    sandbox.write("lists", "0 ||| a ||| Other=1 ||| 0\n");
    assert_eq!(sandbox.run(APPLY).succeeds().warnings("another system").len(), 1);
}

#[test]
fn our_lists_support_every_group_and_raw_references_get_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("ref", sandbox.bytes("dev.en"));
    sandbox.write(
        "lists",
        sandbox.ok(&format!("decode {GRAMMAR_AND_LM} --nbest 50 --format json dev.de")),
    );
    let train = format!("{TRAIN} --grammar grammar.bin --step 1 --epochs 4 --combine averaging");
    let report = sandbox.json(&train);
    assert_eq!(report["groups"], json!(["SC", "AL", "RU", "NG"]));
    for group in ["AL", "RU"] {
        sandbox.ok(&format!("{train} --features {group}"));
        let bleu = sandbox.bleu(&sandbox.ok(APPLY), "--ref ref --tokenize none");
        assert!(
            number(&report["first_bleu"]) < bleu && bleu <= number(&report["oracle_bleu"]),
            "{group}: {bleu}, {report}"
        );
    }
    sandbox.write("ref", sandbox.bytes("raw/dev.en"));
    assert_eq!(sandbox.run(&train).succeeds().warnings("tokenized").len(), 1);
}

#[test]
fn a_model_reranks_as_the_steps_do_and_not_with_no_rerank() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{UNTUNED} --out with"));
    sandbox.ok(&format!("{UNTUNED} --out without --no-rerank"));
    let decode = |flags: &str| sandbox.ok(&format!("decode --model {flags} test.de"));
    assert_eq!(decode("with --no-rerank --nbest 5"), decode("without --nbest 5"));
    let bleu = |flags| sandbox.bleu(&decode(flags), "--ref test.en --tokenize none");
    assert!(bleu("with") > bleu("without"));

    sandbox.write("lists", decode("without --nbest 50 --format json"));
    let apply = "rerank apply --nbest lists --reranker with/reranker.bin";
    assert_eq!(sandbox.ok(apply), decode("with"));
    let applied = json_lines(&sandbox.ok(&format!("{apply} --list")));
    let decoded = json_lines(&decode("with --nbest 50 --format json"));
    assert_eq!(applied.len(), decoded.len());
    for (applied, decoded) in applied.iter().zip(&decoded) {
        assert_eq!(applied["tokens"], decoded["tokens"]);
        assert_close(number(&applied["score"]), number(&decoded["score"]));
    }

    for reranked in
        [sandbox.ok(&format!("{apply} --list")), decode("with --nbest 50 --format json")]
    {
        sandbox.write("lists", reranked);
        assert_eq!(sandbox.ok(apply), decode("with"), "lists that are reranked already");
    }

    // A long line is reranked sentence by sentence.
    let line = sandbox.lines("test.de").join(" ");
    let joined = sandbox.pipe("decode --model with", line).succeeds().stdout;
    assert_eq!(joined.trim_end(), decode("with").trim_end().replace('\n', " "));
}

#[test]
fn tuning_in_place_leaves_a_reranker_that_does_no_harm() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{UNTUNED} --out with"));
    let decode = |flags: &str| sandbox.ok(&format!("decode --model with {flags} dev.de"));
    assert_eq!(decode("--weights with/weights.txt"), decode("--no-rerank"));
    let reranked = decode("");
    // One line is too few to learn a better one from.
    for name in ["de", "en"] {
        sandbox.write_lines(name, &sandbox.lines(&format!("dev.{name}"))[..1]);
    }
    let briefly = "tune --model with --src de --ref en --iterations 0";
    let outcome = sandbox.json(briefly)["reranker"].take();
    assert!(outcome.as_str().unwrap().starts_with("kept as it was"), "{outcome}");
    assert_eq!(decode(""), reranked);
    sandbox.ok("tune --model with --src dev.de --ref dev.en");
    let bleu = |flags| sandbox.bleu(&decode(flags), "--ref dev.en --tokenize none");
    assert!(bleu("") >= bleu("--no-rerank"));
}

#[test]
fn a_corpus_too_small_to_hold_lines_out_trains_without_a_reranker() {
    let sandbox = Sandbox::empty();
    sandbox.write("de", format!("ein haus\n{}", "\n".repeat(9)));
    sandbox.write("en", format!("a house\n{}", "\n".repeat(9)));
    let run = sandbox.run("train --src de --tgt en --dev-src de --dev-ref en --out out").succeeds();
    assert!(run.stderr.contains("ranking is kept") && !sandbox.path("out/reranker.bin").exists());
}

#[test]
fn a_reranker_of_format_1_opens_and_ranks() {
    let sandbox = Sandbox::empty();
    for name in ["reranker.bin", "lists.json"] {
        sandbox.write(
            name,
            std::fs::read(repository().join("tests/fixtures/reranker-1").join(name)).unwrap(),
        );
    }
    assert_eq!(
        sandbox.ok("rerank apply --nbest lists.json --reranker reranker.bin"),
        "she has not written the letter\n"
    );
    let bytes = sandbox.bytes("reranker.bin");
    sandbox.write("cut", &bytes[..bytes.len() / 2]);
    sandbox.run("rerank apply --nbest lists.json --reranker cut").fails(&["truncated"]);
}
