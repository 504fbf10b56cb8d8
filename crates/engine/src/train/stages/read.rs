//! The `read` stage: reads, tokenizes and checks all the input of a training run, before any long
//! work, and separates the dev set from the training text.
//!
//! A *key* is the form under which the grammar knows a source token, such as its usual case.
//! Punctuation has no key in a model for speech.

use std::path::PathBuf;

use hiero_align::{Alignment, Link};
use hiero_corpus::checks::{
    check_language_model, check_monolingual, check_training, preprocessing_warning,
};
use hiero_corpus::{Corpus, ParallelCorpus, SentenceReader, Side};
use hiero_io::{Error, Result};
use hiero_lm::LanguageModel;
use hiero_tokenize::{is_class_token, unmarked};
use itertools::Itertools;

use crate::dev::checks::{lm_overlaps_dev, without_lm_overlap};
use crate::dev::files::{DevFiles, full_overlap_error};
use crate::dev::set::DevSet;
use crate::dev::split::DevSplit;
use crate::event::{Event, Observer};
use crate::model::system::Languages;
use crate::text::processing::TextProcessing;
use crate::train::alignment_check::check_token_positions;
use crate::train::stages::align::read_alignments;
use crate::train::text_preparation::{Cuts, WrittenCorpus};
use crate::train::training::{DevPaths, Training};
use crate::train::truecasing::truecased;

/// The number of lines that are sampled from a monolingual file to check its language and
/// tokenization.
const FORM_SAMPLE_LINES: usize = 10_000;

pub(crate) struct TrainingData {
    /// The parallel text, with a line for each pair of sentences. Its source side consists of keys,
    /// and its target side of tokens.
    pub corpus: ParallelCorpus,
    /// How many of the user's pairs it has, before they were cut into sentences.
    pub pair_count: usize,
    /// The languages that the settings or the training text name.
    pub languages: Option<Languages>,
    /// The text processing, with what was learned from the text.
    pub text: TextProcessing,
    pub dev: DevSet,
    /// Whether each line is withheld from the system that is tuned on `dev`, as in
    /// [`DevSplit::withheld`].
    pub withheld: Vec<bool>,
    /// The user's word alignments. If there are none, the `align` stage fills this in.
    pub alignments: Vec<Alignment>,
    /// The user's LM, if any.
    pub given_lm: Option<LanguageModel>,
    /// The target side followed by the monolingual text, or `None` if there is no monolingual text.
    pub all_target: Option<Corpus>,
}

impl TrainingData {
    /// The memory that it takes. If it has no alignments yet, this includes an estimate for `views`
    /// of them: one for each preprocessed copy of the corpus that will be aligned.
    pub fn bytes_in_memory(&self, views: usize) -> usize {
        let future_alignments = if self.alignments.is_empty() { views } else { 0 };
        self.corpus.bytes_in_memory()
            + future_alignments * Alignment::expected_bytes(&self.corpus)
            + self.alignments.iter().map(Alignment::bytes_in_memory).sum::<usize>()
            + self.all_target.as_ref().map_or(0, Corpus::bytes_in_memory)
    }

    /// The number of words of both sides of the parallel text.
    pub fn word_count(&self) -> usize {
        self.corpus.source().tokens().len() + self.corpus.target().tokens().len()
    }

