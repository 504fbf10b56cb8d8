//! Translates lines with a trained model.
//!
//! Each sentence is searched alone, and a long one in segments. Their N-best lists are joined rank
//! by rank: a line's kth translation is made of each part's kth.

use std::path::Path;
use std::sync::Arc;

use hiero_io::Result;
use hiero_metrics::BleuStatistics;
use hiero_nbest::{Candidate, compose_links, join_by_rank};
use hiero_tokenize::{Draft, Line};
use itertools::Itertools;
use rayon::prelude::*;

use crate::alignment::word_links;
use crate::backend::{Backend, SearchInput, SentencePair};
use crate::beam::{BeamSearch, Hypothesis};
use crate::cpu::{Cpu, CpuBackend};
use crate::guide::Guide;
use crate::learner::Device;
use crate::model::{Model, StoredWeights};
use crate::omissions::remove_omitting;
use crate::precision::Precision;
use crate::text::direction::Direction;
use crate::text::source::{NeuralSource, Segment};
use crate::vocabulary::{Language, SubwordId};

/// The feature names of a translation: its log probability, and its length in subwords, counting
/// one EOS for each segment.
pub const TRANSLATION_FEATURES: [&str; 2] = ["NmtLogProbability", "NmtLength"];

/// A model, and a back end that has its weights. Threads can share it.
pub struct Translator {
    /// The settings and subwords.
    pub model: Arc<Model>,
    /// The back end that runs the network.
    pub backend: Arc<dyn Backend>,
    /// The network whose attention links the words. Without one, translations have no links.
    pub aligner: Option<Arc<CpuBackend>>,
    /// The length penalty that was chosen for its weights.
    pub length_penalty: f32,
}

/// What is wanted of each line.
#[derive(Clone, Copy)]
pub struct NeuralRequest {
    /// How to search.
    pub search: BeamSearch,
    /// The most translations to return.
    pub nbest: usize,
    /// Whether they must have links even if the line can be written without.
    pub links: bool,
}

/// The translations of one line.
pub struct NeuralList {
    /// At least one, the best first, with their [`TRANSLATION_FEATURES`]. Their `part_ends` are the
    /// ends of the sentences.
    pub candidates: Vec<Candidate>,
    /// Whether the best reached the limit on length, and so was cut short.
    pub is_truncated: bool,
}

/// One translation of a sentence: a hypothesis for each of its segments.
type Choice<'a> = Vec<&'a Hypothesis>;

impl Translator {
    /// Opens the Transformer in `directory`, to run on the CPU in `precision`.
    pub fn open(directory: &Path, precision: Precision) -> Result<Self> {
        let model = Model::open(directory)?;
        let StoredWeights { values, length_penalty } = model.read_weights(directory)?;
        let own = Arc::new(Cpu::new(precision).own_backend(&model.architecture(), &values));
        Ok(Self { model: model.into(), backend: own.clone(), aligner: Some(own), length_penalty })
    }

    /// Opens the Transformer in `directory`, to run on `device`. Words are still linked on the CPU.
    pub fn open_on(directory: &Path, device: &dyn Device) -> Result<Self> {
        let model = Arc::new(Model::open(directory)?);
        let StoredWeights { values, length_penalty } = model.read_weights(directory)?;
        let aligner = Cpu::new(Precision::F32).own_backend(&model.architecture(), &values);
        Ok(Self {
            aligner: Some(aligner.into()),
            length_penalty,
            ..Self::without_links(&model, &values, device)
        })
    }

    /// A translator with `weights` on `device`, whose translations have no links.
    pub fn without_links(model: &Arc<Model>, weights: &[f32], device: &dyn Device) -> Self {
        Self {
            model: Arc::clone(model),
            backend: device.backend(&model.architecture(), weights),
            aligner: None,
            length_penalty: BeamSearch::default().length_penalty,
        }
    }

    /// The default search, with the model's own length penalty.
    pub fn default_search(&self) -> BeamSearch {
        BeamSearch { length_penalty: self.length_penalty, ..BeamSearch::default() }
    }

    /// Translates `lines`. Every candidate has each protected span, forced translation and number
    /// of its line exactly once.
    pub fn translate(
        &self,
        lines: &[&Line],
        direction: &Direction,
        request: NeuralRequest,
    ) -> Vec<NeuralList> {
        self.translate_with(lines.iter().map(|&line| (line, None)), direction, request)
    }

    /// Whether `line` is searched as one segment, and so can have a guide.
    pub fn can_guide(&self, line: &Line, direction: &Direction) -> bool {
        let [span] = &line.sentences[..] else { return false };
        NeuralSource::new(line.sentence(span.clone()), direction).segments.len() == 1
    }

