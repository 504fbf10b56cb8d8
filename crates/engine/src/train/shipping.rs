//! Makes a copy of a model that does not contain its training text, for giving to others.
//!
//! The rules that an indexed grammar would extract on demand are listed in a table, with the same
//! features, so the tuned weights and the reranker hold. Long rules and n-grams that occur once are
//! left out: they overlap, and most sentences could be pieced together from them.

use std::path::Path;

use hiero_corpus::Corpus;
use hiero_decoder::Decoder;
use hiero_grammar::write_table;
use hiero_io::scratch::Scratch;
use hiero_io::{Error, Result, create_directory, write_file};
use hiero_lm::{Estimate, LanguageModel, LmSettings};
use serde::Serialize;

use crate::event::{Event, Observer, progress};
use crate::model::files::{CLASS_LM, FIRST_LEG, GRAMMAR, TRANSFORMER, WORD_LM};
use crate::model::journal::has_pairs;
use crate::model::manifest::Manifest;
use crate::model::opening::LoadScope;
use crate::model::staging::StagedDirectory;
use crate::model::system::System;
use crate::model::writing::{copy_language_models, copy_transformer, write_tuned_files};

/// What [`ship`] reports.
#[derive(Clone, Copy, Serialize)]
pub struct Shipped {
    /// The number of rules in the copy's tables.
    pub rules: u64,
    /// The total size of its files.
    pub bytes: u64,
}

/// Copies the model in `directory` to `out`. Rules that were extracted fewer than `min_count` times
/// are left out, except those of a single word.
pub fn ship(directory: &Path, out: &Path, min_count: usize, observer: Observer) -> Result<Shipped> {
    if hiero_neural::files::is_transformer(directory) {
        let message =
            "this is a Transformer, which has no table of rules; copy it without its checkpoint";
        return Err(Error::file(directory.display(), message));
    }
    let manifest = Manifest::read(directory)?;
    if out.canonicalize().is_ok_and(|out| directory.canonicalize().is_ok_and(|own| own == out)) {
        return Err(Error::file(
            out.display(),
            "this is the model itself; name a new directory for its copy",
        ));
    } else if out.is_dir() && has_pairs(out)? {
        return Err(Error::file(
            out.display(),
            "this model has learned pairs, which a copy for shipping must not have; name a new directory",
        ));
    }
    let system =
        System::from_manifest(directory, &manifest, LoadScope::All(hiero_neural::Precision::Auto))?;
    if has_pairs(directory)? {
        observer(Event::Warning(
            "the pairs that the model has learned are text too, and are not copied; train on them to have their rules in the copy",
        ));
    }
    let staged = StagedDirectory::create(out)?;
    let mut rules = 0;
    if let Some(leg) = &system.first_leg {
        let (from, to) = (directory.join(FIRST_LEG), staged.path().join(FIRST_LEG));
        rules += copy_as_table(leg, Manifest::read(&from)?, [&from, &to], min_count, observer)?;
    }
    if manifest.hybrid.is_some() {
        copy_transformer(&directory.join(TRANSFORMER), &staged.path())?;
    }
    rules += copy_as_table(&system, manifest, [directory, &staged.path()], min_count, observer)?;
    // The files were copied by name, and another run may have replaced them since they were opened.
    System::open(&staged.path(), None, LoadScope::Statistical)?;
    let bytes = Manifest::read(&staged.path())?.total_bytes(&staged.path())?;
    staged.commit().map(|()| Shipped { rules, bytes })
}

/// Stores one leg, and returns the number of its rules.
fn copy_as_table(
    system: &System,
    manifest: Manifest,
    [from, to]: [&Path; 2],
    min_count: usize,
    observer: Observer,
) -> Result<u64> {
    observer(Event::Step("extract"));
    create_directory(to).map_err(|cause| Error::io(to.display(), cause))?;
    let (path, mut rules) = (to.join(GRAMMAR), 0);
    write_file(&path, |out| {
        write_table(&system.grammar, min_count, out, &progress(observer)).map(|count| rules = count)
    })?;
    let mut copy =
        System { grammar: hiero_grammar::Grammar::open(&path)?.into(), ..system.clone() };
    copy_language_models(&manifest, from, to)?;
    let (lms, names) = (system.decoder.language_models(), &manifest.parts.language_models);
    for (lm, name) in lms.iter().zip(names).filter(|(_, name)| *name != CLASS_LM) {
        let pruned = if name == WORD_LM { pruned_lm(system, lm)? } else { None };
        let Some(pruned) = pruned else {
            observer(Event::Warning(&format!(
                "the model does not have all the text of {name}, which is copied as it is; if that LM is not pruned, sentences can be pieced together from it"
            )));
            continue;
        };
        let size = |lm: &LanguageModel| lm.ngram_counts().iter().sum::<u64>();
        if size(&pruned) < size(lm) {
            write_file(&to.join(name), |out| pruned.write_binary(out))?;
        }
    }
    let lms =
        names.iter().map(|name| LanguageModel::open(&to.join(name))).collect::<Result<_>>()?;
    copy.decoder = Decoder::new(&*copy.grammar, lms)?;
    copy.decoder.set_weights(system.decoder.weights().values());
    copy.decoder.limits = system.decoder.limits;
    write_tuned_files(&copy, manifest, to).map(|_| rules)
}

/// An LM of the target text that `system` contains, without the n-grams of four words or more that
/// occur once. It is `None` if `lm` is of other text, which shows in its vocabulary.
fn pruned_lm(system: &System, lm: &LanguageModel) -> Result<Option<LanguageModel>> {
    let (grammar, mut text) = (&system.grammar, Corpus::new("the training text"));
    for target in grammar.contained_targets() {
        text.push(target.iter().map(|&id| grammar.target_words().word(id)));
    }
    // The LM also has its own three symbols, and the words of the pairs that training skipped.
    let extra_words = lm.ngram_counts()[0].checked_sub(text.vocabulary().len() as u64);
    if text.is_empty() || extra_words.is_none_or(|extra| extra > 3 + lm.ngram_counts()[0] / 10) {
        return Ok(None);
    }
    let thresholds = ["0", "0", "0", "1"][..lm.order().min(4)].join(",");
    let pruning = thresholds.parse().expect("they are valid");
    let settings = LmSettings { order: lm.order(), classes: 0, pruning, quantize: true };
    Estimate::new(&text, &settings, &Scratch::default(), &|_, _| {})?.into_model().map(Some)
}
