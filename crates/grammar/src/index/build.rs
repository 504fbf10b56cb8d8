//! Builds an indexed grammar from an aligned corpus, on all threads.
//!
//! The table's rules are written as they are counted, one batch of words after another, and only
//! their source sides stay in memory. The bytes do not depend on the number of threads.

use std::io::{self, Write};

use hiero_align::Alignment;
use hiero_corpus::checks::pair_fingerprints;
use hiero_corpus::{ParallelCorpus, StoredVocabulary, WordId, check_line_counts};
use hiero_io::scratch::Scratch;
use hiero_io::{Error, Progress, Result};
use itertools::Itertools;
use rayon::prelude::*;

use super::corpus::OwnedCorpus;
use super::extractor::{Extracting, Extractor, Index};
use super::memory::choose_pairs;
use super::settings::IndexSettings;
use super::stored::{StoredIndex, StoredText};
use super::suffix_array::{OwnedSuffixArray, PhraseRange, word_counts};
use super::target_counts::{TargetCounts, phrase_codes};
use crate::boundaries::AtomicBoundaryTable;
use crate::enumeration::{MAX_PHRASE_SOURCE_WORDS, Words};
use crate::extraction::{NO_RULES, expected_table_bytes};
use crate::features::extracted_features;
use crate::lexical_rows::OwnedRowIndex;
use crate::lexical_tables::LexicalEntry;
use crate::lexicon::{Lexicon, count_links};
use crate::orientation::BoundaryCounts;
use crate::per_side::PerSide;
use crate::phrase_pairs::ShortLink;
use crate::settings::ExtractSettings;
use crate::table::{EncodedRules, GrammarMetadata, GrammarWriter, KeyOrder};

const LINES_PER_BLOCK: usize = 2000;
/// A batch of the table has about so many sampled occurrences for each thread.
const BATCH_OCCURRENCES_PER_THREAD: usize = 100_000;
/// Progress is reported on one scale, of which indexing takes the first share and the table the
/// rest.
const TOTAL_PROGRESS: u64 = 1000;
const INDEXING_PROGRESS: u64 = 150;

/// About the memory that building the index of `corpus` needs beside the corpus and its alignments,
/// of which there are `alignment_count`. None of it can spill to disk.
pub fn index_bytes(corpus: &ParallelCorpus, alignment_count: usize) -> usize {
    let [source, target] = [corpus.source(), corpus.target()].map(|side| side.tokens().len());
    // A source word has its token, its suffix, a link in each alignment, and a share of the table's
    // source sides. A target word has its token, its suffix and its phrases' counts.
    expected_table_bytes(corpus) + source * (16 + 2 * alignment_count) + target * 12
}

/// An indexed corpus, whose table is yet to be counted and written.
pub struct IndexBuilder<'a> {
    settings: Extracting,
    vocabularies: PerSide<StoredVocabulary>,
    lexicon: Vec<LexicalEntry>,
    rows: OwnedRowIndex,
    boundaries: Vec<BoundaryCounts>,
    pair_fingerprints: Vec<u64>,
    corpus: OwnedCorpus,
    word_counts: PerSide<Vec<u32>>,
    suffixes: OwnedSuffixArray,
    target_codes: Vec<u32>,
    scratch: Scratch,
    progress: Progress<'a>,
}

/// The source sides that one thread counts at a time.
#[derive(Clone, Copy)]
enum Task {
    /// Those whose words are this phrase.
    Contiguous(PhraseRange),
    /// Those with an inner gap whose rarest word is this one.
    WithInnerGaps(WordId),
}

