//! Text as people write it, with every kind of model. All sample text is model-written.

mod constraints;
mod conventions;
mod damage;
mod generated_lines;
mod spans;

use std::sync::LazyLock;

use crate::sandbox::{Files, Sandbox};

/// The German-English models that [`all_kinds`] has: a statistical system, one with a reranker, one
/// that hiero 0.1.0 stored, a Transformer, a hybrid, and a pivot that ends in the language it came
/// through.
const KINDS: [&str; 6] = ["model", "reranked", "released", "transformer", "hybrid", "pivot"];

static ALL_KINDS: LazyLock<Files> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    std::fs::rename(sandbox.path("model"), sandbox.path("reranked")).unwrap();
    sandbox.ok("train --src raw/train.de --tgt raw/train.en --dev-src raw/dev.de \
        --dev-ref raw/dev.en --no-rerank --out model");
    for (fixture, name) in [("default-1", "released"), ("nmt-2", "transformer")] {
        for (path, bytes) in Sandbox::of_fixture(fixture).files("model") {
            sandbox.write(sandbox.path(name).join(path), bytes);
        }
    }
    // On so little text, the statistical side of the hybrid needs its Transformer.
    for language in ["de", "en"] {
        let lines = sandbox.lines(&format!("raw/train.{language}"));
        sandbox.write_lines(&format!("raw/few.{language}"), &lines[..25]);
    }
    sandbox
        .ok("train --src raw/few.de --tgt raw/few.en --dev-src raw/dev.de --dev-ref raw/dev.en \
        --iterations 1 --nmt transformer --from de --to en --out hybrid");
    let dev = |flags| sandbox.ok(&format!("decode --model hybrid {flags} raw/dev.de"));
    assert_ne!(dev(""), dev("--no-rerank"));
    sandbox.write("raw/same.en", sandbox.text("raw/train.en"));
    sandbox.ok("train --src raw/train.en --tgt raw/same.en --dev-src raw/dev.en \
        --dev-ref raw/dev.en --iterations 0 --no-rerank --skip-checks --out second");
    sandbox.ok("combine --model model --then second --out pivot");
    sandbox.files(".")
});

/// A sandbox that has each of [`KINDS`].
fn all_kinds() -> Sandbox {
    Sandbox::with(&ALL_KINDS)
}

/// What `decode --model {model}` makes of `lines`. Flags may follow the model.
#[track_caller]
fn translate(sandbox: &Sandbox, model: &str, lines: &[impl AsRef<str>]) -> Vec<String> {
    sandbox.write_lines("input", lines);
    let to = if model.starts_with("transformer") { "--to en" } else { "" };
    sandbox.ok(&format!("decode --model {model} {to} input")).lines().map(str::to_owned).collect()
}

/// Asserts that each line of `cases` has its translation.
#[track_caller]
fn assert_translates(sandbox: &Sandbox, model: &str, cases: &[(&str, &str)]) {
    let (lines, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    assert_eq!(translate(sandbox, model, &lines), expected, "{model}");
}