    pub fn read(training: &Training, observer: Observer) -> Result<Self> {
        let (pairs, languages) = read_pairs(training, observer)?;
        let (text, written, tokens, mut cuts) = tokenize(training, pairs)?;
        let text = &text.fitted_to(tokens.target());
        let read_dev = |DevPaths { source, references }: &DevPaths| {
            let mut files = DevFiles::read(source, references)?;
            if written.as_ref().is_some_and(WrittenCorpus::is_escaped) {
                files.unescape();
            }
            files.prepare(text.reader(), text, training.metric).map(|dev| (files, dev))
        };
        let given_dev = training.dev.as_ref().map(read_dev).transpose()?;
        let alignments = read_given_alignments(training, written.as_ref(), &tokens, text)?;
        if !alignments.is_empty() {
            cuts = Cuts::default();
        }
        let lm = training.language_model.as_deref().map(LanguageModel::open).transpose()?;
        let all_target = read_monolingual(training, &tokens, text, observer)?;
        if !training.skip_checks {
            let lexicon = check_training(tokens.source(), tokens.target())?;
            given_dev
                .iter()
                .try_for_each(|(files, _)| files.check_pairing(text, Some(&lexicon)))?;
            if let Some((lm, path)) = lm.as_ref().zip(training.language_model.as_ref()) {
                // An LM from the output of `hiero tokenize` cannot have class tokens.
                let knows =
                    |word: &str| is_class_token(unmarked(word)) || !lm.is_unknown(lm.word(word));
                check_language_model(&path.display().to_string(), tokens.target(), knows)?;
            }
        }

        let (corpus, alignments) = with_keys(&tokens, &cuts, &alignments, text)?;
        warn_of_skipped(&corpus, observer);
        let DevSplit { dev, withheld } = match given_dev {
            None => DevSplit::from_training_text(
                &tokens,
                all_target.as_ref(),
                |line| match &written {
                    Some(written) => written.pair(line),
                    None => {
                        [tokens.source(), tokens.target()].map(|side| side.words(line).join(" "))
                    }
                },
                text,
                training.metric,
                observer,
            ),
            Some((files, dev)) => {
                files.warn_if_source_form_differs(&corpus, text, observer);
                // A Transformer cannot be rebuilt without some pairs, so a hybrid drops the pairs
                // that overlap from the dev set.
                let may_withhold = training.transformer.is_none();
                let (name, all_target) = (files.name(), all_target.as_ref());
                let split =
                    DevSplit::from_given(dev, name, &tokens, all_target, may_withhold, observer);
                if !may_withhold && split.dev.sentences.is_empty() {
                    return Err(full_overlap_error(name));
                }
                // The user's LM cannot be rebuilt either, so the dev sentences that it has seen are
                // dropped. If lines are withheld, the `hold out` stage replaces such an LM instead.
                match lm.as_ref().filter(|_| !training.skip_checks && split.withheld.is_empty()) {
                    Some(lm) if lm_overlaps_dev(lm, &split.dev) => {
                        let unseen = without_lm_overlap(&split.dev, [lm]);
                        files.report_overlap(&split.dev, &unseen, observer)?;
                        DevSplit { dev: unseen, ..split }
                    }
                    _ => split,
                }
            }
        };
        let all_target = all_target.map(|all| cuts.cut_side(&all, 1).into_owned());
        let lines =
            cuts.lines(tokens.len()).enumerate().filter(|&(index, _)| corpus.pair(index).is_some());
        let pair_count = lines.map(|(_, line)| line).dedup().count();
        let (text, withheld) = (text.clone(), cuts.spread(&withheld));
        Ok(Self {
            corpus,
            pair_count,
            languages,
            text,
            dev,
            withheld,
            alignments,
            given_lm: lm,
            all_target,
        })
    }
}

/// Reads the parallel text, as tokens if it is pretokenized, and finds its languages.
fn read_pairs(
    training: &Training,
    observer: Observer,
) -> Result<(ParallelCorpus, Option<Languages>)> {
    let text = training.text_processing();
    let (pairs, notes) =
        training.bitext().read(training.wanted_languages(), |line| match text.pretokenized {
            true => text.form().tokens(line).into(),
            false => line.into(),
        })?;
    notes.warning().inspect(|warning| observer(Event::Warning(warning)));
    if notes.languages.is_none() {
        training.check_both_languages()?;
    }
    Ok((pairs, notes.languages.map(|(from, to)| Languages { from, to }).or(training.languages())))
}

/// Tokenizes the parallel text. Raw text also gives its conventions, its lines as they were written,
/// and the places to cut its pairs into sentences.
fn tokenize(
    training: &Training,
    pairs: ParallelCorpus,
) -> Result<(TextProcessing, Option<WrittenCorpus>, ParallelCorpus, Cuts)> {
    let text = training.text_processing();
    if text.pretokenized {
        return Ok((text, None, pairs, Cuts::default()));
    }
    let written = WrittenCorpus::new(pairs);
    let text = written.with_conventions(text);
    let (tokens, cuts) = written.tokenize(&text)?;
    Ok((text, Some(written), tokens, cuts))
}

