//! Counts a corpus's n-grams, one order at a time.
//!
//! An n-gram is identified by the indices of its *context* (all words but the last) and its
//! *suffix* (all but the first) in the order below, so every order sorts keys of the same small
//! size. The text is kept as the index of the n-gram that starts at each position, and two
//! neighbouring entries form a key of the next order. For example, if "a b" is bigram 7 and "b c"
//! is bigram 9, then the text "a b c" is [7, 9] and its trigram has the key [7, 9].
//!
//! The keys are partitioned by context, and each partition is sorted alone. So the n-grams come out
//! sorted by their words.
//!
//! A [`Column`] is an array that may lie on disk, and is processed in *blocks* of consecutive
//! items. A [`Partition`] is a range of contexts (`groups`) that occur about one block's worth of
//! times. A [`Grid`] is a table of lists that is written by rows and read by columns: here it
//! regroups keys from blocks of the text to partitions, and their n-grams' indices back.

use std::borrow::Cow;

use hiero_corpus::Corpus;
use hiero_io::scratch::{Chunk, Column, Grid};
use hiero_io::{Error, Result};
use itertools::{Itertools, chain};

use crate::blocks::{Blocks, Partition, group_ranges};
use crate::{LmWord, MAX_NGRAMS};

/// The most tokens in a corpus, including `<s>` and `</s>` for each line. It keeps every count
/// within a `u32`.
const MAX_TOKENS: usize = 4_000_000_000;
/// Marks a position of the text at which no n-gram starts. One follows each sentence, so that no
/// n-gram crosses into the next.
const NO_NGRAM: u32 = u32::MAX;

/// The indices of an n-gram's context and suffix, in the order below.
type NgramKey = [u32; 2];

/// The n-grams of one order, sorted by context, with their raw counts.
pub(super) struct NgramCounts {
    /// For each n-gram of the order below, the number of n-grams here that have it as context.
    pub extension_counts: Column<u32>,
    /// For each n-gram, the index of its suffix in the order below.
    pub suffixes: Column<u32>,
    /// For each n-gram, its last word.
    pub words: Column<LmWord>,
    /// How often each n-gram occurs. The unigram `<s>` has the count 0, since it is never
    /// predicted.
    pub counts: Column<u32>,
}

/// Counts the n-grams of each order up to `order`. `word_ids` maps the corpus's words to the
/// model's ids, which are below `vocabulary_size`. `finished` is called with each order when it is
/// done.
pub(super) fn count(
    corpus: &Corpus,
    word_ids: &[LmWord],
    vocabulary_size: usize,
    order: usize,
    blocks: &Blocks,
    finished: impl Fn(usize),
) -> Result<Vec<NgramCounts>> {
    let too_many = |limit, what| {
        Error::file(corpus.name(), format!("more than the limit of {limit} {what} for one model"))
    };
    let length = corpus.tokens().len() + 2 * corpus.len();
    if length > MAX_TOKENS {
        return Err(too_many(MAX_TOKENS, "tokens"));
    }
    let lines_per_block = (blocks.size() * corpus.len()).div_ceil(length);
    // For each position of the text, this is the index of the latest order's n-gram that starts
    // there.
    let mut ngram_at =
        blocks.build(&(0..corpus.len()).step_by(lines_per_block).collect_vec(), |_, &first| {
            let sentence = |line| {
                let words = corpus.sentence(line).iter().map(|word| word_ids[word.index()].0);
                chain!([LmWord::BEGIN.0], words, [LmWord::END.0, NO_NGRAM])
            };
            Ok((first..corpus.len()).take(lines_per_block).flat_map(sentence).collect())
        })?;

    let mut counts = vec![0; vocabulary_size];
    corpus.tokens().iter().for_each(|word| counts[word_ids[word.index()].index()] += 1);
    counts[LmWord::END.index()] = corpus.len() as u32;
    let predicted = blocks.scratch.column(counts.clone())?;
    // Partitions are sized by how often each word is a context, which `<s>` is once in each
    // sentence.
    counts[LmWord::BEGIN.index()] = corpus.len() as u32;
    let mut partitions = blocks.partitions(&blocks.scratch.column(counts)?)?;
    let mut orders = vec![NgramCounts {
        extension_counts: blocks.scratch.column(vec![vocabulary_size as u32])?,
        suffixes: blocks.scratch.column(vec![0; vocabulary_size])?,
        words: blocks.scratch.column((0..vocabulary_size as u32).map(LmWord).collect())?,
        counts: predicted,
    }];
    finished(1);
    while orders.len() < order {
        let lower_order = &orders[orders.len() - 1];
        let counted = count_next_order(&lower_order.words, &partitions, &mut ngram_at, blocks)?;
        partitions = blocks.partitions(&counted.counts)?;
        orders.push(counted);
        if orders.iter().map(|counted| counted.counts.len()).sum::<usize>() > MAX_NGRAMS {
            return Err(too_many(MAX_NGRAMS, "n-grams"));
        }
        finished(orders.len());
    }
    Ok(orders)
}

/// Finds the partition of a context in about constant time.
struct PartitionFinder<'a> {
    partitions: &'a [Partition],
    /// The partition of every context whose lowest `shift` bits are 0. A linear search starts
    /// there.
    hints: Vec<usize>,
    shift: u32,
}

impl<'a> PartitionFinder<'a> {
    const HINTS_PER_PARTITION: usize = 64;

    fn new(partitions: &'a [Partition], contexts: usize) -> Self {
        let shift = (contexts / partitions.len() / Self::HINTS_PER_PARTITION).max(1).ilog2();
        let find =
            |context| partitions.partition_point(|partition| partition.groups.end <= context);
        Self { partitions, hints: (0..contexts).step_by(1 << shift).map(find).collect(), shift }
    }

