//! Chooses a model's beam, so that the search is spent where it pays.
//!
//! Languages of like word order are translated as well with a quarter of the beam that others need.
//! BLEU on a dev set is too noisy to show that, but search errors are not: the narrowest beam is
//! taken whose best translations score nearly as well as those of the widest.

use hiero_decoder::Request;
use hiero_io::Result;
use itertools::Itertools;

use crate::dev::set::DevSet;
use crate::event::{Event, Observer};
use crate::model::system::System;
use crate::translate::engine::Engine;

/// The beams that are tried below the system's own.
const NARROWER_BEAMS: [usize; 2] = [100, 200];
/// The most score that a beam may lose for each source word, in units of the LMs' total weight. A
/// loss of this size costs about 0.1 BLEU.
const MAX_LOSS: f64 = 0.008;
/// The dev set is sampled down to about so many words. With less than a tenth of them, the beam is
/// left as it is.
const SAMPLE_WORDS: usize = 5000;

/// Narrows the beam of `system` as far as that loses little on `dev`.
pub(crate) fn choose_beam(system: &mut System, dev: &DevSet, observer: Observer) -> Result<()> {
    if dev.token_count() < SAMPLE_WORDS / 10 {
        return Ok(());
    }
    let sample = dev.sentences.iter().step_by(dev.token_count().div_ceil(SAMPLE_WORDS));
    let sample = sample.map(|sentence| &sentence.source).collect_vec();
    let words: usize = sample.iter().map(|line| line.tokens.len()).sum();
    // The beams are tried on one sentence after another, so that its rules are scored only once.
    let scores = Engine::for_system(system).with_workers(|system, workers| {
        let mut systems = [(); 3].map(|()| system.clone());
        systems
            .iter_mut()
            .zip(NARROWER_BEAMS)
            .for_each(|(system, beam)| system.decoder.limits.beam = beam);
        workers.map(&sample, |worker, line| {
            systems
                .each_ref()
                .map(|system| f64::from(worker.decode(system, line, Request::default()).0[0].score))
        })
    })?;
    let loss = |index: usize| {
        let total: f64 =
            scores.iter().map(|scores| scores[NARROWER_BEAMS.len()] - scores[index]).sum();
        total / words.max(1) as f64 / f64::from(system.decoder.total_lm_weight())
    };
    let enough = NARROWER_BEAMS.into_iter().enumerate().find(|&(index, _)| loss(index) <= MAX_LOSS);
    system.decoder.limits.beam = enough.map_or(system.decoder.limits.beam, |(_, beam)| beam);
    observer(Event::Note(&format!("beam: {}", system.decoder.limits.beam)));
    Ok(())
}
