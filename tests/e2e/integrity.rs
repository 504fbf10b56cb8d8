//! A model file that is damaged, from another model or overwritten never affects a translation, and
//! all commands that write a model take the same lock.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::pipes::with_timeout;
use crate::sandbox::{Sandbox, TRAIN_FEW};

const DECODE: &str = "decode --model model raw/test.de";
const TUNE: &str = "tune --model model --src raw/dev.de --ref raw/dev.en --iterations 0 --beam 9";

/// A sandbox with a second model, `other/`, whose files have the same names as those of `model/`.
fn two_models() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "train --src train.de --tgt train.en --dev-src dev.de --dev-ref dev.en --pretokenized \
        --order 3 --classes 20 --without rarity --iterations 0 --out other",
    );
    assert!(sandbox.files("other").keys().eq(sandbox.files("model").keys()));
    sandbox
}

#[test]
fn damage_in_a_file_of_any_size_is_found() {
    let sandbox = Sandbox::new();
    // Padding before the section table makes the grammar file larger than any that a test could
    // train.
    let mut bytes = sandbox.bytes("grammar.bin");
    let trailer = bytes.len() - 20;
    let table = u64::from_le_bytes(bytes[trailer..][..8].try_into().unwrap()) as usize;
    let padding = 65 << 20;
    bytes[trailer..][..8].copy_from_slice(&((table + padding) as u64).to_le_bytes());
    bytes.splice(table..table, std::iter::repeat_n(0, padding));
    let checked = bytes.len() - 12;
    let mut checksum = flate2::Crc::new();
    checksum.update(&bytes[..checked]);
    bytes[checked..][..4].copy_from_slice(&checksum.sum().to_le_bytes());
    sandbox.write("large", &bytes);
    let decode = |grammar| sandbox.run(&format!("decode --grammar {grammar} --lm lm.bin test.de"));
    assert_eq!(decode("large").succeeds().stdout, decode("grammar.bin").stdout);
    for place in [table / 2, table + padding / 2] {
        bytes[place] ^= 4;
        sandbox.write("large", &bytes);
        assert_eq!(decode("large").fails(&["large", "damaged"]).stdout, "");
        bytes[place] ^= 4;
    }
}

#[test]
fn random_damage_to_any_file_is_an_error_that_names_it_or_changes_nothing() {
    let sandbox = Sandbox::new();
    let call = "decode --model model --nbest 2 few-dev.de";
    let (expected, mut random) = (sandbox.ok(call), Xoshiro256PlusPlus::seed_from_u64(1));
    for (name, whole) in sandbox.files("model") {
        let name = name.to_str().unwrap();
        for _ in 0..if name.ends_with(".bin") { 5 } else { 60 } {
            let mut bytes = whole.clone();
            bytes[random.random_range(0..whole.len())] ^= 1 << random.random_range(0..8);
            sandbox.write(format!("model/{name}"), bytes);
            let run = sandbox.run(call);
            if run.status != Some(0) || run.stdout != expected {
                assert_eq!(run.fails(&[name]).stdout, "");
            }
        }
        sandbox.write(format!("model/{name}"), whole);
    }
}

#[test]
fn a_file_from_another_model_is_named() {
    let sandbox = two_models();
    for (name, own) in sandbox.files("model") {
        let name = name.to_str().unwrap();
        sandbox.write(format!("model/{name}"), sandbox.bytes(&format!("other/{name}")));
        for call in [DECODE, TUNE, "info model", "combine --model model --then other --out x"] {
            assert_eq!(sandbox.run(call).fails(&[name, "another model"]).stdout, "");
        }
        if name == "grammar.bin" {
            for call in ["grammar export model", "grammar filter model --src test.de --out x"] {
                sandbox.run(call).fails(&[name, "another model"]);
            }
        }
        sandbox.write(format!("model/{name}"), own);
    }
    sandbox.write("model/lm.bin", sandbox.bytes("model/class-lm.bin"));
    sandbox.run(DECODE).fails(&["model/lm.bin"]);
}

