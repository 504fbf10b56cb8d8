//! All the input of a training run, read and checked before any long work.

use hiero_align::{Alignment, Link};
use hiero_lm::LanguageModel;
use hiero_text::{Corpus, Error, ParallelCorpus, Result, SentenceReader, Side};

use crate::dev_set::DevSet;
use crate::event::Observer;
use crate::preparation::Preparation;
use crate::steps::{read_alignments, warn_of_skipped};
use crate::{Event, Training};

pub(crate) struct TrainingData {
    /// The source side is as the grammar will know it.
    pub corpus: ParallelCorpus,
    pub dev: DevSet,
    /// The user's alignments, if any.
    pub alignments: Vec<Alignment>,
    /// The user's LM, if any.
    pub lm: Option<LanguageModel>,
    /// The target side and the monolingual text, if there is any of the latter.
    pub all_target: Option<Corpus>,
}

impl TrainingData {
    /// With the alignments that training will add, if there are none yet.
    pub fn bytes_in_memory(&self, views: usize) -> usize {
        let to_come = if self.alignments.is_empty() { views } else { 0 };
        self.corpus.bytes_in_memory()
            + to_come * Alignment::expected_bytes(&self.corpus)
            + self.alignments.iter().map(Alignment::bytes_in_memory).sum::<usize>()
            + self.all_target.as_ref().map_or(0, Corpus::bytes_in_memory)
    }

    pub fn read(training: &Training, text: Preparation, observer: Observer) -> Result<Self> {
        let tokens = training.text.read(|line| text.tokens(line).into())?;
        let dev = DevSet::read(&training.dev_source, &training.dev_references, text)?;
        let alignments = read_alignments(&training.alignments, &tokens)?;
        let lm = training.language_model.as_deref().map(LanguageModel::open).transpose()?;
        let mut all_target = None;
        for path in &training.monolingual {
            let all = all_target.get_or_insert_with(|| tokens.target().clone());
            let before = all.len();
            all.append(&mut SentenceReader::open(path, Side::Target)?, |line| {
                text.tokens(line).into()
            })?;
            if all.len() == before {
                return Err(Error::file(path.display(), "the file is empty"));
            }
        }
        if !alignments.is_empty() && !text.pretokenized {
            observer(Event::Warning(
                "the alignments are read as positions in the output of `hiero tokenize`; \
                 if they are for the words between spaces, add --pretokenized",
            ));
        }
        let (corpus, alignments) = with_keys(&tokens, &alignments, text)?;
        warn_of_skipped(&corpus, observer);
        Ok(Self { corpus, dev, alignments, lm, all_target })
    }
}

/// Replaces the source tokens by their keys. Links to tokens that have none go, and the rest move up.
fn with_keys(
    tokens: &ParallelCorpus,
    alignments: &[Alignment],
    text: Preparation,
) -> Result<(ParallelCorpus, Vec<Alignment>)> {
    let written = tokens.source();
    let keys: Vec<Option<String>> = written.vocabulary().iter().map(|it| text.key(it)).collect();
    let source = written.respell(written.sentences(), |token| keys[token.index()].as_deref());
    let source = source.with_outline(written.outline());
    let mut moved = vec![Alignment::default(); alignments.len()];
    for (line, sentence) in written.sentences().enumerate() {
        let kept: Vec<usize> = (0..sentence.len())
            .filter(|&position| keys[sentence[position].index()].is_some())
            .collect();
        let place = |link: &Link| {
            Some(Link { source: kept.binary_search(&link.source.into()).ok()? as u16, ..*link })
        };
        for (moved, alignment) in moved.iter_mut().zip(alignments) {
            moved.push(alignment.links(line).iter().filter_map(place));
        }
    }
    Ok((ParallelCorpus::new(source, tokens.target().clone())?, moved))
}
