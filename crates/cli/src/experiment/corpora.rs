//! The experiment's corpora.
//!
//! A *set* is one parallel text of the config, and a *side* is its text in one language. The sets
//! are checked before any work starts. They are copied into the *workspace*, the experiment's
//! output directory, as plain lines without markup. A copy is named after the checksum of its
//! lines. So renaming, compressing or splitting the user's files does not cause anything to be
//! trained again.

use std::collections::{BTreeMap, HashMap, HashSet};

use hiero_corpus::checks::{check_dev, check_training, fingerprint, fingerprints};
use hiero_corpus::{Corpus, SentenceReader, Side, check_pairing, check_word_count};
use hiero_io::{Error, LineReader, Result, words};
use hiero_metrics::Document;
use itertools::Itertools;

use super::config::{Config, ParallelFiles, sets_for_direction};
use super::system::{Direction, Language};
use super::workspace::{Artifact, Workspace};

const NO_TEXT: &str = "the file has no text";

pub(super) struct Corpora {
    /// Each side, by its set and its language. A path cannot be the key, since one file may hold
    /// both sides of a set.
    texts: HashMap<(ParallelFiles, Language), SideText>,
    pub warnings: Vec<String>,
}

/// One side of a set, without any trailing blank lines that the other sides lack.
struct SideText {
    /// The checksum of its plain copy.
    checksum: crc32fast::Hasher,
    line_count: usize,
    /// The lines of a dev or test set. A training set is not kept in memory, and is read again to
    /// be copied.
    document: Option<Document>,
}

impl Corpora {
    /// Reads all the sets, and collects warnings of overlap between them. With `checks`, it also
    /// tests that the sides of each set look like translations of each other.
    pub fn read(config: &Config, checks: bool) -> Result<Self> {
        let mut corpora = Self { texts: HashMap::new(), warnings: Vec::new() };
        // All files are opened first, so that a missing one is reported before a large one is read.
        for path in [&config.train, &config.dev, &config.test]
            .into_iter()
            .flatten()
            .flat_map(ParallelFiles::values)
        {
            LineReader::open(path)?;
        }
        for set in config.dev.iter().chain(&config.test) {
            corpora.read_held_out_set(set)?;
        }

        let held_out = distinct_sides(config.test.iter().chain(&config.dev));
        // For each language, the fingerprints of the dev and test sentences that no training set
        // has had so far. A fingerprint is a hash of a line that ignores case and tokenization.
        let mut unseen = BTreeMap::<_, HashSet<u64>>::new();
        for &(set, language) in &held_out {
            let hashes = corpora.document(set, language).iter().filter_map(fingerprint);
            unseen.entry(language).or_default().extend(hashes);
        }
        let mut lexicons = HashMap::new();
        for set in &config.train {
            let sides = corpora.read_training_set(set)?;
            for (language, side) in &sides {
                if let Some(unseen) = unseen.get_mut(language) {
                    for seen in fingerprints(side).flatten() {
                        unseen.remove(&seen);
                    }
                }
            }
            for ((from, source), (to, target)) in
                sides.iter().tuple_combinations().filter(|_| checks)
            {
                let lexicon = check_training(source, target)?;
                lexicons.entry((*from, *to)).or_insert(lexicon);
            }
        }
        for set in config.dev.iter().chain(&config.test).filter(|_| checks) {
            let side = |language| {
                let Document { name, lines, outline, .. } = corpora.document(set, language);
                Corpus::from_lines(name, lines).with_outline(outline)
            };
            for (from, to) in set.keys().tuple_combinations() {
                check_dev(&side(from), &side(to), lexicons.get(&(from, to)))?;
            }
        }
        for (set, language) in held_out {
            corpora.warn_of_overlap(set, language, "training", |hash| {
                !unseen[language].contains(hash)
            });
        }
        for (set, language) in distinct_sides(&config.test) {
            let dev = config.dev.iter().filter(|set| set.contains_key(language));
            let dev: HashSet<u64> = dev
                .flat_map(|set| corpora.document(set, language).iter())
                .filter_map(fingerprint)
                .collect();
            corpora.warn_of_overlap(set, language, "dev", |hash| dev.contains(hash));
        }
        Ok(corpora)
    }

    fn text(&self, set: &ParallelFiles, language: &Language) -> &SideText {
        &self.texts[&(set.clone(), language.clone())]
    }

    /// One side of a dev or test set.
    pub fn document(&self, set: &ParallelFiles, language: &Language) -> &Document {
        self.text(set, language).document.as_ref().expect("dev and test sets are held")
    }

    /// Adds a warning if sentences of this side of `set` occur in the text called `other`.
    /// `is_seen` tests a sentence's fingerprint.
    fn warn_of_overlap(
        &mut self,
        set: &ParallelFiles,
        language: &Language,
        other: &str,
        is_seen: impl Fn(&u64) -> bool,
    ) {
        let text = self.document(set, language);
        let is_seen = |line| fingerprint(line).as_ref().is_some_and(&is_seen);
        let seen = text.iter().positions(is_seen).collect_vec();
        let warning = seen.first().map(|first| {
            format!(
                "{}: {} of its {} sentences occur in the {other} text, the first as sentence {}",
                text.name,
                seen.len(),
                text.lines.len(),
                first + 1
            )
        });
        self.warnings.extend(warning);
    }

