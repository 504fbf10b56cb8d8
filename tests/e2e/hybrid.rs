//! Models that join a statistical system and a Transformer.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::pipes::with_timeout;
use crate::pivot::legs;
use crate::sandbox::{Sandbox, json_lines, number};

/// Trains a hybrid whose statistical system has too little text to know all the words.
const TRAIN: &str = "train --src few.de --tgt few.en --dev-src dev.de --dev-ref dev.en \
    --iterations 1 --threads 1 --nmt model --from de --to en --out hybrid";

/// A sandbox with a stored Transformer, and training text that lacks the word for three.
fn untrained() -> Sandbox {
    let sandbox = Sandbox::of_fixture("nmt-1");
    for (language, word) in [("de", "drei"), ("en", "three")] {
        let mut lines = sandbox.lines(&format!("a.{language}"));
        lines.retain(|line| !line.contains(word));
        sandbox.write_lines(&format!("few.{language}"), &lines);
    }
    sandbox
}

fn trained() -> Sandbox {
    let sandbox = untrained();
    sandbox.ok(&format!("{TRAIN} --pretokenized"));
    sandbox
}

#[test]
fn a_hybrid_uses_the_transformers_translations_wherever_it_is_moved() {
    let sandbox = trained();
    sandbox.remove("model");
    fs::rename(sandbox.path("hybrid"), sandbox.path("moved")).unwrap();
    let bleu = |flags| {
        sandbox.bleu(&sandbox.ok(&format!("decode --model moved {flags} dev.de")), "--ref dev.en")
    };
    assert!(bleu("") > bleu("--no-rerank") + 20.0);
    let run =
        sandbox.pipe("decode --model moved --format json", "\neins drei\nzwei eins\n").succeeds();
    let lines = json_lines(&run.stdout);
    assert_eq!(
        lines.iter().map(|line| &line["text"]).collect::<Vec<_>>(),
        ["", "one three", "two one"]
    );
    assert_eq!(lines[1]["features"]["FromDecoder"], 0.0);
    assert!(lines[1]["features"]["NmtTargetGivenSource"].as_f64().unwrap() < 0.0);
    assert_ne!(lines[2]["derivation"][0], serde_json::Value::Null);

    let lists = |flags| sandbox.ok(&format!("decode --model moved --nbest 2 {flags} dev.de"));
    assert_eq!(lists("--shard 1/2") + &lists("--shard 2/2"), lists(""));

    sandbox.write("long", format!("eins\n{}\n", "zwei ".repeat(20_001)));
    assert_eq!(
        sandbox.run("decode --model moved long").fails(&["long:2"]).stdout.lines().count(),
        1
    );
    let before = sandbox.bytes("moved/hybrid.bin");
    sandbox.ok("tune --model moved --src dev.de --ref dev.en --iterations 1 --beam 9");
    assert_eq!(sandbox.bytes("moved/hybrid.bin"), before);
    assert!(bleu("") > 80.0);
}

#[test]
fn a_hybrid_that_gains_nothing_is_the_statistical_system_until_tuning_finds_a_use_for_it() {
    let sandbox = untrained();
    // The statistical side knows all the words of this dev set, and translates it perfectly.
    let [source, reference] = ["dev.de", "dev.en"].map(|name| sandbox.lines(name));
    let known = source.iter().zip(&reference).filter(|(source, _)| !source.contains("drei"));
    let (source, reference): (Vec<_>, Vec<_>) = known.unzip();
    sandbox.write_lines("known.de", &source);
    sandbox.write_lines("known.en", &reference);
    let run =
        sandbox.run(&format!("{} --pretokenized", TRAIN.replace("dev.", "known."))).succeeds();
    assert!(run.stderr.lines().last().unwrap().contains("ranking is kept"), "{run:?}");
    let before = sandbox.ok("decode --model hybrid dev.de");
    assert!(before.contains("drei"));

    for name in ["dev.de", "dev.en"] {
        sandbox.write(format!("many-{name}"), sandbox.text(name).repeat(20));
    }
    let tune = "tune --model hybrid --src many-dev.de --ref many-dev.en --iterations 0 --beam 9";
    assert!(sandbox.json(tune)["changes"].to_string().contains("new weights of the hybrid"));
    let bleu = |output: &str| sandbox.bleu(output, "--ref dev.en");
    assert!(bleu(&sandbox.ok("decode --model hybrid dev.de")) > bleu(&before) + 10.0);
}