    /// Like [`Self::translate`], with a guide for any line that [can have one](Self::can_guide). That
    /// line's features and scores include the guide's rewards.
    pub fn translate_with<'a>(
        &self,
        guided_lines: impl Iterator<Item = (&'a Line, Option<&'a Guide>)>,
        direction: &Direction,
        request: NeuralRequest,
    ) -> Vec<NeuralList> {
        let (mut lines, mut sources, mut guides) = (Vec::new(), Vec::new(), Vec::new());
        for (line, guide) in guided_lines {
            lines.push(line);
            for span in &line.sentences {
                let source = NeuralSource::new(line.sentence(span.clone()), direction);
                guides.extend(vec![guide; source.segments.len()]);
                sources.push((source, request.links || line.needs_links()));
            }
        }
        let segments = sources.iter().flat_map(|(source, _)| &source.segments).collect_vec();
        let mut found = self.search(&segments, &guides, direction, request).into_iter();
        let of_source = |(source, _): &(NeuralSource, bool)| {
            let mut lists = found.by_ref().take(source.segments.len()).collect_vec();
            // The network ends each segment as a sentence, though its source may go on.
            let inner = source.segments.iter().zip(&mut lists).dropping_back(1);
            for (_, list) in inner.filter(|(segment, _)| !self.ends_with_stop(&segment.subwords)) {
                for hypothesis in list.iter_mut().filter(|it| self.ends_with_stop(&it.ids)) {
                    hypothesis.ids.pop();
                }
            }
            lists
        };
        let found = sources.iter().map(of_source).collect_vec();
        let list = |((source, needs_links), found): (&(NeuralSource, bool), &Vec<_>)| {
            self.sentence_list(
                source,
                found,
                direction,
                NeuralRequest { links: *needs_links, ..request },
            )
        };
        let mut lists = sources.par_iter().zip(&found).map(list).collect::<Vec<_>>().into_iter();
        let join = |line: &&Line| {
            let lists = lists.by_ref().take(line.sentences.len()).collect_vec();
            let is_truncated = lists.iter().any(|list| list.is_truncated);
            let parts = line
                .sentences
                .iter()
                .zip(&lists)
                .map(|(span, list)| (span.start, &list.candidates[..]));
            let mut candidates = join_by_rank(&parts.collect_vec());
            // Length-normalized scores do not add up, so each is recomputed from the summed
            // features.
            for candidate in &mut candidates {
                // Where nothing was searched, the translation is EOS alone.
                let [log_probability, length] =
                    [0, 1].map(|index| candidate.features.get(index).copied().unwrap_or(0.0));
                candidate.features = vec![log_probability, length.max(1.0)];
                candidate.score = request.search.score(log_probability, length.max(1.0) as usize);
            }
            NeuralList { candidates, is_truncated }
        };
        lines.iter().map(join).collect()
    }

    /// Like [`Self::translate`], by way of the pivot language that `first` translates into. The
    /// links join each line to its final translations.
    pub fn translate_through(
        &self,
        lines: &[&Line],
        first: &Direction,
        to: Language,
        request: NeuralRequest,
    ) -> Vec<NeuralList> {
        let first_lines = lines.iter().map(|line| line.for_first_leg()).collect_vec();
        let links = request.links || lines.iter().any(|line| line.needs_links());
        let first_lists = self.translate(
            &first_lines.iter().collect_vec(),
            first,
            NeuralRequest { nbest: 1, links, ..request },
        );
        let pivots = lines
            .iter()
            .zip(&first_lists)
            .map(|(line, list)| line.for_second_leg(draft(line, &list.candidates[0])))
            .collect_vec();
        let second = Direction::new(&self.model, Some(first.to), to);
        let mut lists = self.translate(
            &pivots.iter().map(|(line, _)| line).collect_vec(),
            &second,
            NeuralRequest { links, ..request },
        );
        for ((list, first_list), (_, first_links)) in
            lists.iter_mut().zip(&first_lists).zip(&pivots)
        {
            list.is_truncated |= first_list.is_truncated;
            list.candidates.iter_mut().for_each(|candidate| {
                candidate.links = compose_links(first_links, &candidate.links)
            });
        }
        lists
    }

    /// The hypotheses of each of `segments`, best first, without those that lead only because they
    /// omit words.
    fn search(
        &self,
        segments: &[&Segment],
        guides: &[Option<&Guide>],
        direction: &Direction,
        request: NeuralRequest,
    ) -> Vec<Vec<Hypothesis>> {
        let sources = segments.iter().zip(guides);
        let sources =
            sources.map(|(segment, &guide)| SearchInput { source: &segment.subwords, guide });
        let mut lists = self.search_inputs(&sources.collect_vec(), direction.to, request.search);
        for (list, segment) in lists.iter_mut().zip(segments) {
            remove_omitting(list, segment, direction, request.search);
        }
        lists
    }

    /// Whether raw text of these `subwords` ends with a full stop.
    fn ends_with_stop(&self, subwords: &[SubwordId]) -> bool {
        let is_stop = |&id: &SubwordId| self.model.vocabulary.subword_text(id).trim() == ".";
        !self.model.manifest.text.pretokenized && subwords.last().is_some_and(is_stop)
    }

    /// The candidates of one sentence, from the hypotheses that were `found` for its segments.
    fn sentence_list(
        &self,
        source: &NeuralSource,
        found: &[Vec<Hypothesis>],
        direction: &Direction,
        request: NeuralRequest,
    ) -> NeuralList {
        let ranks = found.iter().map(Vec::len).fold(1, usize::max);
        let choice = |rank: usize| {
            found.iter().filter_map(|list| list.get(rank).or(list.last())).collect_vec()
        };
        let repaired = |choice: &Choice, links: &[(usize, usize)]| {
            let mut tokens = choice
                .iter()
                .map(|hypothesis| self.model.vocabulary.decode(&hypothesis.ids))
                .join(" ");
            if source.segments.is_empty() {
                tokens = source.line.joined();
            }
            let mut draft = Draft::new(&source.line, &tokens, links, &[]);
            let mut is_changed = draft.satisfy(&source.line);
            if !self.model.manifest.text.pretokenized {
                is_changed |= draft.keep_numbers(&source.line, &direction.numbers(&source.line));
            }
            (draft, is_changed)
        };
        // A hypothesis that obeys the constraints by itself reads better than one that is repaired.
        let (obedient, others): (Vec<_>, Vec<_>) =
            (0..ranks).map(choice).partition(|choice| !repaired(choice, &[]).1);
        let needs_links = request.links || obedient.is_empty();
        let choices = if obedient.is_empty() { others } else { obedient };
        let candidate = |choice: &Choice| {
            let links =
                if needs_links { self.links(source, choice, direction.to) } else { Vec::new() };
            let (draft, _) = repaired(choice, &links);
            let log_probability = choice.iter().map(|hypothesis| hypothesis.log_probability).sum();
            let length = choice.iter().map(|hypothesis| hypothesis.ids.len() + 1).sum::<usize>();
            Candidate {
                text: draft.tokens(),
                links: draft.links(),
                features: vec![log_probability, length as f32],
                ..Candidate::default()
            }
        };
        let is_at_limit = |(segment, hypothesis): (&Segment, &&Hypothesis)| {
            hypothesis.ids.len() == BeamSearch::max_output_lengths(&[&segment.subwords])[0]
        };
        NeuralList {
            candidates: choices
                .iter()
                .map(candidate)
                .unique_by(|it| it.text.clone())
                .take(request.nbest)
                .collect(),
            is_truncated: source.segments.iter().zip(&choices[0]).any(is_at_limit),
        }
    }

    /// The links between the tokens of `source` and the words of one of its translations.
    fn links(&self, source: &NeuralSource, choice: &Choice, to: Language) -> Vec<(usize, usize)> {
        if source.segments.is_empty() {
            return (0..source.line.tokens.len()).map(|position| (position, position)).collect();
        }
        let (mut links, mut words) = (Vec::new(), 0);
        for (aligner, (segment, hypothesis)) in
            self.aligner.iter().cartesian_product(source.segments.iter().zip(choice).collect_vec())
        {
            let pair =
                SentencePair { source: &segment.subwords, target: &hypothesis.ids, tag: to.tag() };
            let own = word_links(aligner, &self.model.vocabulary, pair, &segment.origins);
            links.extend(own.into_iter().map(|(source, target)| (source, words + target)));
            words += hiero_io::words(&self.model.vocabulary.decode(&hypothesis.ids)).count();
        }
        links
    }

    /// The BLEU statistics of the best of each of `lists`, which translate `lines`, against the
    /// `references` as the user wrote them.
    pub fn bleu_statistics(
        &self,
        lines: &[&Line],
        lists: &[NeuralList],
        direction: &Direction,
        references: &[String],
    ) -> Vec<BleuStatistics> {
        let (writer, bleu) = (direction.writer(), self.model.manifest.bleu(references));
        let statistics = |(line, list, reference): (&&Line, &NeuralList, &String)| {
            let written = writer.write(line, draft(line, &list.candidates[0]));
            bleu.references([reference.as_str()]).statistics(&written.text)
        };
        itertools::izip!(lines, lists, references).map(statistics).collect()
    }

    /// Runs beam search on `sources` without splitting them, and returns each one's hypotheses,
    /// best first.
    pub fn hypotheses(
        &self,
        sources: &[&[SubwordId]],
        to: Language,
        search: BeamSearch,
    ) -> Vec<Vec<Hypothesis>> {
        let inputs = sources.iter().map(|&source| SearchInput { source, guide: None });
        self.search_inputs(&inputs.collect_vec(), to, search)
    }

    fn search_inputs(
        &self,
        inputs: &[SearchInput],
        to: Language,
        search: BeamSearch,
    ) -> Vec<Vec<Hypothesis>> {
        let vocabulary = &self.model.vocabulary;
        let is_banned = |&id: &SubwordId| !vocabulary.may_output(id, search.restrict.then_some(to));
        let banned = (0..vocabulary.size() as SubwordId).filter(is_banned).collect_vec();
        self.backend.search(search, inputs, to.tag(), &banned)
    }
}

impl NeuralRequest {
    /// The best translation alone.
    pub fn best(search: BeamSearch) -> Self {
        Self { search, nbest: 1, links: false }
    }
}

fn draft(line: &Line, candidate: &Candidate) -> Draft {
    Draft::new(line, &candidate.text, &candidate.links, &candidate.part_ends)
}
