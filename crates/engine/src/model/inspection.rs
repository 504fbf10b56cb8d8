//! Describes the files of a model, for `hiero info`. Each file is read to its end, and verified as
//! far as its format allows.
//!
//! The *manifest* is `model.toml`, which lists the other files. A *hybrid* is a statistical system
//! with a Transformer, and a *first leg* is a pivot model's system into the pivot language.

use std::fs;
use std::path::{Path, PathBuf};

use hiero_grammar::Grammar;
use hiero_io::store::{self, Format, Store};
use hiero_io::{Error, Input, Result, read_settings, tensors};
use hiero_lm::LanguageModel;
use hiero_neural::files as transformer;
use hiero_neural::files::{CHECKPOINT, PLAN};
use hiero_rerank::Reranker;
use serde::Serialize;
use serde_json::{Value, json};

use crate::model::files::{
    FIRST_LEG, GRAMMAR, HYBRID, JOURNAL, MANIFEST, RERANKER, WEIGHTS, file_path,
};
use crate::model::journal::{self, Journal};
use crate::model::manifest::{FORMAT_KEY, Manifest};
use crate::model::opening::LoadScope;
use crate::model::system::System;

/// The kinds of file that use hiero's checksummed binary format, the *store*.
const STORE_FORMATS: [Format; 5] = [
    hiero_grammar::FORMAT,
    hiero_grammar::PART_FORMAT,
    hiero_lm::FORMAT,
    hiero_rerank::FORMAT,
    hiero_align::FORMAT,
];

/// The description of a file that passed its checks.
#[derive(Serialize)]
pub struct Inspected {
    /// Its path.
    pub file: String,
    /// What it holds, such as `grammar`.
    pub kind: &'static str,
    /// The version of its format, or `None` if the format is not hiero's.
    pub version: Option<u32>,
    /// Its size in bytes.
    pub bytes: u64,
    /// Whether the file contains a checksum of itself, which has been verified.
    pub checksum: bool,
    /// Its settings, or the counts of what it holds.
    pub contents: Value,
}

/// Verifies and describes the files at `path`, which is a model's directory or one binary or ARPA
/// file.
pub fn inspect(path: &Path) -> Result<Vec<Inspected>> {
    if !path.is_dir() {
        return Ok(vec![inspect_binary_or_arpa(path)?]);
    }
    let files: Vec<PathBuf> = if transformer::is_transformer(path) {
        let checkpoint = Some(path.join(CHECKPOINT)).filter(|path| path.exists());
        transformer::MODEL.map(|name| path.join(name)).into_iter().chain(checkpoint).collect()
    } else {
        let manifest = Manifest::read(path)?;
        let journals = [path.join(JOURNAL), path.join(FIRST_LEG).join(JOURNAL)];
        let mut files = manifest.files(path)?;
        files.extend(journals.into_iter().filter(|path| path.exists()));
        // Opening checks that the files belong together.
        let system = System::from_manifest(path, &manifest, LoadScope::Statistical)?;
        if manifest.hybrid.is_some() {
            manifest.check_transformer(path)?;
            manifest.check_file(
                path,
                HYBRID,
                Reranker::open(&file_path(path, HYBRID))?.checksum(),
            )?;
        }
        let owner = |file: &Path| match &system.first_leg {
            Some(first_leg) if file.starts_with(path.join(FIRST_LEG)) => &**first_leg,
            _ => &system,
        };
        return files.iter().map(|file| inspect_model_file(file, Some(owner(file)))).collect();
    };
    files.iter().map(|file| inspect_model_file(file, None)).collect()
}

