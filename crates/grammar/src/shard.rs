//! Extraction in shards. Each is the raw counts of a range of lines, in a file of its own, and
//! together they give the very grammar of one run.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use hiero_align::Alignment;
use hiero_corpus::{ParallelCorpus, Shard, StoredVocabulary, WordId};
use hiero_io::scratch::Scratch;
use hiero_io::store::{Format, Store, StoreWriter};
use hiero_io::{Error, Progress, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::counts::{Counts, table_bytes};
use crate::merge::{Links, merge};
use crate::orientation::BoundaryCounts;
use crate::runs::{MAX_TOTAL, Marks, Run};
use crate::{ExtractSettings, Extraction};

/// The format that a part is stored in. Version 1 lacks the section `pairs`.
pub const FORMAT: Format = Format { kind: "grammar part", version: 2 };

#[derive(Serialize, Deserialize)]
struct Header {
    shard: Shard,
    settings: ExtractSettings,
    alignments: usize,
    /// Of the whole corpus and its alignments.
    checksum: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LinkCount {
    words: [WordId; 2],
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
            Counts::new((corpus, alignments), lines, settings, scratch, progress)?;
        let runs = scratch.install(|| merge(counts.runs, Links::Apart, &scratch))?;
        let checksum = checksum(corpus, alignments);
        let header = Header { shard, settings, alignments: alignments.len(), checksum };
        Ok(Self { header, counts: Counts { runs, ..counts } })
    }

    /// Writes the file that [`merge_parts`] reads.
    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let Counts { words: [source, target], links, boundaries, runs, pairs, .. } = self.counts;
        let mut store = StoreWriter::new(out, FORMAT)?;
        store.record("header", &self.header)?;
        source.write(&mut store, "source")?;
        target.write(&mut store, "target")?;
        let links =
            links.into_iter().map(|(words, count)| LinkCount { words: words.into(), count });
        store.section("links", links.sorted_unstable_by_key(|link| link.words).as_slice())?;
        store.section("boundaries", &boundaries)?;
        store.section("pairs", &pairs)?;
        store.begin("records")?;
        let mut marks = Marks::default();
        for run in runs {
            store.write_all(&run.read()?)?;
            marks.append(&run.marks);
        }
        store.record("marks", &marks)?;
        store.finish()
    }
}

fn checksum(corpus: &ParallelCorpus, alignments: &[Alignment]) -> u32 {
    let mut sum = crc32fast::Hasher::new();
    let mut add = |bytes: &[u8]| {
        sum.update(&(bytes.len() as u32).to_le_bytes());
        sum.update(bytes);
    };
    for side in [corpus.source(), corpus.target()] {
        side.vocabulary().iter().for_each(|word| add(word.as_bytes()));
        side.sentences().for_each(|sentence| add(bytemuck::cast_slice(sentence)));
    }
    for links in alignments.iter().flat_map(Alignment::lines) {
        let positions = links.iter().map(|link| [link.source, link.target]).collect_vec();
        add(bytemuck::cast_slice(&positions));
    }
    sum.finalize()
}

/// Adds up the parts at `paths`, which must be all those of one extraction, in any order.
pub fn merge_parts<'a>(
    paths: &[PathBuf],
    scratch: &Scratch,
    progress: Progress<'a>,
) -> Result<Extraction<'a>> {
    let mut seen: Vec<(&Path, Header)> = Vec::new();
    let (mut sum, mut stores): (Option<Counts>, _) = (None, Vec::new());
    for path in paths {
        let (store, bytes) = Store::open_with_chunk(path, FORMAT, "records")?;
        let header: Header = store.record("header")?;
        let run = Run { bytes, marks: store.record("marks")? };
        let links = store.section::<LinkCount>("links")?;
        let linked = links.iter().fold(0, |sum, link| link.count.saturating_add(sum));
        if !header.shard.is_valid() || linked > MAX_TOTAL || !run.is_sound()? {
            return Err(store.damaged("its counts are not those of an extraction"));
        }
        if let Some(conflict) = seen.iter().find_map(|other| conflict(&header, other)) {
            return Err(Error::file(path.display(), conflict));
        }
        let boundaries = store.section::<BoundaryCounts>("boundaries")?;
        let words = |name| StoredVocabulary::open(&store, name);
        let counts = match &mut sum {
            Some(counts) => counts,
            None => sum.insert(Counts {
                settings: header.settings,
                alignments: header.alignments,
                words: [words("source")?, words("target")?],
                links: Default::default(),
                boundaries: bytemuck::zeroed_vec(boundaries.len()),
                runs: Vec::new(),
                pairs: Vec::new(),
            }),
        };
        for link in links.iter() {
            *counts.links.entry(link.words.into()).or_default() += link.count;
        }
        let totals = counts.boundaries.as_flattened_mut().iter_mut();
        totals.zip(boundaries.as_flattened()).for_each(|(total, more)| total.add(more));
        counts.runs.push(run);
        if store.has_section("pairs") {
            counts.pairs.extend_from_slice(&store.section("pairs")?);
        }
        seen.push((path, header));
        stores.push(store);
    }
    let counts = sum.ok_or_else(|| Error::Invalid("there are no parts to merge".to_owned()))?;
    let of = seen[0].1.shard.of();
    let is_missing = |&number: &usize| seen.iter().all(|part| part.1.shard.number() != number);
    if let Some(first) = (1..=of).find(is_missing) {
        return Err(Error::Invalid(format!(
            "only {} of the {of} parts are given; the first that is missing is {first}/{of}",
            seen.len()
        )));
    }
    let resident = table_bytes(counts.boundaries.len(), &counts.links);
    let extraction =
        Extraction::new(counts, scratch.beside(resident, "the lexical tables")?, progress)?;
    Ok(extraction.read_from(stores))
}

/// Why a part cannot be merged with an earlier one, if it cannot.
fn conflict(part: &Header, (path, other): &(&Path, Header)) -> Option<String> {
    let (number, of, path) = (part.shard.number(), part.shard.of(), path.display());
    Some(if (part.checksum, part.alignments) != (other.checksum, other.alignments) {
        format!("it is of another corpus or alignment than {path}")
    } else if part.settings != other.settings {
        format!("it was extracted with other flags than {path}")
    } else if of != other.shard.of() {
        format!("it is one of {of} parts, and {path} is one of {}", other.shard.of())
    } else if number == other.shard.number() {
        format!("it is part {number}/{of}, and so is {path}")
    } else {
        return None;
    })
}
