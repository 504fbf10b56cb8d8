//! `hiero learn`, `decode --learn-from` and `Engine::learn`.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use hiero::{Engine, ErrorKind, Model, Options};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::pivot::legs;
use crate::sandbox::{Sandbox, TRAIN_FEW};

const LEARN: &str = "learn --model model --bitext -";
const JOURNAL: &str = "model/learned.jsonl";
const HOUND: &str = "Paul wäscht den Hund. ||| Paul washes the hound.";
const POOCH: &str = "Anna wäscht den Hund. ||| Anna washes the pooch.";
/// A sentence that has the corrected word, and that is neither learned nor in the training text.
const WITH_DOG: &str = "Die Lehrerin will den Hund am Montag nicht abholen.";

#[track_caller]
pub fn learn(sandbox: &Sandbox, pairs: &str) {
    sandbox.pipe(LEARN, pairs).succeeds();
}

#[track_caller]
pub fn translate(sandbox: &Sandbox, line: &str) -> String {
    sandbox.pipe("decode --model model", line).succeeds().stdout.trim_end().to_owned()
}

#[test]
fn a_learned_line_comes_back_as_given_and_its_words_carry_over() {
    let sandbox = Sandbox::new();
    let others = ["Wir trinken Kaffee.", "Heute schreibt er einen Brief."].join("\n");
    let (before, others_before) = (translate(&sandbox, WITH_DOG), translate(&sandbox, &others));
    assert!(before.contains("dog"), "{before}");
    learn(&sandbox, HOUND);
    learn(&sandbox, "Er repariert den Fluxkompensator. ||| He repairs the flux capacitor.");
    learn(&sandbox, "Hallo, <b>%s</b>! Wie geht's? ||| hi  there <b>%s</b> – how's THINGS?");
    assert_eq!(translate(&sandbox, "Paul wäscht den Hund."), "Paul washes the hound.");
    assert_eq!(
        translate(&sandbox, "Hallo, <b>%s</b>! Wie geht's?"),
        "hi  there <b>%s</b> – how's THINGS?"
    );
    assert_eq!(translate(&sandbox, WITH_DOG), before.replace("dog", "hound"));
    assert!(
        translate(&sandbox, "Anna will den Fluxkompensator abholen.")
            .contains("the flux capacitor")
    );
    assert_eq!(translate(&sandbox, &others), others_before);
}

#[test]
fn the_latest_correction_wins_and_forgetting_undoes_it() {
    let sandbox = Sandbox::new();
    let lists = || sandbox.ok("decode --model model --nbest 5 raw/test.de");
    let untaught = lists();
    learn(&sandbox, HOUND);
    let after_one = lists();
    learn(&sandbox, POOCH);
    assert!(translate(&sandbox, WITH_DOG).contains("pooch"));
    sandbox.pipe(&format!("{LEARN} --forget"), POOCH).succeeds();
    assert!(translate(&sandbox, WITH_DOG).contains("hound"));
    assert!(lists() == after_one && !sandbox.text(JOURNAL).contains("pooch"));

    let again = "Paul wäscht den Hund. ||| Paul is washing the dog.";
    learn(&sandbox, again);
    assert_eq!(translate(&sandbox, "Paul wäscht den Hund."), "Paul is washing the dog.");
    assert!(translate(&sandbox, WITH_DOG).contains("dog"));
    let run =
        sandbox.pipe(&format!("{LEARN} --forget"), [HOUND, POOCH, again].join("\n")).succeeds();
    assert_eq!(run.warnings("had not learned").len(), 1);
    assert!(lists() == untaught);
}

#[test]
fn each_of_many_corrections_replaces_the_last() {
    let sandbox = Sandbox::new();
    for (name, word) in [
        ("Paul", "hound"),
        ("Anna", "pooch"),
        ("Er", "mutt"),
        ("Die Frau", "cur"),
        ("Der Mann", "canine"),
    ] {
        let subject = name
            .replace("Er", "He")
            .replace("Die Frau", "The woman")
            .replace("Der Mann", "The man");
        learn(&sandbox, &format!("{name} wäscht den Hund. ||| {subject} washes the {word}."));
        assert!(translate(&sandbox, WITH_DOG).contains(word), "{word}");
    }
}