#[test]
fn a_pivot_knows_its_first_system() {
    let sandbox = crate::pivot::legs();
    sandbox.ok("combine --model de-en --then en-fr --out chain");
    let tune = "tune --model chain/bridge --src dev.de --ref dev.en";
    sandbox.run(tune).fails(&["chain/bridge", "pivot model"]);
    // A pivot holds copies of its legs, so overwriting the original leaves the pivot intact.
    sandbox.write("de-en/grammar.bin", "");
    sandbox.ok("decode --model chain dev.de");
    sandbox.shell("cp en-fr/* chain/bridge").succeeds();
    sandbox.run("decode --model chain dev.de").fails(&["bridge/model.toml", "another model"]);
}

#[test]
fn other_line_ends_and_comments_change_nothing_and_an_edit_must_be_owned_up_to() {
    let sandbox = Sandbox::new();
    let expected = sandbox.ok(DECODE);
    for name in ["model/model.toml", "model/weights.txt"] {
        sandbox
            .write(name, format!("\u{feff}# mine\n{}", sandbox.text(name)).replace('\n', "\r\n"));
    }
    assert_eq!(sandbox.ok(DECODE), expected);
    let edited = sandbox.text("model/model.toml").replace("beam = 400", "beam = 1");
    sandbox.write("model/model.toml", &edited);
    sandbox.run(DECODE).fails(&["model.toml", "delete its line"]);
    sandbox.shell("cp -r model edited").succeeds();
    sandbox.ok(&format!("{TRAIN_FEW} --no-rerank --out edited"));
    sandbox.remove_checksum("model/model.toml");
    assert_eq!(sandbox.ok(DECODE), sandbox.ok(&format!("{DECODE} --beam 1")));
}

#[test]
fn an_edit_of_the_weights_takes_effect_or_is_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    let mut lines = sandbox.lines("model/weights.txt");
    let word_count = lines.iter_mut().find(|line| line.starts_with("WordCount")).unwrap();
    *word_count = "WordCount -20".to_owned();
    sandbox.write_lines("mine", &lines);
    let expected = sandbox.ok(&format!("{DECODE} --weights mine"));
    assert_ne!(expected, sandbox.ok(&format!("{DECODE} --no-rerank")));
    sandbox.write_lines("model/weights.txt", &lines);
    sandbox.run(DECODE).fails(&["weights.txt", "reranker", "--weights"]);
    sandbox.remove_checksum("model/weights.txt");
    sandbox.run(DECODE).fails(&["weights.txt", "reranker", "--no-rerank"]);
    assert_eq!(sandbox.ok(&format!("{DECODE} --no-rerank")), expected);
    sandbox.ok(TUNE);
    sandbox.ok(DECODE);
}

/// Starts a decoder, has it translate one line, runs the shell command `change`, and then sends it
/// the test set. Returns its exit status, its translations of the test set and its standard error.
fn decode_during_change(sandbox: Sandbox, change: String) -> (Option<i32>, String, String) {
    let mut command = sandbox.command("decode --model model");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    with_timeout(move || {
        let mut input = child.stdin.take().unwrap();
        let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
        writeln!(input, "Paul").unwrap();
        answers.next().unwrap().unwrap();
        sandbox.shell(&change).succeeds();
        input.write_all(&sandbox.bytes("raw/test.de")).unwrap();
        drop(input);
        let answers = answers.map(|line| line.unwrap() + "\n").collect();
        let output = child.wait_with_output().unwrap();
        (output.status.code(), answers, String::from_utf8(output.stderr).unwrap())
    })
}

#[test]
fn a_file_that_is_overwritten_under_a_running_decoder_is_named() {
    let files = two_models().files(".");
    for name in ["grammar.bin", "lm.bin", "class-lm.bin", "reranker.bin"] {
        let in_place = "printf 12345678 | dd bs=1 seek=9000 conv=notrunc of=model/NAME";
        let backdated = format!("touch -r model/NAME time; {in_place}; touch -r time model/NAME");
        for change in ["cp other/NAME model/NAME", ": > model/NAME", &backdated] {
            let (status, answers, said) =
                decode_during_change(Sandbox::with(&files), change.replace("NAME", name));
            let is_named =
                said.starts_with(&format!("error: model/{name}: the file was overwritten"));
            assert!(status == Some(1) && answers.is_empty() && is_named, "{change}: {said}");
        }
    }
}

