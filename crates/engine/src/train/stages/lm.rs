//! The `lm` stage: estimates up to three language models.
//!
//! One is over the target side's words, one over its word classes, and one over the words of the
//! target side together with the monolingual text. The decoder's features are in that order.

use std::path::Path;

use hiero_corpus::Corpus;
use hiero_io::scratch::Scratch;
use hiero_io::{Error, Result, write_file};
use hiero_lm::{Estimate, LanguageModel, LmSettings, Pruning};
use itertools::Itertools;

use crate::event::{Event, Observer, progress, within};
use crate::model::files::{CLASS_LM, MONOLINGUAL_LM, WORD_LM};
use crate::train::components::{BuildContext, ComponentFile};
use crate::train::settings::TrainSettings;

/// The order of the LM over word classes.
const CLASS_ORDER: usize = 7;

/// Builds the LMs. `all_target` is `target` followed by the monolingual text, if there is any. The
/// user's own LM, `given`, takes the place of the LM over the words of `target`.
pub(crate) fn build_language_models(
    context: BuildContext,
    target: &Corpus,
    all_target: Option<&Corpus>,
    given: Option<&LanguageModel>,
) -> Result<Vec<ComponentFile>> {
    let TrainSettings { order, classes, ref prune, .. } = context.training.settings;
    let order = order.unwrap_or(TrainSettings::DEFAULT_ORDER);
    let over_words = |text: &Corpus| {
        let pruning = prune.clone().unwrap_or_else(|| Pruning::for_model(text, false));
        LmSettings { order, classes: 0, pruning, quantize: true }
    };
    // Each LM has an equal share of the progress, in the order in which one thread builds them.
    let names = [
        (classes > 0).then_some(CLASS_LM),
        given.is_none().then_some(WORD_LM),
        all_target.map(|_| MONOLINGUAL_LM),
    ];
    let names = names.into_iter().flatten().collect_vec();
    let build = |name, text: &Corpus, settings: &LmSettings| {
        let earlier = names.iter().take_while(|&&other| other != name).count() as f64;
        let share = 1.0 / names.len() as f64;
        let observer = within(context.observer, earlier * share..(earlier + 1.0) * share);
        let make = |path: &Path| {
            let estimate = estimate_lm(text, settings, context.scratch, &observer)?;
            write_file(path, |out| estimate.write_binary(out))
        };
        context.cached(name, (text, settings), make).map(|path| ComponentFile { name, path })
    };

    let build_word_lms = || {
        let word_lm = match given {
            None => build(WORD_LM, target, &over_words(target))?,
            Some(given) => {
                let path = context.cache.join(WORD_LM);
                write_file(&path, |out| given.write_binary(out))?;
                ComponentFile { name: WORD_LM, path }
            }
        };
        // This is a separate LM, so that tuning decides how far to trust text from another domain.
        let monolingual_lm = all_target.map(|text| build(MONOLINGUAL_LM, text, &over_words(text)));
        Ok::<_, Error>((word_lm, monolingual_lm.transpose()?))
    };
    let pruning = Pruning::for_model(target, true);
    let over_classes = LmSettings { classes, order: CLASS_ORDER, pruning, quantize: true };
    let build_class_lm = || (classes > 0).then(|| build(CLASS_LM, target, &over_classes));
    // Word clustering uses only one thread, so the word LMs are built meanwhile. Under a limit on
    // memory they wait, since each LM may use all of the memory that is left.
    let (class_lm, word_lms) = match context.scratch.room() {
        None => rayon::join(build_class_lm, build_word_lms),
        Some(_) => (build_class_lm(), build_word_lms()),
    };
    let (word_lm, monolingual_lm) = word_lms?;
    Ok([Some(word_lm), class_lm.transpose()?, monolingual_lm].into_iter().flatten().collect())
}

/// Estimates an LM, with a warning if `text` gives no Kneser-Ney discounts.
pub fn estimate_lm(
    text: &Corpus,
    settings: &LmSettings,
    scratch: &Scratch,
    observer: Observer,
) -> Result<Estimate> {
    let estimate = Estimate::new(text, settings, scratch, &progress(observer))?;
    // A class LM gets no warning. Every class is frequent, so its lower orders always fall back.
    if settings.classes == 0 && !estimate.fallback_orders.is_empty() {
        observer(Event::Warning(&format!(
            "{} is too small or too repetitive to estimate discounts for order {}; the LM uses fallback discounts there",
            text.name(),
            estimate.fallback_orders.iter().join(", ")
        )));
    }
    Ok(estimate)
}