    /// Reads and keeps a dev or test set.
    fn read_held_out_set(&mut self, set: &ParallelFiles) -> Result<()> {
        let mut documents: Vec<_> = set
            .iter()
            .map(|(language, path)| Document::read(path, side(language)))
            .try_collect()?;
        for Document { name, lines, outline, .. } in &mut documents {
            let Some(first) = lines.iter().position(|line| words(line).next().is_some()) else {
                return Err(Error::file(name, NO_TEXT));
            };
            let error = |index, message| Error::line(&name, outline.line(index), message);
            check_first_sentence(&lines[first]).map_err(|message| error(first, message))?;
            for (index, line) in lines.iter_mut().enumerate() {
                check_word_count(words(line).count()).map_err(|message| error(index, message))?;
                *line = words(line).join(" ");
            }
        }
        Document::pair_up(&mut documents)?;
        for (language, document) in set.keys().zip(documents) {
            let mut checksum = crc32fast::Hasher::new();
            document.iter().for_each(|line| checksum.update(plain_line(line).as_bytes()));
            let text =
                SideText { checksum, line_count: document.lines.len(), document: Some(document) };
            self.texts.insert((set.clone(), language.clone()), text);
        }
        Ok(())
    }

    /// Reads the sides of a training set, checks that they have equally many lines, and records
    /// their checksums.
    fn read_training_set<'a>(
        &mut self,
        set: &'a ParallelFiles,
    ) -> Result<Vec<(&'a Language, Corpus)>> {
        let mut sides = Vec::new();
        // Each file, with the checksum of its lines up to the last that is not blank.
        let mut files: Vec<(SentenceReader, crc32fast::Hasher)> = Vec::new();
        for (language, path) in set {
            let mut reader = SentenceReader::open(path, side(language))?;
            let mut corpus = Corpus::new(reader.name());
            let (mut checksum, mut up_to_last_sentence) = (crc32fast::Hasher::new(), None);
            while let Some(line) = reader.next_line()? {
                checksum.update(plain_line(line).as_bytes());
                corpus.push(words(line));
                if words(line).next().is_some()
                    && up_to_last_sentence.replace(checksum.clone()).is_none()
                {
                    check_first_sentence(line).map_err(|message| reader.error(message))?;
                }
            }
            let checksum =
                up_to_last_sentence.ok_or_else(|| Error::file(reader.name(), NO_TEXT))?;
            for (other, _) in &files {
                check_pairing(other.summary(), reader.summary())?;
            }
            sides.push((language, corpus.with_outline(reader.outline())));
            files.push((reader, checksum));
        }
        let line_count = files.iter().map(|(reader, _)| reader.line_number()).min().unwrap_or(0);
        for (language, (reader, mut checksum)) in set.keys().zip(files) {
            let summary = reader.summary();
            // The checksum stops at the last sentence, but the copy has `line_count` lines, so the
            // blank lines up to there are added.
            (summary.count - summary.trailing_blanks..line_count)
                .for_each(|_| checksum.update(b"\n"));
            let text = SideText { checksum, line_count, document: None };
            self.texts.entry((set.clone(), language.clone())).or_insert(text);
        }
        Ok(sides)
    }

    /// Two files in the workspace: the concatenated sources and the concatenated targets of all the
    /// `sets` that have `direction`.
    pub fn sides(
        &self,
        sets: &[ParallelFiles],
        direction: &Direction,
        workspace: &Workspace,
    ) -> Result<[Artifact; 2]> {
        let sets =
            sets_for_direction(sets, direction).into_iter().map(|index| &sets[index]).collect_vec();
        let [from, to] =
            direction.sides().map(|language| self.concatenated(&sets, language, workspace));
        Ok([from?, to?])
    }

    /// A file in the workspace with the concatenated text in `language` of all the `sets`.
    pub fn concatenated(
        &self,
        sets: &[&ParallelFiles],
        language: &Language,
        workspace: &Workspace,
    ) -> Result<Artifact> {
        let mut checksum = crc32fast::Hasher::new();
        sets.iter().for_each(|set| checksum.combine(&self.text(set, language).checksum));
        workspace.text(&format!("{language}-{:08x}.txt", checksum.finalize()), |write| {
            for set in sets {
                let text = self.text(set, language);
                if let Some(document) = &text.document {
                    document.iter().try_for_each(|line| write(&plain_line(line)))?;
                    continue;
                }
                let mut reader = SentenceReader::open(&set[language], side(language))?;
                while reader.line_number() < text.line_count
                    && let Some(line) = reader.next_line()?
                {
                    write(&plain_line(line))?;
                }
            }
            Ok(())
        })
    }
}

/// Selects the text in `language`, in case a file holds several.
fn side(language: &Language) -> Side {
    Side::Language(language.to_string())
}

/// The sides of all `sets`. A file that several sets share appears once.
fn distinct_sides<'a>(
    sets: impl IntoIterator<Item = &'a ParallelFiles>,
) -> Vec<(&'a ParallelFiles, &'a Language)> {
    let sides = sets.into_iter().flat_map(|set| set.keys().map(move |language| (set, language)));
    sides.unique_by(|&(set, language)| (language, &set[language])).collect()
}

/// Checks that a plain copy that begins with `line` would not be mistaken for a file with markup.
fn check_first_sentence(line: &str) -> Result<(), String> {
    let line = plain_line(line);
    let read = SentenceReader::from_text("", &line).and_then(|mut reader| reader.read_all());
    if read.is_ok_and(|read| read == [line.trim_ascii_end()]) {
        return Ok(());
    }
    Err("the first sentence would be taken for markup in a plain copy; remove it, or put another first".to_owned())
}

/// A line as the plain copy has it: with single spaces and a newline.
fn plain_line(line: &str) -> String {
    words(line).join(" ") + "\n"
}
