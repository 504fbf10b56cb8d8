//! Makes a system's alignments, LMs and grammar. Each is a file that is named after all that it
//! depends on, so an interrupted run goes on where it stopped.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use hiero_align::Alignment;
use hiero_grammar::{ExtractSettings, extract};
use hiero_lm::LanguageModel;
use hiero_text::{Corpus, ParallelCorpus, Result, write_file};

use crate::event::{Observer, progress};
use crate::manifest::GRAMMAR;
use crate::steps::{CLASS_ORDER, estimate_lm, read_alignments};
use crate::views::VIEWS;
use crate::{Event, Training};

#[derive(Clone, Copy)]
pub(crate) struct PartMaker<'a> {
    pub training: &'a Training,
    /// Where finished parts are kept.
    pub directory: &'a Path,
    pub observer: Observer<'a>,
}

impl PartMaker<'_> {
    /// The file `name` as made from `inputs`: by `make`, unless an earlier run has finished it.
    fn product(
        &self,
        name: &str,
        inputs: impl Hash,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), inputs).hash(&mut hasher);
        let path = self.directory.join(format!("{:016x}-{name}", hasher.finish()));
        if path.exists() {
            (self.observer)(Event::Note(&format!("reusing {name} from an interrupted run")));
        } else {
            make(&path)?;
        }
        Ok(path)
    }

    pub fn align(&self, corpus: &ParallelCorpus) -> Result<Vec<Alignment>> {
        let views = self.training.views;
        let mut paths = Vec::new();
        for (number, view) in VIEWS.iter().take(views).enumerate() {
            let seed = self.training.seed.wrapping_add(number as u64);
            let progress = |done, total: u64| {
                progress(self.observer)(number as u64 * total + done, views as u64 * total)
            };
            let make = |path: &Path| {
                let alignment = view.align(corpus, seed, &progress);
                write_file(path, |out| alignment.write(out))
            };
            paths.push(self.product(
                &format!("view{}.align", number + 1),
                (corpus, view, seed),
                make,
            )?);
        }
        read_alignments(&paths, corpus)
    }

    /// Each LM's name in the model, and its file.
    pub fn language_models(
        &self,
        target: &Corpus,
        all_target: Option<&Corpus>,
        given: Option<&LanguageModel>,
    ) -> Result<Vec<(&'static str, PathBuf)>> {
        let Training { order, classes, .. } = *self.training;
        let write = |path: &Path, lm: &LanguageModel| {
            write_file(path, |out: &mut (dyn Write + Send)| lm.write_binary(out))
        };
        let estimated = |name, text: &Corpus, order, classes| {
            let make =
                |path: &Path| write(path, &estimate_lm(text, order, classes, self.observer)?);
            self.product(name, (text, order, classes), make).map(|path| (name, path))
        };

        let mut lms = vec![match given {
            None => estimated("lm.bin", target, order, 0)?,
            Some(given) => {
                let path = self.directory.join("lm.bin");
                write(&path, given).map(|()| ("lm.bin", path))?
            }
        }];
        if classes > 0 {
            lms.push(estimated("class-lm.bin", target, CLASS_ORDER, classes)?);
        }
        // An LM of its own, so that tuning decides how far to trust text from another domain.
        if let Some(text) = all_target {
            lms.push(estimated("mono-lm.bin", text, order, 0)?);
        }
        Ok(lms)
    }

    pub fn grammar(&self, corpus: &ParallelCorpus, alignments: &[Alignment]) -> Result<PathBuf> {
        let Training { max_gaps, min_gapped_count, views, .. } = *self.training;
        // Rules with gaps that only some views find, in one pair, add much size and no quality.
        let by_default = if self.training.alignments.is_empty() { views } else { 1 };
        let settings =
            ExtractSettings { max_gaps, min_gapped_count: min_gapped_count.unwrap_or(by_default) };
        self.product(GRAMMAR, (corpus, alignments, settings), |path| {
            let progress = progress(self.observer);
            let extraction = extract(corpus, alignments, settings, &progress)?;
            write_file(path, |out| extraction.write(out))
        })
    }
}
