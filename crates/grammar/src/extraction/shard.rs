//! Extraction in shards. A shard is a range of lines, and a part is the file of its raw counts.
//!
//! A part is neither pruned nor scored. If a rule was seen with different word links, the part
//! counts each set of links separately. Merging all the parts therefore gives the same bytes as one
//! extraction from the whole corpus.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use hiero_align::Alignment;
use hiero_corpus::{ParallelCorpus, Shard, StoredVocabulary, WordId};
use hiero_io::scratch::Scratch;
use hiero_io::store::{Format, Section, Store, StoreWriter};
use hiero_io::{Error, Progress, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::counts::{Counts, table_bytes};
use super::merge::{LinkSets, merge};
use super::pipeline::Extraction;
use super::run::{MAX_TOTAL_COUNT, Run, SparseIndex};
use crate::orientation::BoundaryCounts;
use crate::per_side::PerSide;
use crate::settings::ExtractSettings;

/// The format that a part is stored in. Version 1 lacks the section `pairs`.
pub const PART_FORMAT: Format = Format { kind: "grammar part", version: 2 };

#[derive(Serialize, Deserialize)]
struct Header {
    shard: Shard,
    settings: ExtractSettings,
    /// The number of word alignments of the corpus. Each sentence pair is counted once under each.
    alignments: usize,
    /// The checksum of the whole corpus and its alignments, which all parts must agree on.
    checksum: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LinkCount {
    source: WordId,
    target: WordId,
    count: u64,
}

/// The counts of one shard.
pub struct Part {
    header: Header,
    counts: Counts,
}

impl Part {
    /// Counts the rules of one `shard` of `corpus`.
    pub fn extract(
        corpus: &ParallelCorpus,
        alignments: &[Alignment],
        (shard, settings): (Shard, ExtractSettings),
        scratch: &Scratch,
        progress: Progress,
    ) -> Result<Self> {
        let lines = shard.range(corpus.len());
        let (counts, scratch) =
            Counts::new(corpus, alignments, lines, settings, scratch, progress)?;
        let runs = scratch.install(|| merge(counts.runs, LinkSets::KeepAll, &scratch))?;
        let checksum = checksum(corpus, alignments);
        let header = Header { shard, settings, alignments: alignments.len(), checksum };
        Ok(Self { header, counts: Counts { runs, ..counts } })
    }

    /// Writes the file that [`merge_parts`] reads.
    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let Counts { vocabularies, links, boundaries, runs, pair_fingerprints, .. } = self.counts;
        let mut store = StoreWriter::new(out, PART_FORMAT)?;
        store.record("header", &self.header)?;
        vocabularies.source.write(&mut store, "source")?;
        vocabularies.target.write(&mut store, "target")?;
        let links =
            links.into_iter().map(|((source, target), count)| LinkCount { source, target, count });
        let word_pair = |link: &LinkCount| (link.source, link.target);
        store.section("links", links.sorted_unstable_by_key(word_pair).as_slice())?;
        store.section("boundaries", &boundaries)?;
        store.section("pairs", &pair_fingerprints)?;
        // A run is a sorted list of rule counts. `extract` has merged the runs so that each sorts
        // wholly before the next, so their concatenation is one run.
        store.begin("records")?;
        let mut index = SparseIndex::default();
        for run in runs {
            store.write_all(&run.read()?)?;
            index.append(&run.index);
        }
        store.record("marks", &index)?;
        store.finish()
    }
}

fn checksum(corpus: &ParallelCorpus, alignments: &[Alignment]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    let mut add = |bytes: &[u8]| {
        hasher.update(&(bytes.len() as u32).to_le_bytes());
        hasher.update(bytes);
    };
    for side in [corpus.source(), corpus.target()] {
        side.vocabulary().iter().for_each(|word| add(word.as_bytes()));
        side.sentences().for_each(|sentence| add(bytemuck::cast_slice(sentence)));
    }
    for links in alignments.iter().flat_map(Alignment::lines) {
        let positions = links.iter().map(|link| [link.source, link.target]).collect_vec();
        add(bytemuck::cast_slice(&positions));
    }
    hasher.finalize()
}

/// Adds up the parts at `paths`, which must be all the parts of one extraction, in any order.
pub fn merge_parts<'a>(
    paths: &[PathBuf],
    scratch: &Scratch,
    progress: Progress<'a>,
) -> Result<Extraction<'a>> {
    let mut parts: Vec<PartFile> = Vec::new();
    let mut sum: Option<Counts> = None;
    for path in paths {
        let (part, run) = PartFile::open(path)?;
        if let Some(conflict) = parts.iter().find_map(|earlier| part.conflict_with(earlier)) {
            return Err(Error::file(path.display(), conflict));
        }
        let counts = match &mut sum {
            Some(counts) => counts,
            None => sum.insert(part.zero_counts()?),
        };
        part.add_to(counts)?;
        counts.runs.push(run);
        parts.push(part);
    }
    let counts = sum.ok_or_else(|| Error::Invalid("there are no parts to merge".to_owned()))?;
    check_none_missing(&parts)?;
    let part_files = parts.into_iter().map(|part| part.store).collect();
    let resident = table_bytes(counts.boundaries.len(), counts.links.len());
    Extraction::new(
        counts,
        part_files,
        scratch.with_resident(resident, "the lexical tables")?,
        progress,
    )
}