#[test]
fn a_hybrid_that_is_worse_than_its_transformer_says_so() {
    let sandbox = untrained();
    // One list cannot show that the Transformer's translation is the better one.
    sandbox.write("one.de", "eins drei zwei drei eins zwei\n");
    sandbox.write("one.en", sandbox.ok("nmt translate --device cpu --model model --to en one.de"));
    let warnings = |dev: &str| {
        let call = format!("{}-{dev} --pretokenized", TRAIN.replace("dev.", &format!("{dev}.")));
        sandbox.run(&call).succeeds().warnings("the Transformer alone").len()
    };
    assert_eq!(["one", "dev"].map(warnings), [1, 0]);
}

#[test]
fn the_steps_by_hand_give_the_lists_and_translations_of_a_hybrid_of_version_1() {
    let sandbox = trained();
    for (name, call) in [
        ("neural", "nmt translate --device cpu --model model --to en --nbest 8 dev.de"),
        ("merged", "rerank merge --model hybrid --src dev.de --nbest neural"),
        (
            "scored",
            "nmt rescore --device cpu --model model --from de --to en --nbest merged --detailed",
        ),
    ] {
        sandbox.write(name, sandbox.ok(&format!("{call} --threads 1")));
    }
    sandbox
        .ok("rerank train --nbest scored --ref dev.en --features SC --warm-start --out mine.bin");
    let chosen = sandbox.ok("rerank apply --nbest scored --reranker mine.bin");
    assert!(sandbox.bleu(&chosen, "--ref dev.en") > 80.0);

    // Version 0.1 stored the reranker of these steps, and such a hybrid still gets their lists.
    sandbox.write("hybrid/hybrid.bin", sandbox.bytes("mine.bin"));
    sandbox.shell("sed -i '/^checksum =/d; /hybrid.bin/d' hybrid/model.toml").succeeds();
    assert_eq!(sandbox.ok("decode --model hybrid dev.de"), chosen);
    let scored_texts = |call: &str| -> Vec<_> {
        let lines = json_lines(&sandbox.ok(call));
        lines.iter().map(|line| (line["text"].clone(), number(&line["score"]))).collect()
    };
    let by_hand = scored_texts("rerank apply --nbest scored --reranker mine.bin --list");
    let stored = scored_texts("decode --model hybrid --nbest 44 --format json dev.de");
    assert_eq!(stored.len(), by_hand.len());
    for (stored, by_hand) in stored.iter().zip(&by_hand) {
        assert_eq!(stored.0, by_hand.0);
        crate::sandbox::assert_close(stored.1, by_hand.1);
    }
}

#[test]
fn a_one_way_transformer_makes_a_hybrid_too() {
    let sandbox = untrained();
    sandbox.ok(
        "nmt train --pair de:a.de,en:a.en --dev de:dev.de,en:dev.en --one-way --pretokenized \
        --device cpu --threads 1 --width 16 --heads 2 --feed-forward 24 --encoder-layers 1 \
        --decoder-layers 1 --batch-tokens 300 --dropout 0 --max-steps 400 --out one-way",
    );
    sandbox.ok(&format!("{} --pretokenized", TRAIN.replace("--nmt model", "--nmt one-way")));
    let bleu = |flags| {
        sandbox.bleu(&sandbox.ok(&format!("decode --model hybrid {flags} dev.de")), "--ref dev.en")
    };
    assert!(bleu("") > bleu("--no-rerank") + 20.0);
}