impl<'a> IndexBuilder<'a> {
    /// Indexes `corpus` under all its word `alignments`.
    pub fn new(
        corpus: &ParallelCorpus,
        alignments: &[Alignment],
        (rules, index): (ExtractSettings, IndexSettings),
        scratch: &Scratch,
        progress: Progress<'a>,
    ) -> Result<Self> {
        for alignment in alignments {
            let lines = (corpus.source().name(), corpus.len());
            check_line_counts(lines, ("its alignment", alignment.len()))?;
        }
        let resident = corpus.bytes_in_memory()
            + alignments.iter().map(Alignment::bytes_in_memory).sum::<usize>()
            + index_bytes(corpus, alignments.len());
        let scratch = scratch.with_resident(resident, "the corpus and its index")?;
        let vocabularies = PerSide { source: corpus.source(), target: corpus.target() };
        let vocabularies = vocabularies.map(|side| side.vocabulary());
        let sizes = vocabularies.map(|vocabulary| vocabulary.len());
        let finished = |steps: u64| progress(steps * INDEXING_PROGRESS / 4, TOTAL_PROGRESS);
        scratch.install(|| {
            let links = count_links(corpus, alignments, 0..corpus.len());
            let lexicon = Lexicon::estimate(links, sizes).entries();
            finished(1);
            let boundaries = count_boundaries(corpus, alignments);
            if boundaries.as_flattened().iter().all(|counts| counts.total() == 0) {
                return Err(Error::Invalid(NO_RULES.to_owned()));
            }
            finished(2);
            let indexed = copy_corpus(corpus, alignments)?;
            let (source, target) = (indexed.view().source_tokens(), indexed.view().target_tokens());
            let word_counts = PerSide {
                source: word_counts(source, sizes.source),
                target: word_counts(target, sizes.target),
            };
            let target_codes = phrase_codes(target, &word_counts.target);
            finished(3);
            let suffixes =
                OwnedSuffixArray::new(source, &word_counts.source, MAX_PHRASE_SOURCE_WORDS);
            let pairs = pair_fingerprints(corpus.source(), corpus.target());
            let pairs = pairs.filter(|&(line, _)| corpus.pair(line).is_some());
            Ok(Self {
                settings: Extracting { rules, index, alignment_count: alignments.len() },
                vocabularies: PerSide {
                    source: vocabularies.source.to_stored()?,
                    target: vocabularies.target.to_stored()?,
                },
                rows: OwnedRowIndex::new(&lexicon, sizes),
                lexicon,
                boundaries,
                pair_fingerprints: pairs.map(|(_, it)| it).sorted_unstable().dedup().collect(),
                corpus: indexed,
                word_counts,
                suffixes,
                target_codes,
                scratch: scratch.clone(),
                progress,
            })
        })
    }