/// `parts` must not be empty, and must agree on the number of shards.
fn check_none_missing(parts: &[PartFile]) -> Result<()> {
    let shard_count = parts[0].header.shard.count();
    let is_missing =
        |&number: &usize| parts.iter().all(|part| part.header.shard.number() != number);
    match (1..=shard_count).find(is_missing) {
        None => Ok(()),
        Some(first) => Err(Error::Invalid(format!(
            "only {} of the {shard_count} parts are given; the first that is missing is {first}/{shard_count}",
            parts.len()
        ))),
    }
}

/// A stored part that has been opened and validated.
struct PartFile<'a> {
    path: &'a Path,
    store: Store,
    header: Header,
    links: Section<LinkCount>,
}

impl<'a> PartFile<'a> {
    /// Also returns the run of the part's rule counts, which stays on disk.
    fn open(path: &'a Path) -> Result<(Self, Run)> {
        let (store, bytes) = Store::open_with_chunk(path, PART_FORMAT, "records")?;
        let header: Header = store.record("header")?;
        let run = Run { bytes, index: store.record("marks")? };
        let links = store.section::<LinkCount>("links")?;
        let link_total = links.iter().fold(0, |sum, link| link.count.saturating_add(sum));
        if !header.shard.is_valid() || link_total > MAX_TOTAL_COUNT || !run.is_valid()? {
            return Err(store.damaged("its counts are not those of an extraction"));
        }
        Ok((Self { path, store, header, links }, run))
    }

    /// Counts that are all 0, with this part's settings and vocabularies.
    fn zero_counts(&self) -> Result<Counts> {
        let source_words = self.store.section::<BoundaryCounts>("boundaries")?.len();
        Ok(Counts {
            settings: self.header.settings,
            alignment_count: self.header.alignments,
            vocabularies: PerSide {
                source: StoredVocabulary::open(&self.store, "source")?,
                target: StoredVocabulary::open(&self.store, "target")?,
            },
            links: Default::default(),
            boundaries: bytemuck::zeroed_vec(source_words),
            runs: Vec::new(),
            pair_fingerprints: Vec::new(),
        })
    }

    /// Adds all but the rule counts to `sum`: the counts of word links, the orientation counts of
    /// each source word (`boundaries`), and the hashes of the sentence pairs.
    fn add_to(&self, sum: &mut Counts) -> Result<()> {
        let boundaries = self.store.section::<BoundaryCounts>("boundaries")?;
        for link in self.links.iter() {
            *sum.links.entry((link.source, link.target)).or_default() += link.count;
        }
        let totals = sum.boundaries.as_flattened_mut().iter_mut();
        totals.zip(boundaries.as_flattened()).for_each(|(total, counts)| total.add(counts));
        if self.store.has_section("pairs") {
            sum.pair_fingerprints.extend_from_slice(&self.store.section("pairs")?);
        }
        Ok(())
    }

    /// The reason why this part cannot be merged with an `earlier` one, if there is any.
    fn conflict_with(&self, earlier: &Self) -> Option<String> {
        let (this, other, path) = (&self.header, &earlier.header, earlier.path.display());
        let (number, shard_count) = (this.shard.number(), this.shard.count());
        Some(if (this.checksum, this.alignments) != (other.checksum, other.alignments) {
            format!("it is of another corpus or alignment than {path}")
        } else if this.settings != other.settings {
            format!("it was extracted with other flags than {path}")
        } else if shard_count != other.shard.count() {
            format!(
                "it is one of {shard_count} parts, and {path} is one of {}",
                other.shard.count()
            )
        } else if number == other.shard.number() {
            format!("it is part {number}/{shard_count}, and so is {path}")
        } else {
            return None;
        })
    }
}