#[test]
fn a_line_too_long_for_a_guide_is_searched_alone_and_takes_no_other_lines_guide() {
    let sandbox = trained();
    let decode = |text: &str| {
        json_lines(&sandbox.pipe("decode --model hybrid --format json", text).succeeds().stdout)
    };
    let short = "zwei drei eins\n";
    let found = decode(&format!("{}\n{short}", "eins drei ".repeat(150)));
    let features = &found[0]["features"];
    assert!(number(&features["OtherAgreement"]) > 0.0, "{features}");
    assert_eq!(features["GuidedAgreement"], features["OtherAgreement"]);
    assert_eq!(found[1]["text"], "two three one");
    assert_eq!(found[1]["features"], decode(short)[0]["features"]);
}

#[test]
fn the_two_best_translations_are_spliced() {
    let sandbox = trained();
    sandbox.write("source", "eins zwei vier\n");
    sandbox.write("other", "0 ||| uno two cuatro ||| F= 0 ||| 0\n");
    let merged = json_lines(&sandbox.ok("rerank merge --model hybrid --src source --nbest other"));
    let spliced = merged.iter().filter(|line| line["features"]["Spliced"] == 1.0);
    let texts = spliced.map(|line| &line["text"]).collect::<Vec<_>>();
    assert_eq!(texts, ["uno two four", "one two cuatro"]);
}

#[test]
fn an_unknown_word_is_marked_in_splices_too() {
    let sandbox = trained();
    let call = "decode --model hybrid --unknown mark --format json";
    let decode = |count| {
        let run =
            sandbox.pipe(&format!("{call} --nbest {count}"), "drei zwei xyzzy vier fünf drei\n");
        json_lines(&run.succeeds().stdout)
    };
    let all = decode(44);
    let has = |line: &serde_json::Value, word| line["text"].as_str().unwrap().contains(word);
    assert!(all.iter().any(|line| line["features"]["Spliced"] == 1.0 && has(line, "xyzzy")));
    assert!(all.iter().all(|line| has(line, "xyzzy") == has(line, "⟦xyzzy⟧")));
    assert_eq!(decode(1), all[..1]);
}

#[test]
fn a_transformer_that_does_not_fit_is_refused_before_training() {
    let sandbox = untrained();
    sandbox.run(TRAIN).fails(&["model", "with --pretokenized"]).before_long_work();
    let call = format!("{TRAIN} --pretokenized");
    sandbox.run(&call.replace("--to en", "--to it")).fails(&["de, en, fr"]).before_long_work();
    sandbox.run(&call.replace("--nmt model", "--nmt none")).fails(&["none"]).before_long_work();
    sandbox.run(&call.replace("--to en", "--to de")).fails(&["one language"]).before_long_work();
    assert!(!sandbox.path("hybrid.partial").exists());
}