/// Inspects a file in a model's directory, whose name shows its kind. `system` is the system that
/// the file belongs to, or `None` for a Transformer alone.
fn inspect_model_file(path: &Path, system: Option<&System>) -> Result<Inspected> {
    let directory = path.parent().expect("it is in a directory");
    let bytes = || fs::read(path).map_err(|cause| Error::io(path.display(), cause));
    let [settings, subwords, weights] = transformer::MODEL;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let description = match &*name {
        MANIFEST => {
            Description::of_settings("settings", json!(Manifest::read(directory)?), FORMAT_KEY)
        }
        JOURNAL => {
            let contents = json!({"pairs": Journal::new(directory)?.read_all()?.len()});
            let version = Some(journal::FORMAT_VERSION);
            return Description { kind: "learned pairs", version, contents }.of_file(path, true);
        }
        WEIGHTS => {
            let weights = system.expect("only a system has this file").decoder.weights();
            let names = weights.names().iter().cloned();
            // Through decimal text, since widening to `f64` would turn 0.1 into 0.10000000149….
            let values = weights.values().iter().map(|value| value.to_string().parse::<f64>().ok());
            Description {
                kind: "feature weights",
                version: Some(hiero_nbest::WEIGHTS_FORMAT),
                contents: Value::from_iter(names.zip(values)),
            }
        }
        name if name == settings => {
            let format @ (version_key, _) = transformer::FORMAT;
            let settings = read_settings(directory, name, "hiero Transformer", format)?;
            Description::of_settings("Transformer settings", settings, version_key)
        }
        name if name == subwords => {
            let json: Value = serde_json::from_slice(&bytes()?).map_err(|cause| {
                Error::file(path.display(), format!("truncated, or not JSON: {cause}"))
            })?;
            let count = json["subwords"]["vocab"].as_object().map(|vocabulary| vocabulary.len());
            Description { kind: "subwords", version: None, contents: json!({"subwords": count}) }
        }
        name if name == weights || name == CHECKPOINT => {
            let bytes = bytes()?;
            let read = tensors::read(&path.display().to_string(), &bytes)?;
            transformer::check_weights_match(directory, &read.details)?;
            let values: usize =
                read.tensors.iter().map(|tensor| tensor.bytes.len() / size_of::<f32>()).sum();
            let contents = json!({"values": values});
            let description =
                Description { kind: "tensors", version: Some(read.version), contents };
            return description.of_file(path, true);
        }
        _ => return inspect_binary_or_arpa(path),
    };
    description.of_file(path, false)
}

/// The fields of [`Inspected`] that depend on the kind of file.
struct Description {
    kind: &'static str,
    version: Option<u32>,
    contents: Value,
}

impl Description {
    /// Describes a file of `settings`, which has its format version under `version_key`.
    fn of_settings(kind: &'static str, mut settings: Value, version_key: &str) -> Self {
        let version =
            settings.as_object_mut().and_then(|fields| fields.shift_remove(version_key)?.as_u64());
        Self { kind, version: version.map(|version| version as u32), contents: settings }
    }

    fn of_file(self, path: &Path, has_checksum: bool) -> Result<Inspected> {
        let Self { kind, version, contents } = self;
        let bytes = path.metadata().map_err(|cause| Error::io(path.display(), cause))?.len();
        Ok(Inspected {
            file: path.display().to_string(),
            kind,
            version,
            bytes,
            checksum: has_checksum,
            contents,
        })
    }
}

fn inspect_binary_or_arpa(path: &Path) -> Result<Inspected> {
    if !path.is_file() {
        path.metadata().map_err(|cause| Error::io(path.display(), cause))?;
        return Err(Error::file(path.display(), "name a file or a directory, and not a pipe"));
    }
    let lm_contents = || {
        let lm = LanguageModel::open(path)?;
        Ok::<_, Error>(
            json!({"ngrams": lm.ngram_counts(), "over_classes": lm.is_over_classes(), "quantized": lm.is_quantized()}),
        )
    };
    if !Input::open(path)?.starts_with(store::MAGIC)? {
        let contents = lm_contents()?;
        // Only a KenLM binary gives no counts of n-grams.
        let (kind, contents) = match contents["ngrams"][0] {
            Value::Null => ("KenLM binary, whose contents cannot be checked", json!({})),
            _ => (hiero_lm::FORMAT.kind, contents),
        };
        return Description { kind, version: None, contents }.of_file(path, false);
    }
    let Format { kind, version } = Store::open_any(path, &STORE_FORMATS)?.format();
    let contents = if kind == hiero_lm::FORMAT.kind {
        lm_contents()?
    } else if kind == hiero_grammar::FORMAT.kind {
        let grammar = Grammar::open(path)?;
        json!({
            "rules": grammar.rule_count(),
            "indexed": grammar.is_indexed(),
            "contains_training_text": grammar.contained_pairs() > 0,
            "training_pairs_contained": grammar.contained_pairs(),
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
    Description { kind, version: Some(version), contents }.of_file(path, true)
}

/// Whether `path` is a manifest, a file that the manifest beside it lists, or a Transformer's file.
/// Commands refuse to overwrite those. The manifest is read as plain text, so that a damaged or
/// newer model is protected too.
pub(crate) fn is_part_of_model(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_listed = |manifest: String| match &*name {
        MANIFEST | GRAMMAR | WEIGHTS | JOURNAL => true,
        RERANKER => manifest.contains("reranked = true"),
        HYBRID => manifest.contains("[hybrid]"),
        _ => manifest.contains(&format!("\"{name}\"")),
    };
    let has_transformer_name =
        transformer::MODEL.contains(&&*name) || [CHECKPOINT, PLAN].contains(&&*name);
    fs::read_to_string(path.with_file_name(MANIFEST)).is_ok_and(is_listed)
        || (has_transformer_name && path.parent().is_some_and(transformer::is_transformer))
}
