//! `hiero-nmt serve`: the long-lived process behind a hybrid model. It ends with its input.

use hiero_console::print;
use hiero_nbest::Question;
use hiero_text::{Error, Result};
use itertools::Itertools;
use serde_json::json;

use super::{DirectionFlags, ModelFlag};
use crate::backend::Backend;
use crate::beam::Search;
use crate::translator::Translator;

#[derive(clap::Args)]
pub(super) struct Serve {
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    direction: DirectionFlags,
}

impl Serve {
    pub fn run(self, backend: Backend) -> Result<()> {
        let (model, weights) = self.model.open(backend)?;
        let (from, to) = self.direction.within(&model)?;
        if from == to {
            return Err(Error::Invalid("--from and --to name one language".to_owned()));
        }
        let mut translator = Translator::new(&model, &weights, Search::GREEDY);
        let text = model.manifest.text;
        print(json!(text))?;
        let subwords = |lines: &[String]| {
            let all = lines.iter().map(|tokens| model.subwords(&text.retokenized(tokens)));
            all.collect::<Result<Vec<_>, _>>().map_err(Error::Invalid)
        };
        for line in std::io::stdin().lines() {
            let question = line.and_then(|line| Ok(serde_json::from_str(&line)?));
            match question.map_err(|cause| Error::io("standard input", cause))? {
                Question::Translate(count, sources) => {
                    translator.search.beam = count;
                    let lists = translator.translate(&subwords(&sources)?, to).into_iter();
                    let texts = lists.map(|list| list.into_iter().map(|one| one.tokens).collect());
                    print(json!(texts.collect::<Vec<Vec<_>>>()))?;
                }
                Question::Score(lists) => {
                    let (sources, lists): (Vec<_>, Vec<_>) = lists.into_iter().unzip();
                    let lists: Vec<_> = lists.iter().map(|list| subwords(list)).try_collect()?;
                    let lists = subwords(&sources)?.into_iter().zip(lists).collect_vec();
                    let [forward, reverse] = [(to, false), (from, true)]
                        .map(|(to, is_reversed)| translator.score_lists(&lists, to, is_reversed));
                    let scores = forward.into_iter().zip(reverse).map(|(forward, reverse)| {
                        ([forward.log_probability, reverse.log_probability], forward.details())
                    });
                    print(json!(scores.collect_vec()))?;
                }
            }
        }
        Ok(())
    }
}