#[test]
fn hiero_alone_trains_and_runs_hybrids_and_transformers_and_names_what_needs_libtorch() {
    let sandbox = untrained();
    // A shell makes the copy. If this process did, a child that another test forks could inherit
    // the open file, and running it would fail with ETXTBSY.
    sandbox.shell("cp \"$HIERO\" alone").succeeds();
    let alone = |call: &str| sandbox.shell(&format!("PATH= LD_LIBRARY_PATH= ./alone {call}"));
    alone(&format!("{TRAIN} --pretokenized")).succeeds();
    let translate = "nmt translate --model model --to en dev.de";
    for call in ["decode --model hybrid dev.de", "decode --model model --to en dev.de", translate] {
        assert!(sandbox.bleu(&alone(call).succeeds().stdout, "--ref dev.en") > 80.0, "{call}");
    }
    sandbox.write("lists", alone(&format!("{translate} --nbest 2")).succeeds().stdout);
    assert_eq!(sandbox.text("lists"), sandbox.ok("decode --model model --to en --nbest 2 dev.de"));
    let rescored = alone("nmt rescore --model model --from de --to en --src dev.de --nbest lists");
    assert!(rescored.succeeds().stdout.contains("NmtSourceGivenTarget"));
    let analyzed =
        alone("nmt analyze --model model --text de:dev.de --text en:dev.en --text fr:dev.fr");
    assert!(analyzed.succeeds().stdout.contains("context distance de,en-fr"));

    alone("nmt train --pair de:a.de,en:a.en --dev de:dev.de,en:dev.en --max-steps 2 --out new")
        .succeeds();

    let on_gpu = alone(&format!("{translate} --device cuda"));
    assert_eq!(on_gpu.fails(&["hiero-nmt", "scripts/setup-nmt"]).stdout, "");
    for (flags, cause) in [
        ("", "de, en, fr"),
        ("--to en --max-span 3", "max_span"),
        ("--to en --weights x", "--weights"),
    ] {
        let run = alone(&format!("decode --model model {flags} dev.de")).exits(2);
        assert!(run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn a_hybrid_answers_line_by_line() {
    let sandbox = trained();
    let mut command = sandbox.command("decode --model hybrid");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    with_timeout(move || {
        let mut input = child.stdin.take().unwrap();
        let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
        for (source, target) in [("eins zwei", "one two"), ("vier drei", "four three")] {
            writeln!(input, "{source}").unwrap();
            assert_eq!(answers.next().unwrap().unwrap(), target);
        }
        drop(input);
        assert!(child.wait().unwrap().success());
    });
}

#[test]
fn a_zero_shot_transformer_scores_a_chains_candidates_against_the_first_source() {
    let sandbox = legs();
    // The first system lacks a word, so that the Transformer has something to add.
    sandbox.write("few.de", untrained().bytes("few.de"));
    sandbox.write("few.en", untrained().bytes("few.en"));
    sandbox.ok("train --src few.de --tgt few.en --pretokenized --iterations 1 --out de-en");
    sandbox.ok("combine --model de-en --then en-fr --nmt model --from de --to fr \
        --dev-src dev.de --dev-ref dev.fr --out hybrid");
    let lists = sandbox.ok("decode --model hybrid --nbest 1 dev.de");
    assert!(sandbox.bleu(&sandbox.ok("decode --model hybrid dev.de"), "--ref dev.fr") > 80.0);
    sandbox.write("lists", lists.replace("Nmt", "Own"));
    for line in sandbox
        .ok("nmt rescore --device cpu --model model --from de --to fr --src dev.de --nbest lists")
        .lines()
    {
        let [own, nmt] = ["Own", "Nmt"]
            .map(|by| crate::sandbox::feature(line, &format!("{by}TargetGivenSource")));
        crate::sandbox::assert_close(own, nmt);
    }
}

#[test]
fn a_useless_transformer_gets_a_warning_and_changes_nothing() {
    let sandbox = legs();
    let run = sandbox.run("combine --model de-en --nmt model --from de --to fr --dev-src dev.de --dev-ref dev.en --out hybrid").succeeds();
    assert_eq!(run.warnings("are --from and --to right").len(), 1);
    assert_eq!(
        sandbox.ok("decode --model hybrid dev.de"),
        sandbox.ok("decode --model de-en dev.de")
    );
    let chained = sandbox.run("combine --model hybrid --then en-fr --out chain").succeeds();
    assert_eq!(chained.warnings("only its statistical system").len(), 1);

    sandbox.write("lists", sandbox.ok("decode --model chain --nbest 2 --format json dev.de"));
    let rescore = "nmt rescore --device cpu --model model --from de --to fr --nbest lists";
    assert_eq!(sandbox.ok(rescore), sandbox.ok(&format!("{rescore} --src dev.de")));
    assert_eq!(sandbox.run(&format!("{rescore} --src a.de")).fails(&["a.de"]).stdout, "");
}

#[test]
fn a_hybrid_chain_of_each_format_opens_and_translates() {
    for fixture in ["hybrid-1", "hybrid-2"] {
        let sandbox = Sandbox::of_fixture(fixture);
        let decode = |call| sandbox.pipe(call, "drei vier fünf\n").succeeds().stdout;
        assert_eq!(decode("decode --model ."), "trois quatre cinq\n");
        assert_eq!(decode("decode --model . --no-rerank"), "drei quatre cinq\n");
    }
}
