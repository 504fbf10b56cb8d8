//! Chooses a model's beam, so that the search is spent where it pays.
//!
//! Languages of like word order are translated as well with a tenth of the beam that others need.
//! BLEU on a dev set is too noisy to show that, but search errors are not. A beam's *loss* is how
//! much lower its best translations score than those of a wider beam, for each source word and in
//! units of the LMs' total weight.

use hiero_decoder::Request;
use hiero_io::Result;
use hiero_tokenize::Line;
use itertools::Itertools;

use crate::dev::set::DevSet;
use crate::event::{Event, Observer};
use crate::model::system::System;
use crate::translate::engine::Engine;

const NARROW: usize = 100;
const MEDIUM: usize = 200;
const USUAL: usize = 400;
const WIDE: usize = 1000;
/// The most that a narrower beam may lose against the usual one. That costs about 0.1 BLEU.
const MAX_NARROWING_LOSS: f64 = 0.008;
/// If the usual beam loses more against the wide one, the search is still far from its best. That is
/// so where most sentences need long reordering, as from Japanese.
const MAX_USUAL_LOSS: f64 = 0.0055;
/// The dev set is sampled down to about so many words. With less than a tenth of them, the beam is
/// left as it is.
const SAMPLE_WORDS: usize = 5000;

/// Gives `system` the narrowest beam that loses little on `dev`.
pub(crate) fn choose_beam(system: &mut System, dev: &DevSet, observer: Observer) -> Result<()> {
    if dev.token_count() < SAMPLE_WORDS / 10 {
        return Ok(());
    }
    let sample = dev.sentences.iter().step_by(dev.token_count().div_ceil(SAMPLE_WORDS));
    let sample = sample.map(|sentence| &sentence.source).collect_vec();
    let [narrow, medium, usual] = mean_scores(system, &sample, [NARROW, MEDIUM, USUAL])?;
    let beam = if usual - narrow <= MAX_NARROWING_LOSS {
        NARROW
    } else if mean_scores(system, &sample, [WIDE])?[0] - usual > MAX_USUAL_LOSS {
        WIDE
    } else if usual - medium <= MAX_NARROWING_LOSS {
        MEDIUM
    } else {
        USUAL
    };
    system.decoder.limits.beam = beam;
    observer(Event::Note(&format!("beam: {beam}")));
    Ok(())
}

/// The score of the best translations of `lines` at each of the `beams`, in the units of a loss.
fn mean_scores<const N: usize>(
    system: &System,
    lines: &[&Line],
    beams: [usize; N],
) -> Result<[f64; N]> {
    // The beams are tried on one sentence after another, so that its rules are scored only once.
    let scores = Engine::for_system(system).with_workers(|system, workers| {
        let systems = beams.map(|beam| {
            let mut system = system.clone();
            system.decoder.limits.beam = beam;
            system
        });
        workers.map(lines, |worker, line| {
            systems
                .each_ref()
                .map(|system| worker.decode(system, line, Request::default()).0[0].score)
        })
    })?;
    let words: usize = lines.iter().map(|line| line.tokens.len()).sum();
    let unit = words.max(1) as f64 * f64::from(system.decoder.total_lm_weight());
    Ok(std::array::from_fn(|index| {
        scores.iter().map(|scores| f64::from(scores[index])).sum::<f64>() / unit
    }))
}
