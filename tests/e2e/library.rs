//! The Rust library, on the models that the program trains and that earlier releases stored.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe, catch_unwind};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use hiero::{Engine, ErrorKind, Model, Options, Training, Translation, Translator, UnknownWords};

use crate::binaries::repository;
use crate::sandbox::Sandbox;

const _: () = {
    const fn can_be_shared<T: Clone + Send + Sync + 'static>() {}
    const fn can_be_sent<T: Send>() {}
    const fn can_cross_a_panic<T: UnwindSafe + RefUnwindSafe>() {}
    can_be_shared::<Engine>();
    can_be_shared::<Model>();
    can_cross_a_panic::<Model>();
    can_be_sent::<Translator>();
};

fn engine(sandbox: &Sandbox, model: &str) -> Engine {
    Engine::new(Model::open(sandbox.path(model)).unwrap())
}

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

fn translate(engine: &Engine, lines: &[String], options: &Options) -> Vec<Translation> {
    engine.translate(lines, options).into_iter().map(Result::unwrap).collect()
}

fn texts(translations: &[Translation]) -> Vec<&str> {
    translations.iter().map(|translation| translation.text.as_str()).collect()
}

/// The source and target text of each link.
fn linked_words<'a>(line: &'a str, translation: &'a Translation) -> Vec<(&'a str, &'a str)> {
    let links = translation.links.iter();
    links.map(|link| (&line[link.source.clone()], &translation.text[link.target.clone()])).collect()
}

#[test]
fn threads_that_share_an_engine_each_get_what_their_options_give_alone() {
    let sandbox = Sandbox::new();
    let mut lines = sandbox.lines("raw/test.de");
    lines.extend(["Zorro liest das Buch.".to_owned(), String::new()]);
    sandbox.write_lines("input", &lines);
    let calls = [
        ("", Options::default()),
        ("--fast", options(|it| (it.fast, it.nbest) = (true, 4))),
        (
            "--max-translations 1 --unknown drop",
            options(|it| (it.max_translations, it.unknown_words) = (Some(1), UnknownWords::Drop)),
        ),
        (
            "--beam 1 --max-span 1 --unknown mark",
            options(|it| {
                (it.beam, it.max_span, it.unknown_words) = (Some(1), Some(1), UnknownWords::Mark)
            }),
        ),
    ];
    let alone = calls.each_ref().map(|(flags, options)| {
        let found = translate(&engine(&sandbox, "model"), &lines, options);
        let printed = sandbox.ok(&format!("decode --model model input {flags}"));
        assert_eq!(texts(&found), printed.lines().collect::<Vec<_>>(), "{flags}");
        found
    });
    assert!(alone[1..].iter().all(|other| *other != alone[0]));

    let shared = Engine::with_threads(Model::open(sandbox.path("model")).unwrap(), 3).unwrap();
    thread::scope(|scope| {
        for ((_, options), expected) in calls.iter().zip(&alone) {
            let (engine, lines) = (shared.clone(), &lines);
            scope.spawn(move || {
                for size in [1, 5, lines.len()] {
                    let found =
                        lines.chunks(size).flat_map(|some| translate(&engine, some, options));
                    assert_eq!(found.collect::<Vec<_>>(), *expected);
                }
                let streamed = engine.translate_stream(lines.clone(), options).unwrap();
                assert_eq!(streamed.map(Result::unwrap).collect::<Vec<_>>(), *expected);
            });
        }
    });
}

#[test]
fn links_and_unknown_words_are_bytes_of_the_line_as_it_was_given() {
    let engine = engine(&Sandbox::new(), "model");
    let line = "\u{feff}  Zoe\u{308}  MUSS das\tBuch lesen.\r\n";
    let translation = engine.translate(&[line], &options(|it| it.nbest = 5)).remove(0).unwrap();
    assert_eq!(translation.text, "  Zoë MUST read the book.");
    let expected = [
        ("Zoe\u{308}", "Zoë"),
        ("MUSS", "MUST"),
        ("das", "the"),
        ("Buch", "book"),
        ("lesen", "read"),
        (".", "."),
    ];
    assert_eq!(linked_words(line, &translation), expected);
    let unknown: Vec<_> = translation.unknown_words.iter().map(|it| &line[it.clone()]).collect();
    assert_eq!(unknown, ["Zoe\u{308}"]);
    assert_eq!(translation.alternatives.len(), 4);
    assert!(
        translation
            .alternatives
            .iter()
            .all(|it| it.score <= translation.score && !it.links.is_empty())
    );

    let dropping = options(|it| it.unknown_words = UnknownWords::Drop);
    let dropped = engine.translate(&[line], &dropping).remove(0).unwrap();
    assert!(!dropped.text.contains("Zo") && dropped.unknown_words == translation.unknown_words);
    let bare = engine.translate(&[line], &options(|it| it.links = false)).remove(0).unwrap();
    assert!(
        bare.text == translation.text && bare.links.is_empty() && bare.unknown_words.is_empty()
    );
}