    /// Returns the partition of a key, or `None` if the key crosses the end of a sentence.
    #[inline]
    fn partition_of(&self, [context, suffix]: NgramKey) -> Option<usize> {
        (context != NO_NGRAM && suffix != NO_NGRAM).then(|| {
            let mut partition = self.hints[context as usize >> self.shift];
            while self.partitions[partition].groups.end <= context as usize {
                partition += 1;
            }
            partition
        })
    }
}

/// Counts the next order, and updates `ngram_at` to index its n-grams. `words` holds the last word
/// of each n-gram of the current order.
fn count_next_order(
    words: &Column<LmWord>,
    partitions: &[Partition],
    ngram_at: &mut Column<u32>,
    blocks: &Blocks,
) -> Result<NgramCounts> {
    let (scratch, finder) = (blocks.scratch, PartitionFinder::new(partitions, words.len()));
    let ranges = blocks.ranges(ngram_at.len().saturating_sub(1));
    let text = |number: usize| ngram_at.read(ranges[number].start..ranges[number].end + 1);
    let keys_by_partition = Grid::new(scratch, ranges.len(), |number| {
        let mut keys = vec![Vec::new(); partitions.len()];
        for &key in text(number)?.array_windows() {
            finder.partition_of(key).into_iter().for_each(|partition| keys[partition].push(key));
        }
        Ok(keys)
    })?;
    let (ngram_indices, sorted) = Grid::with_extras(scratch, partitions.len(), |partition| {
        let lists = keys_by_partition.column(partition)?;
        let lengths = lists.iter().map(|list| list.len() as u32).collect_vec();
        let DistinctNgrams { ngram_indices, extension_counts, suffixes, counts } =
            sort_and_count(lists, &partitions[partition]);
        let [extension_counts, suffixes, counts] =
            [extension_counts, suffixes, counts].map(|items| scratch.keep(items));
        let ngram_indices =
            group_ranges(&lengths).map(|group| ngram_indices[group].to_vec()).collect();
        Ok((ngram_indices, (extension_counts?, suffixes?, counts?)))
    })?;
    drop(keys_by_partition);

    let (extension_counts, suffixes, counts): (Vec<_>, Vec<Chunk<u32>>, Vec<_>) =
        sorted.into_iter().multiunzip();
    let sizes = suffixes.iter().map(|chunk| chunk.len() as u32).collect_vec();
    let partition_starts = group_ranges(&sizes).map(|group| group.start as u32).collect_vec();
    // Each partition lists its indices in text order, so a second pass over the text can consume
    // them in turn.
    *ngram_at = blocks.build(&ranges, |block, _| {
        let lists = ngram_indices.column(block)?;
        let mut cursors = lists.iter().map(|list| list.iter()).collect_vec();
        let mut ngram =
            |partition: usize| Some(partition_starts[partition] + cursors[partition].next()?);
        let at = |&key| finder.partition_of(key).and_then(&mut ngram).unwrap_or(NO_NGRAM);
        Ok(text(block)?.array_windows().map(at).collect())
    })?;
    let suffixes = Column::from(suffixes);
    let words = blocks.gather(words, &suffixes)?;
    Ok(NgramCounts {
        extension_counts: extension_counts.into(),
        suffixes,
        words,
        counts: counts.into(),
    })
}

/// The distinct n-grams of one partition, in sorted order.
struct DistinctNgrams {
    /// For each key of the input, the index of its n-gram within the partition.
    ngram_indices: Vec<u32>,
    /// For each context of the partition, the number of distinct words that follow it.
    extension_counts: Vec<u32>,
    suffixes: Vec<u32>,
    counts: Vec<u32>,
}

/// Sorts the keys of one `partition`, and merges equal ones.
///
/// The partition of a frequent word is far larger than a block, so each copy of it is dropped as
/// early as possible.
fn sort_and_count(lists: Vec<Cow<[NgramKey]>>, partition: &Partition) -> DistinctNgrams {
    let group = |context: u32| context as usize - partition.groups.start;
    let mut sizes = vec![0; partition.groups.len()];
    let all_keys = || lists.iter().flat_map(|list| list.iter());
    all_keys().for_each(|&[context, _]| sizes[group(context)] += 1);
    let mut next = group_ranges(&sizes).map(|group| group.start).collect_vec();
    // Each item has a key's suffix in its high 32 bits, and the key's position in `lists` in its
    // low 32.
    let mut sorted = vec![0u64; lists.iter().map(|list| list.len()).sum()];
    all_keys().enumerate().for_each(|(position, &[context, suffix])| {
        sorted[next[group(context)]] = u64::from(suffix) << 32 | position as u64;
        next[group(context)] += 1;
    });
    drop(lists);
    let mut ngram_indices = vec![0; sorted.len()];
    let [mut extension_counts, mut suffixes, mut counts] = [const { Vec::new() }; 3];
    for range in group_ranges(&sizes) {
        let (before, of_context) = (suffixes.len(), &mut sorted[range]);
        of_context.sort_unstable();
        for same in of_context.chunk_by(|a, b| a >> 32 == b >> 32) {
            same.iter()
                .for_each(|&item| ngram_indices[item as u32 as usize] = suffixes.len() as u32);
            suffixes.push((same[0] >> 32) as u32);
            counts.push(same.len() as u32);
        }
        extension_counts.push((suffixes.len() - before) as u32);
    }
    DistinctNgrams { ngram_indices, extension_counts, suffixes, counts }
}
