//! The steps of training, from checked input to a model directory. Each finished step leaves a
//! file that is named after all that it depends on, so an interrupted run goes on where it stopped.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use hiero_align::Alignment;
use hiero_grammar::{ExtractSettings, extract};
use hiero_lm::LanguageModel;
use hiero_text::{Corpus, Error, ParallelCorpus, Result, write_file};

use crate::directory::StagedDirectory;
use crate::event::{Observer, progress};
use crate::manifest::{GRAMMAR, Manifest, WEIGHTS};
use crate::preparation::Preparation;
use crate::steps::{CLASS_ORDER, estimate_lm, read_alignments};
use crate::training_data::TrainingData;
use crate::tuning::Tuning;
use crate::views::VIEWS;
use crate::{Event, Model, Step, Summary, Training};

pub(crate) fn train(training: &Training, out: &Path, observer: Observer) -> Result<Summary> {
    let Training { pretokenized, lowercase, spoken, split_unknown, iterations, seed, .. } =
        *training;
    let text = Preparation { pretokenized, lowercase, spoken, split_unknown, capitalize: false };
    let tuning = Tuning { iterations, seed, without: training.without.clone() };
    let is_class_model = [
        Some(false),
        (training.classes > 0).then_some(true),
        (!training.monolingual.is_empty()).then_some(false),
    ];
    let rule_features = hiero_grammar::feature_names();
    tuning.free_features(&hiero_decoder::default_weights(
        is_class_model.into_iter().flatten(),
        rule_features,
    ))?;

    let run = Run { training, staged: StagedDirectory::create(out)?, observer };
    let mut steps = Vec::new();
    let mut data = run.step(&mut steps, "read", || TrainingData::read(training, text, observer))?;
    if data.alignments.is_empty() {
        data.alignments = run.step(&mut steps, "align", || run.align(&data.corpus))?;
    }
    let lms = run.step(&mut steps, "lm", || run.language_models(&data))?;
    let grammar = run.step(&mut steps, "extract", || run.grammar(&data))?;
    let text = text.fitted_to(data.corpus.target());
    let mut model = Model {
        text,
        ..Model::from_parts(&grammar, &lms.iter().map(|lm| &lm.1).collect::<Vec<_>>())?
    };
    model.decoder.limits = training.limits;
    let dev_bleu = run.step(&mut steps, "tune", || tuning.run(&mut model, &data.dev, observer))?;

    let directory = run.staged.path();
    let manifest = Manifest::new(
        text,
        training.limits,
        tuning.without,
        lms.iter().map(|lm| lm.0.to_owned()).collect(),
    );
    manifest.write(&directory)?;
    write_file(&directory.join(WEIGHTS), |out| model.decoder.weights().write(out))?;
    let failed = |cause| Error::io(out.display(), cause);
    for (name, path) in lms.iter().chain([&(GRAMMAR, grammar)]) {
        std::fs::rename(path, directory.join(name)).map_err(failed)?;
    }
    let bytes = manifest
        .files()
        .map(|name| Ok(directory.join(name).metadata()?.len()))
        .sum::<io::Result<u64>>()
        .map_err(failed)?;
    run.staged.commit()?;
    let models = model.decoder.models();
    Ok(Summary {
        pairs: (0..data.corpus.len()).filter_map(|line| data.corpus.pair(line)).count(),
        rules: models.grammar().rule_count(),
        ngrams: models.language_models().iter().flat_map(LanguageModel::ngram_counts).sum(),
        bytes,
        steps,
        dev_bleu,
        signature: data.dev.signature.clone(),
    })
}

struct Run<'a> {
    training: &'a Training,
    staged: StagedDirectory,
    observer: Observer<'a>,
}

impl Run<'_> {
    fn step<T>(
        &self,
        steps: &mut Vec<Step>,
        name: &'static str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        (self.observer)(Event::Step(name));
        let start = Instant::now();
        let result = work();
        steps.push(Step { name, seconds: start.elapsed().as_secs_f64() });
        result
    }

    /// The file `name` as made from `inputs`: by `make`, unless an earlier run has finished it.
    fn product(
        &self,
        name: &str,
        inputs: impl Hash,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), inputs).hash(&mut hasher);
        let path = self.staged.steps().join(format!("{:016x}-{name}", hasher.finish()));
        if path.exists() {
            (self.observer)(Event::Note(&format!("reusing {name} from an interrupted run")));
        } else {
            make(&path)?;
        }
        Ok(path)
    }

    fn align(&self, corpus: &ParallelCorpus) -> Result<Vec<Alignment>> {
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
    fn language_models(&self, data: &TrainingData) -> Result<Vec<(&'static str, PathBuf)>> {
        let Training { order, classes, .. } = *self.training;
        let write = |path: &Path, lm: &LanguageModel| {
            write_file(path, |out: &mut (dyn Write + Send)| lm.write_binary(out))
        };
        let estimated = |name, text: &Corpus, order, classes| {
            let make =
                |path: &Path| write(path, &estimate_lm(text, order, classes, self.observer)?);
            self.product(name, (text, order, classes), make).map(|path| (name, path))
        };
        let target = data.corpus.target();
        let mut lms = vec![match &data.lm {
            None => estimated("lm.bin", target, order, 0)?,
            Some(given) => {
                let path = self.staged.steps().join("lm.bin");
                write(&path, given).map(|()| ("lm.bin", path))?
            }
        }];
        if classes > 0 {
            lms.push(estimated("class-lm.bin", target, CLASS_ORDER, classes)?);
        }
        // An LM of its own, so that tuning decides how far to trust text from another domain.
        if let Some(text) = &data.all_target {
            lms.push(estimated("mono-lm.bin", text, order, 0)?);
        }
        Ok(lms)
    }

    fn grammar(&self, data: &TrainingData) -> Result<PathBuf> {
        let Training { max_gaps, min_gapped_count, views, .. } = *self.training;
        // Rules with gaps that only some views find, in one pair, add much size and no quality.
        let by_default = if self.training.alignments.is_empty() { views } else { 1 };
        let settings =
            ExtractSettings { max_gaps, min_gapped_count: min_gapped_count.unwrap_or(by_default) };
        self.product(GRAMMAR, (&data.corpus, &data.alignments, settings), |path| {
            let progress = progress(self.observer);
            let extraction = extract(&data.corpus, &data.alignments, settings, &progress)?;
            write_file(path, |out| extraction.write(out))
        })
    }
}
