//! A command that is killed at a random moment leaves its earlier output or the whole new one,
//! and the same call then finishes as if nothing had happened.

use std::process::Stdio;
use std::time::Instant;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::sandbox::{Files, PARTS, Sandbox};

const KILLS: usize = 12;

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
    let dev = "--src few.de --ref few.en --iterations 2 --beam 20";
    assert_survives(&format!("tune {PARTS} {dev} --out weights.txt"), is_either);
    // In place, each file is whole, and the model works whichever of them are new.
    assert_survives(&format!("tune --model model {dev}"), |sandbox, left, whole| {
        sandbox.ok("decode --model model test.de");
        left.iter().all(|(name, bytes)| whole.iter().any(|files| files.get(name) == Some(bytes)))
    });
}
