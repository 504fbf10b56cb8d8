//! Training a Transformer, and resuming after an interruption.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::{DATA, SMALL, STORED, logged, sandbox};
use crate::sandbox::{TIMEOUT, json_lines, number};

#[test]
fn the_default_recipe_translates_between_languages_that_were_never_paired() {
    let sandbox = sandbox();
    let probe = "--text de:dev.de --text en:dev.en --text fr:dev.fr";
    sandbox.ok(&format!("{DATA} {SMALL} {probe} --dropout 0 --max-steps 1000 --out new"));
    let french = sandbox.ok("nmt translate --model new --to fr dev.de");
    assert!(sandbox.bleu(&french, "--ref dev.fr") > 90.0, "{french}");
    let log = json_lines(&sandbox.text("new/log.jsonl"));
    let last = log.last().unwrap();
    assert!(number(&last["dev_bleu"]["en-de"]) > 90.0, "{last}");
    assert!(number(&last["context_distances"]["de,en-fr"]) < 0.2, "{last}");
}

#[test]
fn a_killed_run_resumes_on_other_threads_to_the_weights_of_an_unbroken_one() {
    let sandbox = sandbox();
    let train = format!(
        "{DATA} {SMALL} --align-loss adversarial --word-contrastive 0.5 --subwords 30 \
        --accumulate 2 --validate-every 10 --patience 99"
    );
    let endless = format!("{train} --max-steps 100000 --out broken");
    let mut child = sandbox.command(&endless).stderr(Stdio::null()).spawn().unwrap();
    let start = Instant::now();
    while !sandbox.path("broken/checkpoint.safetensors").exists() && start.elapsed() < TIMEOUT {
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let steps = logged(&sandbox, "broken", "step").last().unwrap() + 30.0;
    let train = format!("{train} --max-steps {steps}");
    sandbox.run(&format!("{train} --out broken")).fails(&["--resume"]);
    sandbox.run(&format!("{train} --out broken --resume --seed 2")).fails(&["seed"]);
    let swapped = train.replace("de:a.de,en:a.en", "en:a.de,de:a.en");
    sandbox.run(&format!("{swapped} --out broken --resume")).fails(&["files in the languages"]);
    let threaded = train.replace("--threads 1", "--threads 3");
    let resumed = sandbox.run(&format!("{threaded} --out broken --resume")).succeeds();
    assert!(resumed.stderr.contains("resuming after step"));
    sandbox.ok(&format!("{train} --out whole"));
    assert!(
        sandbox.bytes("broken/weights.safetensors") == sandbox.bytes("whole/weights.safetensors")
    );
    assert_eq!(logged(&sandbox, "broken", "loss"), logged(&sandbox, "whole", "loss"));
}

#[test]
fn a_checkpoint_of_format_1_resumes() {
    let sandbox = sandbox();
    let resume = format!("{DATA} {SMALL} {STORED} --max-steps 610 --out model --resume");
    sandbox.run(&resume.replace("--optimizer adam", "")).fails(&["had optimizer", "adam"]);
    let report = sandbox.json(&resume);
    assert_eq!(report["steps"], 610);
    let losses = logged(&sandbox, "model", "dev_loss");
    assert!(losses.len() == 2 && (losses[0] - losses[1]).abs() < 0.1, "{losses:?}");
    // It now has a plan, and still has the defaults that it began with.
    assert_eq!(sandbox.json(&resume.replace("610", "612"))["steps"], 612);
}

#[test]
fn a_loss_that_is_not_finite_stops_the_run_and_leaves_the_last_good_checkpoint() {
    let sandbox = sandbox();
    // The learning rate rises during the warm-up, so the first step's loss is still finite and
    // gives a checkpoint.
    let train = format!(
        "{DATA} --init model --out new --validate-every 1 --patience 999 --warmup 999 \
        --batch-tokens 50 --learning-rate 1e7 --resume"
    );
    sandbox.run(&train).fails(&["not finite", "checkpoint is kept"]);
    assert_eq!(sandbox.ok("nmt translate --model new --to en dev.de").lines().count(), 20);
    let again = sandbox.run(&train).fails(&["not finite"]);
    assert!(again.stderr.contains("resuming after step"));
}

#[test]
fn training_stops_when_the_dev_sets_gain_no_more() {
    let flags =
        "--init model --out new --learning-rate 0 --average 1 --validate-every 2 --patience 3";
    assert_eq!(sandbox().json(&format!("{DATA} {flags}"))["steps"], 8);
}

#[test]
fn both_16_bit_precisions_train_as_f32_does_and_int8_is_refused() {
    let sandbox = sandbox();
    let train = |precision| {
        format!(
            "{DATA} {SMALL} --dropout 0 --max-steps 20 --precision {precision} --out {precision}"
        )
    };
    let [exact, short @ ..] = ["f32", "bf16", "int16"].map(|precision| {
        assert!(
            sandbox.run(&train(precision)).succeeds().stderr.contains(&format!("in {precision};"))
        );
        logged(&sandbox, precision, "dev_loss")[0]
    });
    assert!(
        short.iter().all(|&short| exact != short && (exact - short).abs() < 0.05),
        "{exact} and {short:?}"
    );
    sandbox.run(&train("int8")).fails_in_usage(&["int8", "to train in"]).before_long_work();
}

#[test]
fn the_weights_are_the_same_at_any_number_of_threads() {
    let sandbox = sandbox();
    // A batch has more shards than one thread keeps at a time.
    let train = format!("{DATA} {SMALL} --max-steps 4")
        .replace("--batch-tokens 300", "--batch-tokens 3000");
    let [first, others @ ..] = [1, 2, 3].map(|threads| {
        sandbox.ok(&format!(
            "{} --out {threads}",
            train.replace("--threads 1", &format!("--threads {threads}"))
        ));
        sandbox.bytes(&format!("{threads}/weights.safetensors"))
    });
    assert!(others.iter().all(|other| *other == first));
}

#[test]
fn a_checkpoint_that_cannot_be_written_stops_the_run_and_keeps_the_one_before() {
    let sandbox = sandbox();
    let train = format!("{DATA} {SMALL} --validate-every 1 --patience 999 --resume --out new");
    sandbox.ok(&format!("{train} --max-steps 1"));
    // The next checkpoint is longer, by the weights of one more validation.
    let before = sandbox.bytes("new/checkpoint.safetensors");
    let limit = format!("trap '' XFSZ; ulimit -f {}", before.len() / 512);
    sandbox
        .shell(&format!("{limit}; \"$HIERO\" {train} --max-steps 100000"))
        .fails(&["checkpoint.safetensors"]);
    assert!(sandbox.bytes("new/checkpoint.safetensors") == before);
}

#[test]
fn the_directions_follow_one_way_and_synthesize() {
    let sandbox = sandbox();
    for (flag, directions) in [
        ("one-way", "pairs: de-en 150, fr-en 150\n"),
        ("synthesize", "pairs: de-en 150, fr-en 150, en-de 150, en-fr 150, fr-de 150, de-fr 150\n"),
    ] {
        let run = sandbox.run(&format!("{DATA} --init model --max-steps 1 --{flag} --out {flag}"));
        assert!(run.stderr.contains(directions), "{}", run.stderr);
        run.succeeds();
    }
}

#[test]
fn untidy_corpora_give_the_same_weights_or_a_message() {
    let sandbox = sandbox();
    let train = |out: &str| sandbox.run(&format!("{DATA} {SMALL} --max-steps 2 --out {out}"));
    train("clean").succeeds();
    let untidy =
        sandbox.text("a.de").replace('ü', "u\u{308}").replace(' ', " \t").replace('\n', "\r\n");
    sandbox.write("a.de", format!("\u{feff}{}", untidy.trim_end()));
    train("untidy").succeeds();
    assert!(
        sandbox.bytes("clean/weights.safetensors") == sandbox.bytes("untidy/weights.safetensors")
    );

    sandbox.set_line("b.fr", 3, "");
    sandbox.set_line("b.en", 9, &"one ".repeat(300));
    assert_eq!(train("skips").succeeds().warnings("skipped 2 pairs").len(), 1);
    sandbox.write("mine/notes.txt", "kept");
    train("mine").fails(&["notes.txt"]);
    assert_eq!(sandbox.files("mine").len(), 1);
    train("a.de/out").fails(&["a.de/out", "cannot be written"]).before_long_work();
    sandbox.write("b.fr", b"un\n\xff\n");
    train("bytes").fails(&["b.fr:2:", "UTF-8"]).before_long_work();
    sandbox.write("b.fr", sandbox.text("b.en"));
    sandbox.write_lines("b.en", &["one"]);
    train("short").fails(&["b.fr", "150", "b.en"]).before_long_work();
}

#[test]
fn a_raw_text_model_reads_and_writes_readable_text() {
    let sandbox = sandbox();
    sandbox.write_lines("raw.de", &["Ja, gut.", "Nein <s> (nie)!"].repeat(8));
    sandbox.write_lines("raw.en", &["Yes, fine.", "No <s> ||| (never)!"].repeat(8));
    let pair = "de:raw.de,en:raw.en";
    sandbox.ok(&format!("nmt train --pair {pair} --dev {pair} {SMALL} --threads 1 --dropout 0 --max-steps 200 --skip-checks --out raw"));
    assert_eq!(sandbox.ok("nmt translate --model raw --to en raw.de"), sandbox.text("raw.en"));
    sandbox.write("list", sandbox.ok("nmt translate --model raw --to en --nbest 1 raw.de"));
    let scored = sandbox.ok("nmt rescore --model raw --from de --to en --src raw.de --nbest list");
    super::lists::assert_forced_equals_searched(&scored);
}

#[test]
fn a_users_files_with_the_names_of_a_runs_are_kept() {
    let sandbox = sandbox();
    for name in ["log.jsonl", "nmt.toml", "plan.toml", "vocabulary.json"] {
        let (out, path) = (format!("with-{name}"), format!("with-{name}/{name}"));
        sandbox.write(&path, "mine = 1\n");
        sandbox.run(&format!("{DATA} {SMALL} --max-steps 1 --out {out}")).fails(&[name]);
        assert_eq!(sandbox.text(&path), "mine = 1\n");
    }
}

#[test]
fn fine_tuning_skips_pairs_with_characters_that_the_model_lacks() {
    let sandbox = sandbox();
    let train = |out: &str| sandbox.run(&format!("{DATA} --init model --max-steps 1 --out {out}"));
    sandbox.set_line("a.en", 3, "five €");
    let run = train("some").succeeds();
    assert_eq!(run.warnings("1 pairs with characters").len(), 1);
    assert!(run.stderr.contains("such as '€'") && run.stderr.contains("de-en 149"));
    sandbox.write_lines("a.de", &["五"; 150]);
    train("all").fails(&["a.de", "every pair", "'五'"]);
}

#[test]
fn restricted_output_may_have_the_words_that_fine_tuning_taught() {
    let sandbox = sandbox();
    sandbox.write("new.de", "eins\n");
    sandbox.write("new.en", "fünf\n");
    let pair = "de:new.de,en:new.en";
    let flags = "--one-way --warmup 1 --max-steps 60 --threads 1 --skip-checks --out new";
    sandbox.ok(&format!("nmt train --init model --pair {pair} --dev {pair} {flags}"));
    assert_eq!(sandbox.ok("nmt translate --model new --to en --restrict new.de"), "fünf\n");
}

#[test]
fn a_one_way_model_writes_its_source_language_only_after_learning_to() {
    let sandbox = sandbox();
    sandbox.ok(&format!("{DATA} {SMALL} --one-way --max-steps 1 --out one"));
    for flags in ["--to de", "--to en --pivot fr"] {
        sandbox.run(&format!("nmt translate --model one {flags} dev.en")).fails(&["--one-way"]);
    }
    sandbox.write("list", "0 ||| one ||| A=1 ||| 0\n");
    let rescore = "nmt rescore --model one --from de --to en --src - --nbest list";
    sandbox.pipe(rescore, "eins").fails(&["--one-way", "--forward-only"]);
    sandbox.pipe(&format!("{rescore} --forward-only"), "eins").succeeds();
    let report = sandbox.json("nmt analyze --model one --text de:dev.de --text en:dev.en");
    assert_eq!(report["directions"].as_array().unwrap().len(), 1);
    sandbox.ok(&format!("{DATA} --init one --max-steps 1 --out both"));
    sandbox.ok("nmt translate --model both --to de dev.en");
}

#[test]
fn a_vocabulary_of_the_same_size_with_other_subwords_is_refused() {
    let sandbox = sandbox();
    let train = format!("{DATA} {SMALL} --max-steps 1 --out new");
    sandbox.ok(&train);
    sandbox.write("new/vocabulary.json", sandbox.text("new/vocabulary.json").replace('ü', "ö"));
    sandbox.run("nmt translate --model new --to en dev.de").fails(&["another model"]);
    sandbox.run(&format!("{train} --resume")).fails(&["subwords with the checksum"]);
}

#[test]
fn a_weight_for_no_loss_gets_a_warning() {
    let pair = "de:a.de,en:a.en";
    let call = format!(
        "nmt train --pair {pair} --dev de:dev.de,en:dev.en --lambda 5 --out new --max-steps 1 {SMALL}"
    );
    assert_eq!(sandbox().run(&call).succeeds().warnings("--lambda").len(), 1);
}

#[test]
fn a_hub_that_is_none_of_the_languages_gets_a_warning_where_it_matters() {
    let warnings = |flags: &str| {
        let call = format!("{DATA} {SMALL} --max-steps 1 {flags} --out new");
        sandbox().run(&call).succeeds().warnings("--hub").len()
    };
    assert_eq!(["--hub eng", "--hub eng --align-loss none", ""].map(warnings), [1, 0, 0]);
}

#[test]
fn noise_rises_over_its_warmup_and_a_given_dropout_holds_from_the_first_step() {
    let sandbox = sandbox();
    // With so few subwords, most words have several, and can be substituted.
    let loss = |name: &str, flags: &str| {
        sandbox.ok(&format!("{DATA} {SMALL} --subwords 30 --max-steps 1 {flags} --out {name}"));
        logged(&sandbox, name, "loss")[0]
    };
    let quiet = loss("quiet", "--dropout 0 --substitution 0");
    let early = loss("early", "--dropout 0.5 --substitution 1 --noise-warmup 1000");
    assert!((early - quiet).abs() < 0.005, "{early} and {quiet}");
    for (name, flags) in
        [("a", "--dropout 0.5 --substitution 0"), ("b", "--dropout 0 --substitution 1")]
    {
        let noisy = loss(name, flags);
        assert!((noisy - quiet).abs() > 0.005, "{flags}: {noisy} and {quiet}");
    }
}

#[test]
fn the_model_keeps_the_length_penalty_that_is_best_on_its_dev_set() {
    let sandbox = sandbox();
    // The shorter of two targets is the more likely, and the dev set wants the longer.
    sandbox.write_lines("s.de", &["eins"; 13]);
    sandbox.write_lines(
        "s.en",
        &[4, 4, 4, 4, 4, 4, 4, 4, 6, 6, 6, 6, 6]
            .map(|count| "a b c d e f"[..2 * count - 1].to_owned()),
    );
    sandbox.write("long.de", "eins\n");
    sandbox.write("long.en", "a b c d e f\n");
    let report = sandbox.json(&format!(
        "nmt train --pair de:s.de,en:s.en --dev de:long.de,en:long.en --one-way --pretokenized \
        --skip-checks --device cpu --threads 1 {SMALL} --dropout 0 --label-smoothing 0 --max-steps 300 --out new"
    ));
    assert!(number(&report["length_penalty"]) > 1.0, "{report}");
    for call in ["nmt translate --model new --to en long.de", "decode --model new long.de"] {
        assert_eq!(sandbox.ok(call), "a b c d e f\n");
    }
    assert_eq!(
        sandbox.ok("nmt translate --model new --to en --length-penalty 1 long.de"),
        "a b c d\n"
    );
}

#[test]
fn fine_tuning_has_its_full_dropout_from_the_first_step() {
    let sandbox = sandbox();
    let loss = |name: &str, flags: &str| {
        sandbox.ok(&format!("{DATA} --init model --max-steps 1 {flags} --out {name}"));
        logged(&sandbox, name, "loss")[0]
    };
    let by_default = loss("default", "");
    assert_eq!(by_default, loss("given", "--dropout 0.1"));
    assert!(by_default > loss("quiet", "--dropout 0") + 0.01);
}

#[test]
fn only_the_papers_models_start_from_embeddings_that_do_not_bridge_its_languages() {
    let sandbox = sandbox();
    let first_loss = |flags: &str| {
        sandbox.ok(&format!("{DATA} {SMALL} --max-steps 1 {flags} --out new"));
        let loss = logged(&sandbox, "new", "loss")[0];
        sandbox.remove("new");
        loss
    };
    for (flags, expected, other) in [
        ("", "aligned", "random"),
        ("--align-loss none", "random", "aligned"),
        ("--align-loss cosine --consistency 0", "random", "aligned"),
    ] {
        let starting = |kind| first_loss(&format!("{flags} --initial-embeddings {kind}"));
        assert_eq!(first_loss(flags), starting(expected));
        assert_ne!(first_loss(flags), starting(other));
    }
}
