//! `hiero nmt rescore`: adds the Transformer's scores to N-best lists as features.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use hiero_io::{Error, Result};
use hiero_nbest::{ListFile, NbestList, with_features};
use hiero_neural::{CandidateList, DETAILED_SCORES, Model, NEURAL_SCORES, Translator};
use hiero_tokenize::Conventions;
use itertools::Itertools;

use super::flags::ModelFlag;
use crate::console::{Console, STDOUT};

/// Add the model's log probabilities, in both directions, to the features of N-best lists
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero nmt rescore --model nmt --from de --to en --src dev.de --nbest dev.nbest > scored.nbest"
)]
pub(super) struct Rescore {
    #[command(flatten)]
    pub model: ModelFlag,
    /// The source language
    #[arg(long, value_name = "LANGUAGE")]
    from: String,
    /// The candidates' language
    #[arg(long, value_name = "LANGUAGE")]
    to: String,
    /// The source text, raw or tokenized; JSON lists already contain it
    #[arg(long, value_name = "FILE")]
    src: Option<PathBuf>,
    /// The N-best lists, from hiero, Moses, cdec or Joshua
    #[arg(long, value_name = "FILE")]
    nbest: PathBuf,
    /// Score only the candidate given the source, and skip the reverse direction, which takes most
    /// of the time
    #[arg(long)]
    forward_only: bool,
    /// Also add NmtWholeWords, NmtExpectedSubwords and NmtObjection, the further scores that a
    /// hybrid uses
    #[arg(long)]
    detailed: bool,
}

/// The subwords of a list's source and of its candidates, whose languages have the two
/// `conventions`.
fn subwords(
    model: &Model,
    conventions: &[Conventions; 2],
    list: &NbestList,
) -> Result<CandidateList, String> {
    let is_neural_feature =
        |name: &str| NEURAL_SCORES.contains(&name) || DETAILED_SCORES.contains(&name);
    if let Some(name) = list.names.iter().find(|name| is_neural_feature(name)) {
        return Err(format!("the list has {name} already"));
    }
    // A pivot's list has the user's text in `input`, and the intermediate translation in `source`.
    let source = list
        .input
        .as_ref()
        .or(list.source.as_ref())
        .ok_or("the list does not have its source; give it with --src")?;
    Ok(CandidateList {
        source: model.encode_retokenized(source, &conventions[0])?,
        candidates: list
            .candidates
            .iter()
            .map(|candidate| model.encode_retokenized(&candidate.text, &conventions[1]))
            .try_collect()?,
    })
}

impl Rescore {
    pub fn run(&self, translator: &Translator, console: &Console) -> Result<()> {
        let model = &translator.model;
        let (from, to) = (model.manifest.language(&self.from)?, model.manifest.target(&self.to)?);
        if !self.forward_only {
            let remedy = |error| Error::Invalid(format!("{error}; add --forward-only"));
            model.manifest.target(&self.from).map_err(remedy)?;
        }
        let conventions = [from, to].map(|language| model.manifest.conventions(language));
        let mut file = ListFile::open_checked(&self.nbest, self.src.as_deref())?;
        let out = &mut BufWriter::new(io::stdout().lock());
        while let lists = file.next_batch()?
            && !lists.is_empty()
        {
            let encoded: Vec<_> = lists
                .iter()
                .map(|list| {
                    subwords(model, &conventions, list).map_err(|message| file.error(list, message))
                })
                .try_collect()?;
            let mut scores = vec![translator.score_candidates(&encoded, to)];
            if !self.forward_only {
                scores.push(translator.score_sources(&encoded, from));
            }
            for (at, line) in lists.iter().flat_map(|list| &list.lines).enumerate() {
                let mut features = NEURAL_SCORES
                    .into_iter()
                    .zip(scores.iter().map(|scores| scores[at].log_probability))
                    .collect_vec();
                if self.detailed {
                    features.extend(DETAILED_SCORES.into_iter().zip(scores[0][at].details()));
                }
                writeln!(out, "{}", with_features(line, &features))
                    .map_err(|cause| Error::io(STDOUT, cause))?;
            }
        }
        out.flush().map_err(|cause| Error::io(STDOUT, cause))?;
        file.finish()?.into_iter().for_each(|warning| console.warn(&warning));
        Ok(())
    }
}