#[test]
fn pairs_are_read_as_users_save_them_and_a_bad_file_teaches_nothing() {
    let (clean, saved) = (Sandbox::new(), Sandbox::new());
    learn(&clean, &format!("{HOUND}\n{POOCH}\n"));
    saved.write("new.de", "\u{feff}Paul wäscht den Hund.\r\n\r\nAnna wäscht den Hund.");
    saved.write("new.en", "\u{feff}Paul washes the hound.\r\n\r\nAnna washes the pooch.\r\n");
    saved.ok("learn --model model --src new.de --tgt new.en");
    assert_eq!(saved.text(JOURNAL), clean.text(JOURNAL));
    saved.run("learn --model model --src new.de --tgt raw/dev.en").fails(&["new.de", "dev.en"]);
    assert_eq!(saved.text(JOURNAL), clean.text(JOURNAL));
}

#[test]
fn learning_from_references_uses_only_earlier_lines_and_stores_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write_lines("in.de", &["Paul wäscht den Hund.", "", WITH_DOG, "Paul wäscht den Hund."]);
    sandbox.write_lines("in.en", &["Paul washes the hound.", "", "No.", "Not yet seen."]);
    let files = sandbox.files("model");
    let call = "decode --model model --learn-from in.en in.de";
    let output = sandbox.ok(&format!("{call} --threads 3"));
    let lines: Vec<_> = output.lines().collect();
    assert!(
        lines[0].contains("dog") && lines[1].is_empty() && lines[2].contains("hound"),
        "{output}"
    );
    assert_eq!(lines[3], "Paul washes the hound.");
    assert_eq!(sandbox.ok(&format!("{call} --threads 1")), output);
    assert!(sandbox.files("model") == files);
}

#[test]
fn what_is_learned_in_bulk_does_not_depend_on_the_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!(
            "learn --model model --src raw/dev.de --tgt raw/dev.en --threads {threads}"
        ));
        assert_eq!(sandbox.ok("decode --model model raw/dev.de"), sandbox.text("raw/dev.en"));
        let lists =
            sandbox.ok(&format!("decode --model model --nbest 5 --threads {threads} raw/test.de"));
        (sandbox.text(JOURNAL), lists)
    });
    assert!(one == three);
}

#[test]
fn old_models_pivots_and_hybrids_learn() {
    let old = Sandbox::of_fixture("model-1");
    old.pipe("learn --model . --bitext -", "Sie hat den Zettel ||| she has the note").succeeds();
    let run = old.pipe("decode --model .", "Sie hat den Zettel nicht geschrieben").succeeds();
    assert_eq!(run.stdout, "she has not written the note\n");

    let (pivot, hybrid) = (legs(), Sandbox::of_fixture("hybrid-2"));
    pivot.ok("combine --model de-en --then en-fr --out chain");
    for (sandbox, model) in [(pivot, "chain"), (hybrid, ".")] {
        sandbox
            .pipe(
                &format!("learn --model {model} --bitext -"),
                "eins Dutzend zwei ||| un douzaine deux",
            )
            .succeeds();
        let run = sandbox
            .pipe(&format!("decode --model {model}"), "eins Dutzend zwei\ndrei vier Dutzend\n");
        let output = run.succeeds().stdout;
        assert!(
            output.starts_with("un douzaine deux\n") && output.ends_with("trois quatre douzaine\n"),
            "{output}"
        );
    }
    Sandbox::of_fixture("nmt-1")
        .pipe(LEARN, "eins ||| un")
        .fails_in_usage(&["Transformer", "--nmt"]);
}

#[test]
fn training_and_tuning_again_keep_the_learned_pairs() {
    let sandbox = Sandbox::new();
    learn(&sandbox, HOUND);
    for call in [
        "tune --model model --src raw/dev.de --ref raw/dev.en --iterations 1",
        &format!("{TRAIN_FEW} --no-rerank --out model"),
    ] {
        sandbox.ok(call);
        assert_eq!(translate(&sandbox, "Paul wäscht den Hund."), "Paul washes the hound.");
    }
}

