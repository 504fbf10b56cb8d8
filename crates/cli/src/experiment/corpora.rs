//! The experiment's text: checked before any work, and copied as plain lines under names that
//! follow from those lines, however the user's files are called, packed or split.

use std::collections::{BTreeMap, HashMap, HashSet};

use hiero_corpus::checks::{check_dev, check_training, fingerprint, fingerprints};
use hiero_corpus::{Corpus, SentenceReader, Side, check_pairing, check_word_count};
use hiero_io::{Error, LineReader, Result, words};
use hiero_metrics::Document;
use itertools::Itertools;

use super::config::{Config, Parallel, having};
use super::system::{Direction, Language};
use super::workspace::{Product, Workspace};

const NO_TEXT: &str = "the file has no text";

pub(super) struct Corpora {
    /// By its set and language, each text. One file may hold both sides of a set.
    texts: HashMap<(Parallel, Language), Text>,
    pub warnings: Vec<String>,
}

/// One side of a set, as far as it pairs up with the others.
struct Text {
    /// Of its plain copy.
    checksum: crc32fast::Hasher,
    line_count: usize,
    /// The lines of a dev or test set. Those of a training set are read again.
    document: Option<Document>,
}

impl Corpora {
    /// With `checks`, the files of each set must be translations of each other, line by line.
    pub fn read(config: &Config, checks: bool) -> Result<Self> {
        let mut corpora = Self { texts: HashMap::new(), warnings: Vec::new() };
        // A missing file is found before a large one is read.
        for path in [&config.train, &config.dev, &config.test]
            .into_iter()
            .flatten()
            .flat_map(Parallel::values)
        {
            LineReader::open(path)?;
        }
        for set in config.dev.iter().chain(&config.test) {
            corpora.hold(set)?;
        }

        let held_out = distinct_sides(config.test.iter().chain(&config.dev));
        let mut unseen = BTreeMap::<_, HashSet<u64>>::new();
        for &(set, language) in &held_out {
            let forms = corpora.document(set, language).iter().filter_map(fingerprint);
            unseen.entry(language).or_default().extend(forms);
        }
        let mut lexicons = HashMap::new();
        for set in &config.train {
            let sides = corpora.scan(set)?;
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
            corpora
                .warn_of_seen(set, language, "training", |form| !unseen[language].contains(form));
        }
        for (set, language) in distinct_sides(&config.test) {
            let dev = config.dev.iter().filter(|set| set.contains_key(language));
            let dev: HashSet<u64> = dev
                .flat_map(|set| corpora.document(set, language).iter())
                .filter_map(fingerprint)
                .collect();
            corpora.warn_of_seen(set, language, "dev", |form| dev.contains(form));
        }
        Ok(corpora)
    }

    fn text(&self, set: &Parallel, language: &Language) -> &Text {
        &self.texts[&(set.clone(), language.clone())]
    }

    /// One side of a dev or test set.
    pub fn document(&self, set: &Parallel, language: &Language) -> &Document {
        self.text(set, language).document.as_ref().expect("dev and test sets are held")
    }

    /// Counts the sentences of a side of `set` whose fingerprint is in the `other` text.
    fn warn_of_seen(
        &mut self,
        set: &Parallel,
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
    fn hold(&mut self, set: &Parallel) -> Result<()> {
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
            document.iter().for_each(|line| checksum.update(plain(line).as_bytes()));
            let text =
                Text { checksum, line_count: document.lines.len(), document: Some(document) };
            self.texts.insert((set.clone(), language.clone()), text);
        }
        Ok(())
    }

    /// Reads the sides of a training set, and checks that they have as many lines.
    fn scan<'a>(&mut self, set: &'a Parallel) -> Result<Vec<(&'a Language, Corpus)>> {
        let mut sides = Vec::new();
        // Each file, with the checksum of its lines up to the last that is not blank.
        let mut files: Vec<(SentenceReader, crc32fast::Hasher)> = Vec::new();
        for (language, path) in set {
            let mut reader = SentenceReader::open(path, side(language))?;
            let mut corpus = Corpus::new(reader.name());
            let (mut checksum, mut up_to_text) = (crc32fast::Hasher::new(), None);
            while let Some(line) = reader.next_line()? {
                checksum.update(plain(line).as_bytes());
                corpus.push(words(line));
                if words(line).next().is_some() && up_to_text.replace(checksum.clone()).is_none() {
                    check_first_sentence(line).map_err(|message| reader.error(message))?;
                }
            }
            let checksum = up_to_text.ok_or_else(|| Error::file(reader.name(), NO_TEXT))?;
            for (other, _) in &files {
                check_pairing(other.extent(), reader.extent())?;
            }
            sides.push((language, corpus.with_outline(reader.outline())));
            files.push((reader, checksum));
        }
        let line_count = files.iter().map(|(reader, _)| reader.line_number()).min().unwrap_or(0);
        for (language, (reader, mut checksum)) in set.keys().zip(files) {
            let extent = reader.extent();
            (extent.count - extent.trailing_blanks..line_count)
                .for_each(|_| checksum.update(b"\n"));
            let text = Text { checksum, line_count, document: None };
            self.texts.entry((set.clone(), language.clone())).or_insert(text);
        }
        Ok(sides)
    }

    /// The two sides of all the `sets` that have `direction`, each as one file.
    pub fn sides(
        &self,
        sets: &[Parallel],
        direction: &Direction,
        workspace: &Workspace,
    ) -> Result<[Product; 2]> {
        let sets = having(sets, direction).into_iter().map(|place| &sets[place]).collect_vec();
        let [from, to] = direction.sides().map(|language| self.joined(&sets, language, workspace));
        Ok([from?, to?])
    }

    /// The text in `language` of all the `sets`, as one file.
    pub fn joined(
        &self,
        sets: &[&Parallel],
        language: &Language,
        workspace: &Workspace,
    ) -> Result<Product> {
        let mut checksum = crc32fast::Hasher::new();
        sets.iter().for_each(|set| checksum.combine(&self.text(set, language).checksum));
        workspace.text(&format!("{language}-{:08x}.txt", checksum.finalize()), |write| {
            for set in sets {
                let text = self.text(set, language);
                if let Some(document) = &text.document {
                    document.iter().try_for_each(|line| write(&plain(line)))?;
                    continue;
                }
                let mut reader = SentenceReader::open(&set[language], side(language))?;
                while reader.line_number() < text.line_count
                    && let Some(line) = reader.next_line()?
                {
                    write(&plain(line))?;
                }
            }
            Ok(())
        })
    }
}

fn side(language: &Language) -> Side {
    Side::Language(language.to_string())
}

/// The sides of `sets`. A file that several of them share comes once.
fn distinct_sides<'a>(
    sets: impl IntoIterator<Item = &'a Parallel>,
) -> Vec<(&'a Parallel, &'a Language)> {
    let sides = sets.into_iter().flat_map(|set| set.keys().map(move |language| (set, language)));
    sides.unique_by(|&(set, language)| (language, &set[language])).collect()
}

/// Checks that a plain file that begins with `line` is not read as one with markup.
fn check_first_sentence(line: &str) -> Result<(), String> {
    let line = plain(line);
    let read = SentenceReader::from_text("", &line).and_then(|mut reader| reader.read_all());
    if read.is_ok_and(|read| read == [line.trim_ascii_end()]) {
        return Ok(());
    }
    Err("the first sentence would be taken for markup in a plain copy; remove it, or put another first".to_owned())
}

fn plain(line: &str) -> String {
    words(line).join(" ") + "\n"
}