    fn index(&self) -> Index<'_> {
        let corpus = self.corpus.view();
        Index {
            settings: self.settings,
            corpus,
            suffixes: self.suffixes.over(corpus.source_tokens()),
            target_counts: TargetCounts {
                tokens: corpus.target_tokens(),
                word_counts: &self.word_counts.target,
                codes: &self.target_codes,
            },
            lexicon: self.rows.over(&self.lexicon),
        }
    }

    /// Counts the table's rules, and writes the file that [`Grammar::open`](crate::Grammar::open)
    /// reads. Returns the number of rules in the table.
    pub fn write(self, out: &mut (dyn Write + Send)) -> io::Result<u64> {
        let Self { vocabularies, lexicon, boundaries, scratch, .. } = &self;
        let (index, order) = (self.index(), KeyOrder::Any);
        let mut writer =
            GrammarWriter::new(out, vocabularies.as_ref(), lexicon, boundaries, order, scratch)?;
        let memory = scratch.install(|| {
            let written = self.write_table(&index, &mut writer);
            Ok(written.map(|()| choose_pairs(index.corpus, &index.lexicon)))
        })??;
        let metadata = GrammarMetadata {
            feature_names: extracted_features().map(|(name, _)| name.to_owned()).collect(),
            weights: None,
            pair_fingerprints: &self.pair_fingerprints,
            word_counts: Some(&self.word_counts.source),
            origin: None,
        };
        writer.finish_with(metadata, |store| {
            StoredText::write(store, index.corpus, &memory)?;
            StoredIndex::write(store, &index, &self.rows)
        })
    }

    fn write_table(
        &self,
        index: &Index,
        writer: &mut GrammarWriter<impl Write + Send>,
    ) -> io::Result<()> {
        let tasks = tasks(index, self.word_counts.source.len());
        let settings = index.settings.index;
        let occurrences = |task: &Task| match *task {
            Task::Contiguous(phrase) => phrase.occurrences().min(settings.phrase_sample),
            Task::WithInnerGaps(word) => {
                (self.word_counts.source[word.index()] as usize).min(settings.word_sample)
            }
        };
        let (total, mut done) = (tasks.iter().map(occurrences).sum::<usize>() as u64, 0);
        let batch_occurrences = BATCH_OCCURRENCES_PER_THREAD * rayon::current_num_threads();
        let count = |extractor: &mut Extractor, task: &Task| {
            let mut rules = EncodedRules::default();
            match *task {
                Task::Contiguous(phrase) => extractor.contiguous(index, phrase, &mut rules),
                Task::WithInnerGaps(word) => {
                    extractor.with_inner_gaps(index, word, &self.word_counts.source, &mut rules)
                }
            }
            rules
        };
        let mut rest = &tasks[..];
        while !rest.is_empty() {
            let (mut length, mut in_batch) = (0, 0);
            while length < rest.len() && in_batch < batch_occurrences {
                (length, in_batch) = (length + 1, in_batch + occurrences(&rest[length]));
            }
            let batch;
            (batch, rest) = rest.split_at(length);
            let counted: Vec<_> =
                batch.par_iter().with_max_len(32).map_init(Extractor::default, count).collect();
            counted.iter().try_for_each(|rules| writer.append(rules))?;
            done += in_batch as u64;
            let table_progress = (TOTAL_PROGRESS - INDEXING_PROGRESS) * done / total.max(1);
            (self.progress)(INDEXING_PROGRESS + table_progress, TOTAL_PROGRESS);
        }
        Ok(())
    }
}

/// The tasks for all the table's sides.
fn tasks(index: &Index, vocabulary_size: usize) -> Vec<Task> {
    let of_word = |word: WordId| {
        let mut tasks = vec![Task::WithInnerGaps(word)];
        if let Some(phrase) = index.suffixes.of_word(word) {
            index.suffixes.for_each_extension(phrase, MAX_PHRASE_SOURCE_WORDS, &mut |phrase| {
                let is_frequent = !index.is_rare(phrase);
                tasks.extend(is_frequent.then_some(Task::Contiguous(phrase)));
                is_frequent
            });
        }
        tasks
    };
    let words = (0..vocabulary_size as u32).into_par_iter().with_max_len(16);
    words.map(WordId).flat_map_iter(of_word).collect()
}

fn count_boundaries(corpus: &ParallelCorpus, alignments: &[Alignment]) -> Vec<BoundaryCounts> {
    let boundaries = AtomicBoundaryTable::new(corpus.source().vocabulary().len());
    (0..corpus.len().div_ceil(LINES_PER_BLOCK)).into_par_iter().for_each(|block| {
        let lines = (block * LINES_PER_BLOCK..corpus.len()).take(LINES_PER_BLOCK);
        boundaries.count(corpus, alignments, lines, |_, _| {});
    });
    boundaries.into_counts()
}

/// The pairs of `corpus` that training does not skip.
fn copy_corpus(corpus: &ParallelCorpus, alignments: &[Alignment]) -> Result<OwnedCorpus> {
    let mut indexed = OwnedCorpus::new();
    let [source, target] =
        [corpus.source(), corpus.target()].map(|side| side.tokens().len() + side.len());
    let links = alignments.iter().flat_map(Alignment::lines).map(|links| links.len() + 1).sum();
    indexed.reserve(source, target, links);
    for line in 0..corpus.len() {
        if let Some((source, target)) = corpus.pair(line) {
            let links = alignments.iter().map(|it| it.links(line).iter().map(ShortLink::from));
            indexed.push(Words { source, target }, links)?;
        }
    }
    Ok(indexed)
}