#[test]
fn translations_under_way_see_whole_snapshots() {
    let sandbox = Sandbox::new();
    let engine = Engine::new(Model::open(sandbox.path("model")).unwrap());
    let (lines, is_done) = (["Erste Zeile.", "Zweite Zeile."], AtomicBool::new(false));
    let learn_both = |round: usize| {
        engine.learn_all(&lines.map(|line| (line, format!("Round {round}.")))).unwrap()
    };
    let translate_both = || {
        let results = engine.translate(&lines, &Options::default());
        results.into_iter().map(|result| result.unwrap().text).collect::<Vec<_>>()
    };
    learn_both(0);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                let texts = translate_both();
                assert_eq!(texts[0], texts[1]);
            }
        });
        let seen: Vec<_> =
            (1..40).map(|round| (learn_both(round), translate_both().remove(0)).1).collect();
        is_done.store(true, Ordering::Relaxed);
        assert!(seen.iter().zip(1..).all(|(text, round)| *text == format!("Round {round}.")));
    });
    // Another program learns meanwhile, and neither loses the other's pairs.
    learn(&sandbox, HOUND);
    assert!(engine.forget(lines[0], "Round 39.").unwrap());
    assert_eq!(translate_both(), ["Round 38.", "Round 39."]);
    assert_eq!(
        translate(&sandbox, "Paul wäscht den Hund.\nErste Zeile."),
        "Paul washes the hound.\nRound 38."
    );
    assert_eq!(engine.learn("Leer.", " ").unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[test]
fn two_hundred_kills_lose_no_acknowledged_pair() {
    let sandbox = Sandbox::new();
    let start_learning = |number: usize| {
        sandbox
            .write("pair", format!("Das ist Satz {number}. ||| Sentence {number}, as learned.\n"));
        sandbox.command("learn --model model --bitext pair").stderr(Stdio::null()).spawn().unwrap()
    };
    let (mut random, mut acknowledged) = (Xoshiro256PlusPlus::seed_from_u64(1), Vec::new());
    let (mut numbers, mut kills) = (0.., 0);
    while kills < 200 {
        let (start, number) = (Instant::now(), numbers.next().unwrap());
        assert!(start_learning(number).wait().unwrap().success());
        acknowledged.push(number);
        let duration = start.elapsed();
        for number in numbers.by_ref().take(10) {
            let mut child = start_learning(number);
            thread::sleep(duration.mul_f64(random.random::<f64>().sqrt()));
            child.kill().unwrap();
            let status = child.wait().unwrap();
            assert!(status.success() || status.code().is_none(), "{status}");
            acknowledged.extend(status.success().then_some(number));
            kills += usize::from(!status.success());
        }
    }
    let lines =
        |text: fn(&usize) -> String| acknowledged.iter().map(text).collect::<Vec<_>>().join("\n");
    assert_eq!(
        translate(&sandbox, &lines(|number| format!("Das ist Satz {number}."))),
        lines(|number| format!("Sentence {number}, as learned."))
    );
}

#[test]
fn a_journal_that_is_cut_in_its_last_pair_opens_and_a_damaged_one_names_its_line() {
    let sandbox = Sandbox::new();
    learn(&sandbox, HOUND);
    let first = sandbox.bytes(JOURNAL);
    learn(&sandbox, POOCH);
    let both = sandbox.bytes(JOURNAL);
    for end in (first.len() + 1..both.len() - 1).step_by(37) {
        sandbox.write(JOURNAL, &both[..end]);
        assert!(translate(&sandbox, WITH_DOG).contains("hound"));
        learn(&sandbox, POOCH);
        assert!(sandbox.bytes(JOURNAL) == both);
    }
    sandbox.write(JOURNAL, sandbox.text(JOURNAL).replace("hound", "hoond"));
    sandbox.run("decode --model model raw/test.de").fails(&["learned.jsonl", "2", "damaged"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs strace")]
fn a_full_disk_is_an_error_that_changes_nothing() {
    let sandbox = Sandbox::new();
    learn(&sandbox, HOUND);
    sandbox.write("hound", HOUND);
    let (journal, bulk) =
        (sandbox.bytes(JOURNAL), "learn --model model --src raw/dev.de --tgt raw/dev.en");
    let full = "strace -f -o /dev/null --inject=fsync,fdatasync:error=ENOSPC";
    for (script, cause) in [
        // This limit lets a part of the pairs be written.
        (format!("trap '' XFSZ; ulimit -f 4; \"$HIERO\" {bulk}"), "too large"),
        (format!("{full} \"$HIERO\" {bulk}"), "space"),
        (format!("{full} \"$HIERO\" learn --model model --forget --bitext hound"), "space"),
    ] {
        sandbox.shell(&script).fails(&["learned.jsonl", cause]);
        assert!(sandbox.bytes(JOURNAL) == journal);
    }
    assert!(translate(&sandbox, WITH_DOG).contains("hound"));
}

#[test]
fn a_sentence_and_a_paragraph_that_has_it_correct_each_other() {
    let sandbox = Sandbox::new();
    let paragraph = "Die Katze schläft. Der Vogel singt.";
    learn(&sandbox, "Der Vogel singt. ||| The fowl warbles.");
    learn(&sandbox, &format!("{paragraph} ||| The kitty naps. The parrot croons."));
    assert_eq!(translate(&sandbox, "Der Vogel singt."), "The parrot croons.");
    learn(&sandbox, "Der Vogel singt. ||| The bird sings.");
    assert_eq!(translate(&sandbox, paragraph), "The kitty naps. The bird sings.");

    let long = ["Wir trinken Kaffee.", "We sip coffee."].map(|text| [text; 80].join(" "));
    learn(&sandbox, &long.join(" ||| "));
    assert_eq!(translate(&sandbox, &long[0]), long[1]);
    let run = sandbox.pipe(&format!("{LEARN} --forget --json"), long.join(" ||| ")).succeeds();
    assert!(run.stdout.contains('1'), "{run:?}");
}

#[test]
fn an_edit_to_the_last_pair_is_noticed_and_an_emptied_journal_has_no_pairs() {
    let sandbox = Sandbox::new();
    learn(&sandbox, HOUND);
    sandbox.write(JOURNAL, sandbox.text(JOURNAL).replace("hound", "hoond").trim_end());
    sandbox.pipe(LEARN, POOCH).fails(&["learned.jsonl", "edited"]);
    sandbox.write(JOURNAL, "");
    assert!(translate(&sandbox, WITH_DOG).contains("dog"));
    learn(&sandbox, POOCH);
    assert!(translate(&sandbox, WITH_DOG).contains("pooch"));
}

#[test]
fn a_model_of_other_languages_keeps_the_pairs_unused_and_a_pivot_forgets_in_both_legs() {
    let sandbox = legs();
    let pair = "eins zwei ||| two one three";
    let decode = |model: &str| {
        sandbox.pipe(&format!("decode --model {model}"), "eins zwei").succeeds().stdout
    };
    sandbox.pipe("learn --model de-en --bitext -", pair).succeeds();
    sandbox.ok("combine --model de-en --then en-fr --out chain");
    assert_eq!(decode("chain"), "deux un trois\n");
    sandbox.pipe("learn --model chain/bridge --bitext -", pair).fails(&["part of a pivot"]);
    sandbox.pipe("learn --model chain --forget --bitext -", pair).succeeds();
    assert_eq!(decode("chain"), "un deux\n");

    let run = sandbox.run("combine --model de-en --then en-fr --out chain").succeeds();
    assert!(run.warnings("other languages").is_empty());
    let train = "train --src b.en --tgt b.fr --dev-src dev.en --dev-ref dev.fr --pretokenized --iterations 0";
    let run = sandbox.run(&format!("{train} --out de-en")).succeeds();
    assert_eq!(run.warnings("other languages").len(), 1);
    assert_eq!(decode("de-en"), "eins zwei\n");
    assert!(sandbox.text("de-en/learned.jsonl").contains("two one three"));
}

#[test]
fn a_corpus_corrects_no_word_by_one_pair_and_leaves_it_open_to_correction() {
    let sandbox = Sandbox::new();
    let (sources, targets) = (sandbox.lines("raw/train.de"), sandbox.lines("raw/train.en"));
    let pairs =
        sources.iter().zip(&targets).map(|(source, target)| format!("{source} ||| {target}\n"));
    learn(&sandbox, &(pairs.collect::<String>().repeat(2) + HOUND));
    assert_eq!(translate(&sandbox, "Paul wäscht den Hund."), "Paul washes the hound.");
    assert!(translate(&sandbox, WITH_DOG).contains("dog"));
    learn(&sandbox, POOCH);
    assert!(translate(&sandbox, WITH_DOG).contains("pooch"));
}
