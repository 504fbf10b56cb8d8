//! A command that is killed at any moment leaves its earlier output or the whole new one, and the
//! same call then finishes as if nothing had happened.

use std::process::Stdio;
use std::time::Instant;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::sandbox::{Files, GRAMMAR_AND_LM, Sandbox, TRAIN_FEW};

const KILLS: usize = 12;
/// The shell's status for a command that SIGKILL ended.
const KILLED: i32 = 137;

/// The system calls that create, rename or remove a directory entry. Each processor architecture
/// has only some of them.
const DIRECTORY_SYSCALLS: &str =
    "mkdir mkdirat linkat rename renameat renameat2 unlink unlinkat rmdir";

fn without_partial_files(mut files: Files) -> Files {
    files.retain(|name, _| !name.to_string_lossy().contains(".partial"));
    files
}

/// Kills `call` at random moments, and then runs it again. `is_valid` checks the files that a kill
/// leaves, given the files before the call and those after an uninterrupted one.
fn assert_survives(call: &str, is_valid: impl Fn(&Sandbox, &Files, [&Files; 2]) -> bool) {
    let whole = Sandbox::new();
    let (before, start) = (whole.files("."), Instant::now());
    whole.ok(call);
    let (duration, after) = (start.elapsed(), whole.files("."));
    assert!(before != after);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..KILLS {
        let sandbox = Sandbox::new();
        let mut child = sandbox.command(call).stderr(Stdio::null()).spawn().unwrap();
        // The square root favours late moments, because most output is written towards the end.
        std::thread::sleep(duration.mul_f64(random.random::<f64>().sqrt()));
        child.kill().unwrap();
        child.wait().unwrap();
        let left = without_partial_files(sandbox.files("."));
        assert!(is_valid(&sandbox, &left, [&before, &after]), "{call}");
        let restarts_from_scratch = left == before;
        sandbox.ok(call);
        assert!(
            !restarts_from_scratch || without_partial_files(sandbox.files(".")) == after,
            "{call}"
        );
    }
}

fn is_old_or_new(_: &Sandbox, left: &Files, whole: [&Files; 2]) -> bool {
    whole.contains(&left)
}

/// Kills `call` before each change that its main thread makes to a directory, and calls `check` on
/// what is left. These moments are too short for a random kill to hit. `faults` has further flags
/// for strace, which inject errors.
fn kill_at_each_change(start: &Files, call: &str, faults: &str, check: impl Fn(&Sandbox)) {
    let mut kills = 0;
    for change in
        DIRECTORY_SYSCALLS.split(' ').filter(|change| !faults.contains(&format!("={change}:")))
    {
        for number in 1.. {
            let sandbox = Sandbox::with(start);
            let kill = format!("--inject=?{change}:signal=KILL:when={number}");
            let run = sandbox.shell(&format!(
                "strace -f -o /dev/null {faults} '{kill}' \"$HIERO\" {call} --threads 1; exit"
            ));
            if run.status != Some(KILLED) {
                run.succeeds();
                break;
            }
            eprintln!("killed before {change} number {number}");
            check(&sandbox);
            kills += 1;
        }
    }
    assert!(kills > 0, "{call}");
}

/// Returns the files of a small model and its training text, and a call that replaces it with a
/// different model.
fn small_model() -> (Files, String) {
    let sandbox = Sandbox::new();
    let call = format!("{TRAIN_FEW} --views 1 --classes 0 --no-rerank --beam 10 --out small");
    sandbox.ok(&format!("{call} --order 2"));
    let mut files = sandbox.files(".");
    files.retain(|name, _| name.starts_with("small") || name.to_string_lossy().starts_with("few"));
    (files, call)
}

fn assert_replaces_a_model(faults: &str) {
    let (start, call) = small_model();
    let whole = Sandbox::with(&start);
    let old = whole.files("small");
    whole.ok(&call);
    kill_at_each_change(&start, &call, faults, |sandbox| {
        // The run has locked the old model against learning, with an empty file.
        let files = |name| {
            let mut files = sandbox.files(name);
            files.retain(|name, bytes| !(name.ends_with("learned.lock") && bytes.is_empty()));
            files
        };
        let left = files("small");
        let is_set_aside = left.is_empty() && files("small.partial/replaced") == old;
        assert!(left == old || left == whole.files("small") || is_set_aside && !faults.is_empty());
        let rerun = format!("strace -f -o /dev/null {faults} \"$HIERO\" {call}");
        sandbox.shell(&rerun).succeeds();
        assert!(sandbox.files(".") == whole.files("."));
    });
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs strace")]
fn training_at_each_change() {
    assert_replaces_a_model("");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs strace")]
fn training_at_each_change_where_directories_cannot_be_exchanged() {
    assert_replaces_a_model("--inject=renameat2:error=EINVAL");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs strace")]
fn tuning_and_undoing_at_each_change_leave_the_old_model_or_the_new() {
    let sandbox = Sandbox::new();
    // This changes the settings and the weights, and removes the reranker.
    let tune = "tune --model model --src few-dev.de --ref few-dev.en --iterations 0 --without Swap";
    let undo = "tune --model model --undo";
    let lists = |sandbox: &Sandbox| sandbox.ok("decode --model model --nbest 2 few-dev.de");
    let (untuned, old) = (sandbox.files("."), lists(&sandbox));
    sandbox.ok(tune);
    let (tuned, new) = (sandbox.files("."), lists(&sandbox));
    assert!(old != new && !sandbox.path("model/reranker.bin").exists());
    for (start, call) in [(untuned, tune), (tuned, undo)] {
        kill_at_each_change(&start, call, "", |sandbox| {
            assert!([&old, &new].contains(&&lists(sandbox)));
            sandbox.ok(tune);
            assert_eq!(lists(sandbox), new);
            sandbox.ok(undo);
            assert_eq!(lists(sandbox), old);
        });
    }
}

#[test]
fn extraction() {
    let call = "extract --src train.de --tgt train.en --align train.align --max-gaps 1";
    assert_survives(&format!("{call} --memory 64M --out grammar.bin"), is_old_or_new);
}

#[test]
fn training() {
    let text = "--src train.de --tgt train.en --dev-src few-dev.de --dev-ref few-dev.en";
    assert_survives(
        &format!("train {text} --iterations 1 --held-out 50 --out model"),
        is_old_or_new,
    );
}

#[test]
fn tuning() {
    let dev = "--src dev.de --ref dev.en --iterations 2 --beam 20";
    assert_survives(&format!("tune {GRAMMAR_AND_LM} {dev} --out weights.txt"), is_old_or_new);
}
