//! The programs under test. They belong to other packages, which `cargo test` does not rebuild for
//! this one, so they are built here, once, before the first test uses them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

static DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| {
    // This test program is TARGET/PROFILE/deps/NAME.
    let directory = env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let profile = directory.file_name().unwrap().to_str().unwrap().replace("debug", "dev");
    let mut cargo = Command::new(env!("CARGO"));
    // With --tests, the dependencies have the features that `cargo test` gave them, and are reused.
    cargo.args(["build", "--locked", "--bins", "--tests", "--profile", &profile]);
    cargo.arg("--target-dir").arg(directory.parent().unwrap());
    if cfg!(feature = "nmt") {
        cargo.args(["--workspace", "--features", "hiero-tests/nmt"]);
    }
    if cfg!(feature = "kenlm") {
        cargo.args(["--features", "hiero-tests/kenlm"]);
    }
    let output = cargo.current_dir(repository()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    directory
});

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The path of `hiero`, which is up to date. `hiero-nmt` is beside it.
pub fn binary() -> PathBuf {
    DIRECTORY.join("hiero")
}

#[test]
fn no_source_is_newer_than_the_programs_under_test() {
    let modified = |path: &Path| path.metadata().unwrap().modified().unwrap();
    for program in ["hiero"].into_iter().chain(cfg!(feature = "nmt").then_some("hiero-nmt")) {
        let program = binary().with_file_name(program);
        // Cargo lists a program's sources in a file beside it, in the form of a Makefile rule.
        let rule =
            std::fs::read_to_string(program.with_extension("d")).unwrap().replace("\\ ", "\0");
        let sources: Vec<_> =
            rule.split_whitespace().skip(1).map(|it| it.replace('\0', " ")).collect();
        assert!(sources.iter().any(|source| source.ends_with("engine/src/lib.rs")));
        for source in sources {
            assert!(modified(source.as_ref()) <= modified(&program), "{source}");
        }
    }
}
