//! What the files of a model are. Each is read to its end, and checked as far as its format allows.

use std::fs;
use std::path::{Path, PathBuf};

use hiero_grammar::Grammar;
use hiero_io::store::{self, Format, Store};
use hiero_io::{Error, Input, Result, read_settings, tensors};
use hiero_lm::LanguageModel;
use hiero_neural::files as transformer;
use hiero_neural::files::CHECKPOINT;
use hiero_rerank::Reranker;
use serde::Serialize;
use serde_json::{Value, json};

use crate::model::files::{FIRST_LEG, GRAMMAR, HYBRID, MANIFEST, RERANKER, WEIGHTS, file_path};
use crate::model::manifest::{FORMAT, Manifest};
use crate::model::opening::Parts;
use crate::model::system::System;

const STORES: [Format; 5] = [
    hiero_grammar::FORMAT,
    hiero_grammar::PART_FORMAT,
    hiero_lm::FORMAT,
    hiero_rerank::FORMAT,
    hiero_align::FORMAT,
];

/// One sound file.
#[derive(Serialize)]
pub struct Inspected {
    /// Its path.
    pub file: String,
    /// What it holds, such as `grammar`.
    pub kind: &'static str,
    /// That of its format, unless the format is not hiero's.
    pub version: Option<u32>,
    /// Its size.
    pub bytes: u64,
    /// Whether it has a checksum, which then matches.
    pub checksum: bool,
    /// Its settings, or the counts of what it holds.
    pub contents: Value,
}

/// All the files at `path`: of a model, of a Transformer, or one binary or ARPA file.
pub fn inspect(path: &Path) -> Result<Vec<Inspected>> {
    if !path.is_dir() {
        return Ok(vec![binary(path)?]);
    }
    let files: Vec<PathBuf> = if transformer::is_transformer(path) {
        let checkpoint = Some(path.join(CHECKPOINT)).filter(|path| path.exists());
        transformer::MODEL.map(|name| path.join(name)).into_iter().chain(checkpoint).collect()
    } else {
        let manifest = Manifest::read(path)?;
        let files = manifest.files(path)?;
        // Opening checks that the files belong together.
        let model = System::of_manifest(path, &manifest, Parts::Statistical)?;
        if manifest.hybrid.is_some() {
            manifest.check_transformer(path)?;
            manifest.check_file(
                path,
                HYBRID,
                Reranker::open(&file_path(path, HYBRID))?.checksum(),
            )?;
        }
        let system = |file: &Path| match &model.first_leg {
            Some(first_leg) if file.starts_with(path.join(FIRST_LEG)) => &**first_leg,
            _ => &model,
        };
        return files.iter().map(|file| member(file, Some(system(file)))).collect();
    };
    files.iter().map(|file| member(file, None)).collect()
}

/// A file of a directory, which its name tells the kind of. `system` is the one that it is part of.
fn member(path: &Path, system: Option<&System>) -> Result<Inspected> {
    let directory = path.parent().expect("it is in a directory");
    let bytes = || fs::read(path).map_err(|cause| Error::io(path.display(), cause));
    let [settings, subwords, weights] = transformer::MODEL;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (kind, version, contents) = match &*name {
        MANIFEST => versioned("settings", json!(Manifest::read(directory)?), FORMAT.0),
        WEIGHTS => {
            let weights = system.expect("only a system has this file").decoder.weights();
            let names = weights.names().iter().cloned();
            let values = weights.values().iter().map(|it| it.to_string().parse::<f64>().ok());
            (
                "feature weights",
                Some(hiero_nbest::WEIGHTS_FORMAT),
                Value::from_iter(names.zip(values)),
            )
        }
        name if name == settings => {
            let version = transformer::FORMAT;
            versioned(
                "Transformer settings",
                read_settings(directory, name, "hiero Transformer", version)?,
                version.0,
            )
        }
        name if name == subwords => {
            let json: Value = serde_json::from_slice(&bytes()?).map_err(|cause| {
                Error::file(path.display(), format!("truncated, or not JSON: {cause}"))
            })?;
            (
                "subwords",
                None,
                json!({"subwords": json["subwords"]["vocab"].as_object().map(|all| all.len())}),
            )
        }
        name if name == weights || name == CHECKPOINT => {
            let bytes = bytes()?;
            let read = tensors::read(&path.display().to_string(), &bytes)?;
            transformer::check_belonging(directory, &read.details)?;
            let values: usize =
                read.tensors.iter().map(|it| it.bytes.len() / size_of::<f32>()).sum();
            return described(
                path,
                ("tensors", Some(read.version), json!({"values": values})),
                true,
            );
        }
        _ => return binary(path),
    };
    described(path, (kind, version, contents), false)
}

type Description = (&'static str, Option<u32>, Value);

fn versioned(kind: &'static str, mut settings: Value, key: &str) -> Description {
    let version = settings.as_object_mut().and_then(|all| all.shift_remove(key)?.as_u64());
    (kind, version.map(|version| version as u32), settings)
}

fn binary(path: &Path) -> Result<Inspected> {
    if !path.is_file() {
        path.metadata().map_err(|cause| Error::io(path.display(), cause))?;
        return Err(Error::file(path.display(), "name a file or a directory, and not a pipe"));
    }
    let of_lm = || {
        let lm = LanguageModel::open(path)?;
        Ok::<_, Error>(json!({"ngrams": lm.ngram_counts(), "over_classes": lm.is_over_classes()}))
    };
    if !Input::open(path)?.starts_with(store::MAGIC)? {
        let contents = of_lm()?;
        let description = match contents["ngrams"][0] {
            Value::Null => ("KenLM binary, whose contents cannot be checked", None, json!({})),
            _ => (hiero_lm::FORMAT.kind, None, contents),
        };
        return described(path, description, false);
    }
    let Format { kind, version } = Store::open_any(path, &STORES)?.format();
    let contents = if kind == hiero_lm::FORMAT.kind {
        of_lm()?
    } else if kind == hiero_grammar::FORMAT.kind {
        let grammar = Grammar::open(path)?;
        json!({
            "rules": grammar.rule_count(),
            "filtered": grammar.is_filtered(),
            "source_words": grammar.source_words().len(),
            "target_words": grammar.target_words().len(),
            "features": grammar.feature_names(),
        })
    } else if kind == hiero_rerank::FORMAT.kind {
        json!({"groups": Reranker::open(path)?.groups()})
    } else {
        json!({})
    };
    described(path, (kind, Some(version), contents), true)
}

fn described(
    path: &Path,
    (kind, version, contents): Description,
    checksum: bool,
) -> Result<Inspected> {
    let bytes = path.metadata().map_err(|cause| Error::io(path.display(), cause))?.len();
    Ok(Inspected { file: path.display().to_string(), kind, version, bytes, checksum, contents })
}

/// Whether `path` is a model's manifest or is listed in the one beside it, or is a Transformer's
/// file. It reads the manifest as plain text, so that it protects a damaged or newer model too.
pub fn is_part_of_model(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_listed = |manifest: String| match &*name {
        MANIFEST | GRAMMAR | WEIGHTS => true,
        RERANKER => manifest.contains("reranked = true"),
        HYBRID => manifest.contains("[hybrid]"),
        _ => manifest.contains(&format!("\"{name}\"")),
    };
    let has_transformer_name = transformer::MODEL.contains(&&*name) || name == CHECKPOINT;
    fs::read_to_string(path.with_file_name(MANIFEST)).is_ok_and(is_listed)
        || (has_transformer_name && path.parent().is_some_and(transformer::is_transformer))
}