#[test]
fn a_pivot_links_its_input_to_its_output() {
    let sandbox = Sandbox::new();
    sandbox.ok("train --src raw/train.en --tgt raw/train.de --no-rerank --iterations 0 --views 1 --out back");
    sandbox.ok("combine --model model --then back --out round-trip");
    let line = "Zorro muss das Buch lesen.";
    let translation =
        engine(&sandbox, "round-trip").translate(&[line], &Options::default()).remove(0).unwrap();
    let links = linked_words(line, &translation);
    assert!(
        ["Zorro", "Buch", "muss"].iter().all(|&word| links.contains(&(word, word))),
        "{links:?}"
    );
    assert_eq!(translation.unknown_words, std::slice::from_ref(&(0..5)));
}

#[test]
fn an_error_has_a_kind_and_spoils_only_its_own_line() {
    let sandbox = Sandbox::new();
    let engine = engine(&sandbox, "model");
    let lines = ["Paul liest.".to_owned(), "a ".repeat(20_001), "Anna liest.".to_owned()];
    let kinds = |results: Vec<hiero::Result<Translation>>| {
        results.into_iter().map(|result| result.err().map(|error| error.kind())).collect::<Vec<_>>()
    };
    let expected = [None, Some(ErrorKind::InvalidInput), None];
    assert_eq!(kinds(engine.translate(&lines, &Options::default())), expected);
    assert_eq!(
        kinds(engine.translate_stream(lines.clone(), &Options::default()).unwrap().collect()),
        expected
    );
    let late = options(|it| it.deadline = Some(Instant::now()));
    assert_eq!(kinds(engine.translate(&lines, &late)), [Some(ErrorKind::TimedOut); 3]);
    for wrong in [
        options(|it| it.nbest = 0),
        options(|it| it.beam = Some(0)),
        options(|it| it.max_span = Some(1000)),
        options(|it| it.length_penalty = Some(1.0)),
        options(|it| it.target_language = Some("fr".to_owned())),
    ] {
        assert_eq!(
            kinds(engine.translate(&lines, &wrong)),
            [Some(ErrorKind::InvalidInput); 3],
            "{wrong:?}"
        );
        assert!(engine.translate_stream(["a"], &wrong).is_err());
    }
    assert_eq!(Model::open(sandbox.path("missing")).unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(Model::open(sandbox.path("raw")).unwrap_err().kind(), ErrorKind::InvalidFile);
}

#[test]
fn a_stream_answers_a_waiting_writer_and_reads_only_a_little_ahead() {
    let sandbox = Sandbox::new();
    let engine = Engine::with_threads(Model::open(sandbox.path("model")).unwrap(), 2).unwrap();
    let (sender, lines) = mpsc::channel();
    let mut answers = engine.translate_stream(lines, &Options::default()).unwrap();
    for _ in 0..30 {
        sender.send("Paul muss das Buch lesen.").unwrap();
        assert_eq!(answers.next().unwrap().unwrap().text, "Paul must read the book.");
    }
    drop(sender);
    assert!(answers.next().is_none());

    let read = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&read);
    let endless =
        std::iter::repeat_with(move || counter.fetch_add(1, Ordering::SeqCst).to_string());
    for (number, answer) in
        engine.translate_stream(endless, &Options::default()).unwrap().take(2000).enumerate()
    {
        assert_eq!(answer.unwrap().text, number.to_string());
        assert!(read.load(Ordering::SeqCst) < number + 400);
    }

    let broken = (0..).map(|number| if number < 500 { "a" } else { panic!("the input broke") });
    let mut answers = engine.translate_stream(broken, &Options::default()).unwrap();
    assert_eq!(answers.by_ref().take(500).count(), 500);
    assert!(catch_unwind(AssertUnwindSafe(|| answers.next())).is_err());
}

