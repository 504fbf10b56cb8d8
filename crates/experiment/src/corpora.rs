//! The experiment's text: checked before any work, and copied as plain lines under names that
//! follow from those lines, however the user's files are called, packed or split.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use hiero_metrics::Document;
use hiero_text::{Error, LineReader, Result, check_words, words};
use itertools::Itertools;

use crate::config::{Config, Parallel, having};
use crate::system::{Direction, Language};
use crate::workspace::{Product, Workspace};

pub(crate) struct Corpora {
    /// Of each file's lines.
    checksums: HashMap<PathBuf, crc32fast::Hasher>,
    /// The dev and test files.
    pub documents: HashMap<PathBuf, Document>,
    pub warnings: Vec<String>,
}

/// The form in which two lines count as the same sentence, however they are cased or tokenized.
fn likeness(line: &str) -> String {
    line.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Corpora {
    pub fn read(config: &Config) -> Result<Self> {
        let mut corpora =
            Self { checksums: HashMap::new(), documents: HashMap::new(), warnings: Vec::new() };
        // A missing file is found before a large one is read.
        for path in [&config.train, &config.dev, &config.test]
            .into_iter()
            .flatten()
            .flat_map(Parallel::values)
        {
            LineReader::open(path)?;
        }
        for set in config.dev.iter().chain(&config.test) {
            let mut lines = BTreeMap::<_, Vec<String>>::new();
            corpora.scan(set, |language, line| {
                lines.entry(language).or_default().push(words(line).join(" "));
                check_words(line)
            })?;
            for (language, lines) in lines {
                let path = &set[language];
                corpora.documents.insert(
                    path.clone(),
                    Document { name: path.display().to_string(), lines, ..Document::default() },
                );
            }
        }

        let held_out = config.test.iter().chain(&config.dev).flatten().unique().collect_vec();
        let mut unseen = BTreeMap::<_, HashSet<String>>::new();
        for &(language, path) in &held_out {
            unseen
                .entry(language)
                .or_default()
                .extend(corpora.documents[path].iter().map(likeness));
        }
        for set in &config.train {
            corpora.scan(set, |language, line| {
                unseen.get_mut(language).map(|unseen| unseen.remove(&likeness(line)));
                Ok(())
            })?;
        }
        for (language, path) in held_out {
            corpora.warn_of_seen(path, "training", |form| !unseen[language].contains(form));
        }
        for (language, path) in config.test.iter().flatten().unique() {
            let dev = config.dev.iter().filter_map(|set| set.get(language));
            let dev: HashSet<String> =
                dev.flat_map(|path| corpora.documents[path].iter()).map(likeness).collect();
            corpora.warn_of_seen(path, "dev", |form| dev.contains(form));
        }
        Ok(corpora)
    }

    /// Counts the sentences of `path` whose likeness is in the `other` text.
    fn warn_of_seen(&mut self, path: &Path, other: &str, is_seen: impl Fn(&String) -> bool) {
        let text = &self.documents[path];
        let forms = text.iter().map(likeness);
        let seen = forms.positions(|form| !form.is_empty() && is_seen(&form)).collect_vec();
        self.warnings.extend(seen.first().map(|first| {
            format!(
                "{}: {} of its {} sentences occur in the {other} text, the first as sentence {}",
                text.name,
                seen.len(),
                text.lines.len(),
                first + 1
            )
        }));
    }

    /// Shows `visit` each line of `set`, and checks that its files pair up.
    fn scan<'s>(
        &mut self,
        set: &'s Parallel,
        mut visit: impl FnMut(&'s Language, &str) -> Result<(), String>,
    ) -> Result<()> {
        let mut earlier: Vec<LineReader> = Vec::new();
        for (language, path) in set {
            let (mut reader, mut checksum) = (LineReader::open(path)?, crc32fast::Hasher::new());
            let mut is_blank = true;
            while let Some(line) = reader.next_line()? {
                if is_blank && is_markup(line) {
                    let message = "the first sentence would be taken for markup in a plain copy; \
                                   remove it, or put another first";
                    return Err(reader.error(message));
                }
                is_blank &= words(line).next().is_none();
                checksum.update(plain(line).as_bytes());
                visit(language, line).map_err(|message| reader.error(message))?;
            }
            if is_blank {
                return Err(Error::file(reader.name(), "the file has no text"));
            }
            earlier.iter().try_for_each(|other| other.check_pairing(&reader))?;
            self.checksums.insert(path.clone(), checksum);
            earlier.push(reader);
        }
        Ok(())
    }

    /// The two sides of all the `sets` that have `direction`, each as one file.
    pub fn sides(
        &self,
        sets: &[Parallel],
        direction: &Direction,
        workspace: &Workspace,
    ) -> Result<[Product; 2]> {
        let places = having(sets, direction);
        let [from, to] = direction.sides().map(|language| {
            self.joined(
                &places.iter().map(|&at| &*sets[at][language]).collect_vec(),
                language,
                workspace,
            )
        });
        Ok([from?, to?])
    }

    pub fn joined(
        &self,
        paths: &[&Path],
        language: &Language,
        workspace: &Workspace,
    ) -> Result<Product> {
        let mut checksum = crc32fast::Hasher::new();
        paths.iter().for_each(|&path| checksum.combine(&self.checksums[path]));
        workspace.text(&format!("{language}-{:08x}.txt", checksum.finalize()), |write| {
            for path in paths {
                let mut reader = LineReader::open(path)?;
                while let Some(line) = reader.next_line()? {
                    write(&plain(line))?;
                }
            }
            Ok(())
        })
    }
}

/// Whether a plain file that begins with `line` is read as one with markup.
fn is_markup(line: &str) -> bool {
    let line = plain(line);
    !LineReader::from_text("", &line).read_all().is_ok_and(|read| read == [line.trim_ascii_end()])
}

fn plain(line: &str) -> String {
    words(line).join(" ") + "\n"
}
