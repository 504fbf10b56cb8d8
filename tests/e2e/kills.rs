//! A command that is killed at any moment leaves its earlier output or the whole new one, and the
//! same call then finishes as if nothing had happened.

use std::process::Stdio;
use std::time::Instant;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::sandbox::{Files, PARTS, Sandbox, TRAIN_FEW};

const KILLS: usize = 12;
/// The shell's status for a command that SIGKILL ended.
const KILLED: i32 = 137;

/// The system calls that make, move or remove a name. Each kind of processor has only some.
const CHANGES: &str = "mkdir mkdirat linkat rename renameat renameat2 unlink unlinkat rmdir";

fn without_leftovers(mut files: Files) -> Files {
    files.retain(|name, _| !name.to_string_lossy().contains(".partial"));
    files
}

/// `is_sound` judges what a kill leaves, given the files before the call and after a whole one.
fn assert_survives(call: &str, is_sound: impl Fn(&Sandbox, &Files, [&Files; 2]) -> bool) {
    let whole = Sandbox::new();
    let (before, start) = (whole.files("."), Instant::now());
    whole.ok(call);
    let (duration, after) = (start.elapsed(), whole.files("."));
    assert!(before != after);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..KILLS {
        let sandbox = Sandbox::new();
        let mut child = sandbox.command(call).stderr(Stdio::null()).spawn().unwrap();
        // Most is written towards the end.
        std::thread::sleep(duration.mul_f64(random.random::<f64>().sqrt()));
        child.kill().unwrap();
        child.wait().unwrap();
        let left = without_leftovers(sandbox.files("."));
        assert!(is_sound(&sandbox, &left, [&before, &after]), "{call}");
        let has_begun_anew = left == before;
        sandbox.ok(call);
        assert!(!has_begun_anew || without_leftovers(sandbox.files(".")) == after, "{call}");
    }
}

fn is_either(_: &Sandbox, left: &Files, whole: [&Files; 2]) -> bool {
    whole.contains(&left)
}

/// Kills `call` before each change that its main thread makes to a directory, and hands `check` what
/// is left. These moments are too short for a random kill to find. `faults` are flags of strace.
fn at_each_change(start: &Files, call: &str, faults: &str, check: impl Fn(&Sandbox)) {
    let mut kills = 0;
    for change in CHANGES.split(' ').filter(|change| !faults.contains(&format!("={change}:"))) {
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

/// A small model with the text for another, and the call that replaces it with that one.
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
    at_each_change(&start, &call, faults, |sandbox| {
        let left = sandbox.files("small");
        let is_set_aside = left.is_empty() && sandbox.files("small.partial/replaced") == old;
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
        at_each_change(&start, call, "", |sandbox| {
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
    assert_survives(&format!("{call} --memory 64M --out grammar.bin"), is_either);
}

#[test]
fn training() {
    let text = "--src train.de --tgt train.en --dev-src few-dev.de --dev-ref few-dev.en";
    assert_survives(&format!("train {text} --iterations 1 --held-out 50 --out model"), is_either);
}

#[test]
fn tuning() {
    let dev = "--src dev.de --ref dev.en --iterations 2 --beam 20";
    assert_survives(&format!("tune {PARTS} {dev} --out weights.txt"), is_either);
}