/// Reads the user's word alignments, and makes them count `tokens`.
fn read_given_alignments(
    training: &Training,
    written: Option<&WrittenCorpus>,
    tokens: &ParallelCorpus,
    text: &TextProcessing,
) -> Result<Vec<Alignment>> {
    let Some(written) = written.filter(|_| !training.alignments.is_empty()) else {
        return read_alignments(&training.alignments, tokens);
    };
    let plain = written.plain_tokens(text)?;
    let convert = |(alignment, path): (Alignment, &PathBuf)| {
        if !training.skip_checks {
            check_token_positions(&alignment, path, &plain, text)?;
        }
        Ok(written.convert_links(&alignment, tokens, text))
    };
    read_alignments(&training.alignments, &plain)?
        .into_iter()
        .zip(&training.alignments)
        .map(convert)
        .collect()
}

/// Warns of the pairs that training skips, because a side is empty or too long.
pub fn warn_of_skipped(corpus: &ParallelCorpus, observer: Observer) {
    if let Some(skipped) = corpus.skipped() {
        observer(Event::Warning(&skipped.to_string()));
    }
}

/// The target side followed by the monolingual text, if there is any.
fn read_monolingual(
    training: &Training,
    tokens: &ParallelCorpus,
    text: &TextProcessing,
    observer: Observer,
) -> Result<Option<Corpus>> {
    let (target, mut all_target) = (tokens.target(), None);
    for path in &training.monolingual {
        let all = all_target.get_or_insert_with(|| target.clone());
        let (start, mut reader) = (all.len(), SentenceReader::open(path, Side::Target)?);
        all.append(&mut reader, |line| text.target_reader().tokens(line).into())?;
        if all.len() == start {
            return Err(Error::file(path.display(), "the file is empty"));
        }
        let sample = (start..all.len()).step_by((all.len() - start).div_ceil(FORM_SAMPLE_LINES));
        let sample =
            Corpus::from_lines(reader.name(), sample.map(|line| all.words(line).join(" ")));
        if !training.skip_checks {
            check_monolingual(&sample, tokens.source(), target)?;
        }
        preprocessing_warning(target, &sample).inspect(|warning| observer(Event::Warning(warning)));
    }
    Ok(all_target)
}

/// Cuts the pairs into sentences, replaces the source tokens by their keys, and removes those that
/// have none. A corpus that has alignments has no cuts. The links to a removed token are dropped,
/// and later positions shift: if token 1 is removed, the links `0-0 1-1 2-2` become `0-0 1-2`.
fn with_keys(
    tokens: &ParallelCorpus,
    cuts: &Cuts,
    alignments: &[Alignment],
    text: &TextProcessing,
) -> Result<(ParallelCorpus, Vec<Alignment>)> {
    let source_tokens = cuts.cut_side(tokens.source(), 0);
    let keys: Vec<Option<String>> =
        source_tokens.vocabulary().iter().map(|token| text.key(token)).collect();
    let source =
        source_tokens.map_words(source_tokens.sentences(), |token| keys[token.index()].as_deref());
    let mut source = source.with_outline(source_tokens.outline());
    if text.is_truecased() {
        source = truecased(&source, text.source.case_mapping);
    }
    let mut shifted = vec![Alignment::default(); alignments.len()];
    for (line, sentence) in source_tokens.sentences().enumerate() {
        let kept: Vec<usize> = (0..sentence.len())
            .filter(|&position| keys[sentence[position].index()].is_some())
            .collect();
        let shift = |link: &Link| {
            Some(Link { source: kept.binary_search(&link.source.into()).ok()? as u16, ..*link })
        };
        for (shifted, alignment) in shifted.iter_mut().zip(alignments) {
            shifted.push(alignment.links(line).iter().filter_map(shift));
        }
    }
    Ok((ParallelCorpus::new(source, cuts.cut_side(tokens.target(), 1).into_owned())?, shifted))
}