#[test]
fn streams_can_be_read_on_every_thread_of_the_callers_rayon_pool() {
    let sandbox = Sandbox::new();
    let engine = engine(&sandbox, "model");
    let answers = rayon::broadcast(|_| {
        let stream = engine.translate_stream(["Paul muss das Buch lesen."], &Options::default());
        stream.unwrap().next().unwrap().unwrap().text
    });
    assert!(answers.iter().all(|answer| answer == "Paul must read the book."));
}

#[test]
fn a_deadline_stops_a_transformer_and_a_hybrid_after_a_few_lines() {
    for (fixture, model, target) in [("nmt-1", "model", "en"), ("hybrid-1", ".", "fr")] {
        let sandbox = Sandbox::of_fixture(fixture);
        let engine = Engine::with_threads(Model::open(sandbox.path(model)).unwrap(), 1).unwrap();
        let deadline = Instant::now() + Duration::from_millis(500);
        let options = options(|it| {
            (it.deadline, it.target_language) = (Some(deadline), Some(target.to_owned()));
        });
        // The first line that is translated takes until the deadline.
        let lines = std::iter::repeat_n("zwei eins", 200);
        let results = engine.stream_candidates(lines, &options, move |_, _| {
            thread::sleep(deadline.saturating_duration_since(Instant::now()));
        });
        let errors = results.unwrap().filter_map(|(_, result)| result.err());
        assert!(errors.filter(|error| error.kind() == ErrorKind::TimedOut).count() >= 200 - 16);
    }
}

#[test]
fn alternatives_differ_as_text_and_not_only_as_tokens() {
    let sandbox = Sandbox::empty();
    // Output is capitalized, so at the start of a line `phone` and `Phone` read the same.
    let targets = ["We buy the phone.", "We buy the Phone.", "We sell it."];
    let sources = ["Wir kaufen das Telefon.", "Wir kaufen das Telefon.", "Wir verkaufen es."];
    sandbox.write_lines("a.de", &sources);
    sandbox.write_lines("a.en", &targets);
    sandbox.ok(
        "train --src a.de --tgt a.en --dev-src a.de --dev-ref a.en --no-rerank --iterations 0 \
        --skip-checks --out model",
    );
    let engine = engine(&sandbox, "model");
    let tokenized = sandbox.pipe("decode --model model --nbest 50", "Telefon\n").succeeds().stdout;
    let found = engine.translate(&["Telefon"], &options(|it| it.nbest = 50)).remove(0).unwrap();
    let mut texts: BTreeSet<_> = found.alternatives.iter().map(|it| &it.text).collect();
    texts.insert(&found.text);
    assert_eq!(texts.len(), found.alternatives.len() + 1);
    assert!(texts.len() < tokenized.lines().count(), "{tokenized}");
}

#[test]
fn a_transformer_and_a_hybrid_translate_as_the_program_does() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    let (transformer, lines) = (engine(&sandbox, "model"), sandbox.lines("dev.de"));
    assert_eq!(transformer.model().target_languages(), ["de", "en", "fr"]);
    let error = transformer.translate(&lines, &Options::default()).remove(0).unwrap_err();
    assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains("de, en, fr"));
    let to_english = options(|it| (it.target_language, it.nbest) = (Some("en".to_owned()), 3));
    let found = translate(&transformer, &lines, &to_english);
    assert_eq!(
        texts(&found),
        sandbox
            .ok("nmt translate --device cpu --model model --to en dev.de")
            .lines()
            .collect::<Vec<_>>()
    );
    assert!(found.iter().all(|it| it.alternatives.len() == 2 && !it.links.is_empty()));

    let sandbox = Sandbox::of_fixture("hybrid-1");
    let (hybrid, lines) =
        (engine(&sandbox, "."), ["drei vier fünf", "", "zwei eins"].map(String::from));
    let found = translate(&hybrid, &lines, &options(|it| it.nbest = 44));
    assert_eq!(texts(&found), ["trois quatre cinq", "", "deux un"]);
    let model = hybrid.model();
    let mut translator = model.translator();
    assert!(
        lines.iter().zip(&found).all(|(line, it)| translator.translate(line).unwrap() == it.text)
    );
    // The Transformer's own candidates and the splices have no derivation, and still get links.
    let alternatives = found.iter().flat_map(|it| &it.alternatives);
    assert!(alternatives.filter(|it| !it.text.is_empty()).all(|it| !it.links.is_empty()));
}

