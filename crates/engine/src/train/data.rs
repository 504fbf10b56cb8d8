//! All the input of a training run, read and checked before any long work.

use hiero_align::{Alignment, Link};
use hiero_corpus::checks::{check_language_model, check_monolingual, check_training, form_warning};
use hiero_corpus::{Corpus, ParallelCorpus, SentenceReader, Side};
use hiero_io::{Error, Result};
use hiero_lm::LanguageModel;
use itertools::Itertools;

use crate::dev::checks::{has_seen, unseen_by};
use crate::dev::files::{DevFiles, all_seen};
use crate::dev::set::DevSet;
use crate::dev::split::DevSplit;
use crate::event::{Event, Observer};
use crate::text::processing::TextProcessing;
use crate::train::given_links::check_positions;
use crate::train::stages::{read_alignments, warn_of_skipped};
use crate::train::training::{DevPaths, Training};

/// The lines of a monolingual file that show how it is tokenized.
const FORM_SAMPLE: usize = 10_000;

pub(crate) struct TrainingData {
    /// The source side is as the grammar will know it.
    pub corpus: ParallelCorpus,
    /// With what the target side shows.
    pub text: TextProcessing,
    pub dev: DevSet,
    /// As in [`DevSplit`].
    pub withheld: Vec<bool>,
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

    pub fn read(training: &Training, text: TextProcessing, observer: Observer) -> Result<Self> {
        let tokens = training.bitext().read(|line| text.tokens(line).into())?;
        let text = text.fitted_to(tokens.target());
        let read_dev = |DevPaths { source, references }: &DevPaths| {
            let files = DevFiles::read(source, references)?;
            files.prepare(text, training.metric).map(|dev| (files, dev))
        };
        let given_dev = training.dev.as_ref().map(read_dev).transpose()?;
        let alignments = read_alignments(&training.alignments, &tokens)?;
        let lm = training.language_model.as_deref().map(LanguageModel::open).transpose()?;
        let all_target = with_monolingual(training, &tokens, text, observer)?;
        if !training.skip_checks {
            let lexicon = check_training(tokens.source(), tokens.target())?;
            given_dev
                .iter()
                .try_for_each(|(files, _)| files.check_pairing(text, Some(&lexicon)))?;
            if let Some((lm, path)) = lm.as_ref().zip(training.language_model.as_ref()) {
                let knows = |word: &str| !lm.is_unknown(lm.word(word));
                check_language_model(&path.display().to_string(), tokens.target(), knows)?;
            }
            for (alignment, path) in alignments.iter().zip(&training.alignments) {
                check_positions((alignment, path), &tokens, text)?;
            }
        }

        let (corpus, alignments) = with_keys(&tokens, &alignments, text)?;
        warn_of_skipped(&corpus, observer);
        let DevSplit { dev, withheld } = match given_dev {
            None => {
                DevSplit::taken_from(&tokens, all_target.as_ref(), text, training.metric, observer)
            }
            Some((files, dev)) => {
                files.warn_if_unlike(&corpus, text, observer);
                // A Transformer cannot be made to forget pairs.
                let may_withhold = training.transformer.is_none();
                let given = (dev, files.name());
                let split =
                    DevSplit::of_given(given, &tokens, all_target.as_ref(), may_withhold, observer);
                if !may_withhold && split.dev.sentences.is_empty() {
                    return Err(all_seen(files.name()));
                }
                // The user's LM cannot be made to forget, but withholding replaces it if need be.
                match lm.as_ref().filter(|_| !training.skip_checks && split.withheld.is_empty()) {
                    Some(lm) if has_seen(lm, &split.dev, text) => {
                        let unseen = unseen_by(&split.dev, [lm], text);
                        files.report_seen(&split.dev, &unseen, observer)?;
                        DevSplit { dev: unseen, ..split }
                    }
                    _ => split,
                }
            }
        };
        Ok(Self { corpus, text, dev, withheld, alignments, lm, all_target })
    }
}

/// The target side followed by the monolingual text, if there is any.
fn with_monolingual(
    training: &Training,
    tokens: &ParallelCorpus,
    text: TextProcessing,
    observer: Observer,
) -> Result<Option<Corpus>> {
    let (target, mut all_target) = (tokens.target(), None);
    for path in &training.monolingual {
        let all = all_target.get_or_insert_with(|| target.clone());
        let (start, mut reader) = (all.len(), SentenceReader::open(path, Side::Target)?);
        all.append(&mut reader, |line| text.tokens(line).into())?;
        if all.len() == start {
            return Err(Error::file(path.display(), "the file is empty"));
        }
        let sample = (start..all.len()).step_by((all.len() - start).div_ceil(FORM_SAMPLE));
        let sample =
            Corpus::from_lines(reader.name(), sample.map(|line| all.words(line).join(" ")));
        if !training.skip_checks {
            check_monolingual(&sample, tokens.source(), target)?;
        }
        form_warning(target, &sample).inspect(|warning| observer(Event::Warning(warning)));
    }
    Ok(all_target)
}

/// Replaces the source tokens by their keys. Links to tokens that have none go, and the rest move up.
fn with_keys(
    tokens: &ParallelCorpus,
    alignments: &[Alignment],
    text: TextProcessing,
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
