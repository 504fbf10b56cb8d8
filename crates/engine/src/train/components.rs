//! Makes a system's alignments, LMs and grammar. Each is a file that is named after all that it
//! depends on, so an interrupted run goes on where it stopped.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use hiero_align::Alignment;
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_grammar::{ExtractSettings, extract};
use hiero_io::scratch::Scratch;
use hiero_io::{CacheEntry, Error, Progress, Result, write_file};
use hiero_lm::{LanguageModel, LmSettings};

use crate::event::{Event, Observer, progress};
use crate::model::files::GRAMMAR;
use crate::train::settings::TrainSettings;
use crate::train::stages::{cut_for_aligning, estimate_lm, read_alignments};
use crate::train::training::Training;
use crate::train::views::VIEWS;

/// The order of the LM over word classes.
const CLASS_ORDER: usize = 7;

#[derive(Clone, Copy)]
pub(crate) struct ComponentBuilder<'a> {
    pub training: &'a Training,
    /// Where finished parts are kept.
    pub directory: &'a Path,
    /// What is left of the memory beside the training data.
    pub scratch: &'a Scratch,
    pub observer: Observer<'a>,
}

impl ComponentBuilder<'_> {
    /// The file `name` as made from `inputs`: by `make`, unless an earlier run has finished it.
    fn product(
        &self,
        name: &str,
        inputs: impl Hash,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), inputs).hash(&mut hasher);
        let entry = CacheEntry::new(self.directory, name, hasher.finish());
        if entry.reuse_or_make(make)? {
            (self.observer)(Event::Note(&format!("reusing {name} from an interrupted run")));
        }
        Ok(entry.path())
    }

    pub fn align(&self, corpus: &ParallelCorpus) -> Result<Vec<Alignment>> {
        let views = self.training.views;
        let mut paths = Vec::new();
        for (number, view) in VIEWS.iter().take(views).enumerate() {
            let seed = self.training.seed.wrapping_add(number as u64);
            let progress = |done, total: u64| {
                progress(self.observer)(number as u64 * total + done, views as u64 * total)
            };
            let portions = cut_for_aligning(corpus, view.model, self.scratch, self.observer)?;
            let align = |text: &_, progress: Progress| view.align(text, seed, progress);
            let make = |path: &Path| {
                let alignment = self.scratch.install(|| Ok(portions.align(align, &progress)))?;
                write_file(path, |out| alignment.write(out))
            };
            paths.push(self.product(
                &format!("view{}.align", number + 1),
                (corpus, view, seed, portions.count()),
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
        let TrainSettings { order, classes, ref prune, .. } = self.training.settings;
        let order = order.unwrap_or(TrainSettings::DEFAULT_ORDER);
        let over_words =
            LmSettings { order, classes: 0, pruning: prune.clone().unwrap_or_default() };
        let estimated = |name, text: &Corpus, settings: &LmSettings| {
            let make = |path: &Path| {
                let estimate = estimate_lm(text, settings, self.scratch, self.observer)?;
                write_file(path, |out| estimate.write_binary(out))
            };
            self.product(name, (text, settings), make).map(|path| (name, path))
        };

        let of_words = || {
            let own = match given {
                None => estimated("lm.bin", target, &over_words)?,
                Some(given) => {
                    let path = self.directory.join("lm.bin");
                    write_file(&path, |out| given.write_binary(out)).map(|()| ("lm.bin", path))?
                }
            };
            // An LM of its own, so that tuning decides how far to trust text from another domain.
            let wider = all_target.map(|text| estimated("mono-lm.bin", text, &over_words));
            Ok::<_, Error>((own, wider.transpose()?))
        };
        let over_classes = LmSettings { classes, ..LmSettings::of_order(CLASS_ORDER) };
        let of_classes = || (classes > 0).then(|| estimated("class-lm.bin", target, &over_classes));
        // Finding classes takes one thread, and leaves the others free. A limit is for one LM.
        let (of_classes, of_words) = match self.scratch.room() {
            None => rayon::join(of_classes, of_words),
            Some(_) => (of_classes(), of_words()),
        };
        let (own, wider) = of_words?;
        Ok([Some(own), of_classes.transpose()?, wider].into_iter().flatten().collect())
    }

    pub fn grammar(&self, corpus: &ParallelCorpus, alignments: &[Alignment]) -> Result<PathBuf> {
        let TrainSettings { max_gaps, min_gapped_count, min_count, views, .. } =
            self.training.settings;
        // Rules with gaps that only some views find, in one pair, add much size and no quality.
        let by_default = if self.training.alignments.is_empty() { views } else { 1 };
        let min_gapped_count = min_gapped_count.unwrap_or(by_default);
        let settings = ExtractSettings { max_gaps, min_gapped_count, min_count };
        self.product(GRAMMAR, (corpus, alignments, settings), |path| {
            let progress = progress(self.observer);
            let extraction = extract(corpus, alignments, settings, self.scratch, &progress)?;
            write_file(path, |out| extraction.write(out).map(drop))
        })
    }
}