#[test]
fn training_has_the_settings_of_the_command() {
    let sandbox = Sandbox::new();
    let pairs = sandbox.lines("train.de").into_iter().zip(sandbox.lines("train.en"));
    sandbox.write_lines(
        "pairs.tsv",
        &pairs.map(|(de, en)| format!("x\t{en}\t{de}")).collect::<Vec<_>>(),
    );
    sandbox.ok("train --bitext pairs.tsv --columns 3,2 --from de --to en --pretokenized --lowercase \
        --no-split --seed 5 --views 2 --max-gaps 1 --min-count 2 --min-gapped-count 3 --order 3 \
        --prune 0,0,1 --classes 7 --metric chrf --iterations 1 --without rarity,Swap --held-out 60 \
        --spare-dev --fast --beam 20 --max-span 9 --max-jump 4 --max-translations 6 --out by-command");

    let mut training = Training::from_bitext_without_dev(sandbox.path("pairs.tsv"));
    training.columns = Some("3,2".parse().unwrap());
    (training.source_language, training.target_language) = (Some("de".into()), Some("en".into()));
    (training.pretokenized, training.lowercase, training.split_unknown) = (true, true, false);
    (training.seed, training.views, training.max_gaps) = (5, 2, 1);
    (training.min_count, training.min_gapped_count) = (2, Some(3));
    (training.order, training.prune, training.classes) = (Some(3), "0,0,1".parse().ok(), 7);
    (training.metric, training.iterations) = (hiero::TuningMetric::Chrf, 1);
    training.without = vec!["rarity".into(), "Swap".into()];
    (training.held_out, training.spare_dev, training.fast, training.beam) =
        (60, true, true, Some(20));
    (training.max_span, training.max_jump, training.max_translations) = (Some(9), Some(4), Some(6));
    training.run(sandbox.path("by-library"), &|_| {}).unwrap();
    assert!(sandbox.files("by-library") == sandbox.files("by-command"));

    training.views = 0;
    let error = training.run(sandbox.path("never"), &|_| {}).unwrap_err();
    assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains("views is 0"));
    assert!(!sandbox.path("never.partial").exists());
}

#[test]
fn one_file_of_pairs_trains_the_model_that_two_files_do() {
    let sandbox = Sandbox::new();
    let pairs = sandbox.lines("train.de").into_iter().zip(sandbox.lines("train.en"));
    sandbox
        .write_lines("pairs", &pairs.map(|(de, en)| format!("{de} ||| {en}")).collect::<Vec<_>>());
    let path = |name| sandbox.path(name);
    let translations = [
        Training::from_bitext(path("pairs"), path("dev.de"), [path("dev.en")]),
        Training::new(path("train.de"), path("train.en"), path("dev.de"), [path("dev.en")]),
    ]
    .map(|mut training| {
        (training.pretokenized, training.rerank, training.iterations) = (true, false, 1);
        sandbox.remove("new");
        training.run(path("new"), &|_| {}).unwrap();
        sandbox.ok("decode --model new --nbest 5 dev.de")
    });
    assert_eq!(translations[0], translations[1]);
}

#[test]
fn without_the_cli_feature_it_depends_on_no_command_line() {
    let mut tree = Command::new(env!("CARGO"));
    tree.args("tree --locked --offline --package hiero --no-default-features --edges normal --prefix none".split(' '));
    let output = tree.current_dir(repository()).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let packages: Vec<_> = text.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(packages.contains(&"hiero-neural"), "{}", String::from_utf8_lossy(&output.stderr));
    for name in ["clap", "console", "indicatif", "askama", "hiero-cli", "hiero-report", "tch"] {
        assert!(!packages.contains(&name), "{name}");
    }
}
