//! The `hold out` stage: builds a system without some lines of the training text, so that it
//! translates them as it would new text. The `rerank` stage builds one for each of its folds too.
//!
//! The word alignments of the whole text are reused. Only the LMs and the grammar are built again.

use hiero_align::Alignment;
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_io::Result;
use hiero_lm::LanguageModel;
use itertools::Itertools;

use crate::event::within;
use crate::model::system::System;
use crate::train::components::BuildContext;
use crate::train::stages::extract::extract_grammar;
use crate::train::stages::lm::build_language_models;
use crate::train::stages::read::TrainingData;

/// The share of the time that the LMs take.
const LM_PROGRESS: f64 = 0.2;

/// A system with the weights and settings of `full_system`, whose grammar and LMs come from the
/// lines that are not `held_out`. Lines beyond the end of `held_out` are kept. `given_lm` takes the
/// place of the first LM, so it must not have been trained on the held-out lines.
pub(crate) fn system_without(
    context: BuildContext,
    held_out: &[bool],
    given_lm: Option<&LanguageModel>,
    full_system: &System,
    data: &TrainingData,
) -> Result<System> {
    let is_kept = |line: usize| held_out.get(line) != Some(&true);
    let kept = |corpus: &Corpus| corpus.select((0..corpus.len()).filter(|&line| is_kept(line)));
    let alignments = data.alignments.iter().map(|full| {
        let mut alignment = Alignment::default();
        (0..full.len())
            .filter(|&line| is_kept(line))
            .for_each(|line| alignment.push(full.links(line).iter().copied()));
        alignment
    });
    let corpus = ParallelCorpus::new(kept(data.corpus.source()), kept(data.corpus.target()))?;
    // This copy of the monolingual text is a temporary, so that it is freed before extraction.
    let lms = build_language_models(
        BuildContext { observer: &within(context.observer, 0.0..LM_PROGRESS), ..context },
        corpus.target(),
        data.all_target.as_ref().map(kept).as_ref(),
        given_lm,
    )?;
    let observer = &within(context.observer, LM_PROGRESS..1.0);
    let grammar =
        extract_grammar(BuildContext { observer, ..context }, &corpus, &alignments.collect_vec())?;
    let mut system = System::from_files(&grammar.path, &lms)?;
    system.decoder.set_weights(full_system.decoder.weights().values());
    system.decoder.limits = full_system.decoder.limits;
    system.set_text(&full_system.text);
    Ok(system)
}