#[test]
fn a_running_decoder_keeps_its_model_when_that_is_touched_moved_or_replaced() {
    let expected = Sandbox::new().ok(DECODE);
    let retrain = format!("\"$HIERO\" {TRAIN_FEW} --no-rerank --out model");
    for change in ["touch model/*", "mv lm.bin grammar.bin model", "rm -r model", &retrain] {
        let (status, answers, said) = decode_during_change(Sandbox::new(), change.to_owned());
        assert!(status == Some(0) && answers == expected, "{change}: {said}");
    }
}

#[test]
fn whoever_writes_a_model_shuts_out_all_others() {
    let sandbox = Sandbox::new();
    let before = sandbox.files("model");
    // Each `holder` takes the lock and then waits for input from a named pipe. Once it has opened
    // the pipe, the test knows that it holds the lock.
    sandbox.shell("mkfifo pipe; cp -r model copy").succeeds();
    let train = format!("{TRAIN_FEW} --out model");
    for holder in [train.replace("few.de", "pipe"), format!("{TUNE} --weights pipe")] {
        let mut child = sandbox.command(&holder).stderr(Stdio::null()).spawn().unwrap();
        let path = sandbox.path("pipe");
        let pipe = with_timeout(move || File::options().write(true).open(path).unwrap());
        for call in [
            &train,
            TUNE,
            "tune --model model --undo",
            "combine --model model --then model --out model",
            "grammar filter copy --src test.de --out model/grammar.bin",
        ] {
            sandbox.run(call).fails(&["model", "another run"]).before_long_work();
        }
        sandbox.ok(DECODE);
        drop(pipe);
        assert!(!child.wait().unwrap().success());
    }
    assert!(sandbox.files("model") == before);
}

#[test]
fn no_step_command_writes_over_a_part_of_a_model() {
    let sandbox = Sandbox::new();
    let before = sandbox.files("model");
    for call in [
        "lm build few.en --out model/lm.bin",
        "extract --src few.de --tgt few.en --align few.align --out model/grammar.bin",
        "tune --grammar grammar.bin --lm lm.bin --src dev.de --ref dev.en --out model/weights.txt",
        "align --src few.de --tgt few.en --out model/reranker.bin",
        "grammar filter grammar.bin --src test.de --out model/class-lm.bin",
        "grammar filter grammar.bin --src test.de --out model/grammar.bin",
    ] {
        sandbox.run(call).fails(&["model/", "part of a model"]).before_long_work();
    }
    assert!(sandbox.files("model") == before);
    sandbox.shell("cp -r model copy").succeeds();
    sandbox.ok("grammar filter model --src raw/test.de --out copy/grammar.bin");
    assert_eq!(sandbox.ok("decode --model copy raw/test.de"), sandbox.ok(DECODE));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs strace")]
fn every_rename_is_synced_before_the_command_ends() {
    let sandbox = Sandbox::new();
    let train = format!("{TRAIN_FEW} --no-rerank --out new/model");
    for call in ["lm build few.en --out lm.bin", TUNE, "tune --model model --undo", &train, &train]
    {
        let trace = "strace -f -y -o trace -e trace=fsync,?rename,?renameat,renameat2";
        sandbox.shell(&format!("{trace} \"$HIERO\" {call} --threads 1")).succeeds();
        let calls = sandbox.lines("trace");
        let renames = calls.iter().enumerate().filter(|(_, call)| call.contains(" rename"));
        assert!(renames.clone().count() > 0, "{call}");
        for (place, rename) in renames {
            let destination = sandbox.path(rename.split('"').nth(3).unwrap());
            let root = fs::canonicalize(sandbox.path(".")).unwrap();
            let directory = root.join(destination.parent().unwrap().strip_prefix(&root).unwrap());
            let synced = format!("<{}>", directory.components().as_path().display());
            let is_sync = |call: &String| call.contains(" fsync(") && call.contains(&synced);
            assert!(calls[place..].iter().any(is_sync), "{call}: {rename}");
        }
    }
}
