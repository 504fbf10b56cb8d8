//! An engine, for `hiero.Model`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hiero_engine::internal::{OpenDocument, join_cells, output_file};
use hiero_engine::{Link, Model, Options, Translation};
use hiero_formats::{Cells, Direction, WantedLanguages, line_pairs};
use hiero_io::{Error, Result, in_characters};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::exception;
use crate::threads::{self, PerProcess, new_pool};

/// Up to this many bytes are translated in one piece. More go through a stream, which costs two
/// threads but can be interrupted.
const MAX_UNINTERRUPTED_BYTES: usize = 2 << 10;
/// How often a long call looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

#[pyclass(frozen, module = "hiero._native")]
pub(crate) struct Glossary(hiero_engine::Glossary);

#[pymethods]
impl Glossary {
    #[new]
    fn new(pairs: Vec<(String, String)>) -> Self {
        Self(hiero_engine::Glossary::new(pairs))
    }
}

/// The options of a call, from the attributes of `hiero._model.CallOptions`.
#[derive(FromPyObject)]
struct CallOptions {
    to: Option<String>,
    glossary: Option<Py<Glossary>>,
    protect: Vec<String>,
    beam: Option<usize>,
    fast: bool,
    memory: bool,
}

impl CallOptions {
    fn for_model(self, model: &Model) -> PyResult<Options> {
        let mut options = Options::default();
        options.target_language =
            model.target_for(self.to.as_deref()).map_err(exception)?.map(str::to_owned);
        options.glossary = self.glossary.map(|glossary| glossary.get().0.clone());
        (options.protect, options.beam, options.links) = (self.protect, self.beam, false);
        (options.fast, options.memory) = (self.fast, self.memory);
        Ok(options)
    }
}

/// The start and the end of a word, in characters.
type Span = (usize, usize);
/// A translation's text, score and links.
type Candidate = (String, f32, Vec<(Span, Span)>);

#[pyclass(frozen, module = "hiero._native")]
pub(crate) struct Engine {
    engine: PerProcess<hiero_engine::Engine>,
    threads: usize,
}

impl Engine {
    fn engine(&self, py: Python) -> PyResult<Arc<hiero_engine::Engine>> {
        self.engine.get(py, |inherited| {
            hiero_engine::Engine::with_threads(
                inherited.expect("it is set on opening").model(),
                self.threads,
            )
        })
    }

    /// Translates `lines`. `locate` adds the index of a line to its error.
    fn translate_all(
        &self,
        py: Python,
        lines: Vec<String>,
        options: &Options,
        locate: impl Fn(usize, Error) -> Error + Sync,
    ) -> PyResult<Vec<Translation>> {
        let engine = self.engine(py)?;
        let located = |(index, result): (usize, Result<Translation>)| {
            result.map_err(|it| exception(locate(index, it)))
        };
        py.detach(|| {
            if lines.iter().map(|line| line.len() + 1).sum::<usize>() <= MAX_UNINTERRUPTED_BYTES {
                return engine
                    .translate(&lines, options)
                    .into_iter()
                    .enumerate()
                    .map(located)
                    .collect();
            }
            let mut last_check = Instant::now();
            let results =
                engine.translate_stream(lines, options).map_err(exception)?.enumerate().map(
                    |result| {
                        if last_check.elapsed() > SIGNAL_INTERVAL {
                            Python::attach(|py| py.check_signals())?;
                            last_check = Instant::now();
                        }
                        located(result)
                    },
                );
            results.collect()
        })
    }

    /// Translates `texts`, each of which may have several lines.
    fn translate_texts(
        &self,
        py: Python,
        texts: &[String],
        options: &Options,
    ) -> PyResult<Vec<Translation>> {
        let engine = self.engine(py)?;
        let model = engine.model();
        let cut = |text| if options.memory { model.cells_of(text) } else { Cells::of(text) };
        let cells: Vec<_> = py.detach(|| texts.iter().map(String::as_str).map(cut).collect());
        let lines = cells.iter().zip(texts).enumerate().flat_map(|(index, (cells, text))| {
            cells.texts(text).map(move |line| (line.to_owned(), index))
        });
        let (lines, text_of_line): (_, Vec<_>) = lines.unzip();
        // A fault in the options is no text's.
        let names_text =
            texts.len() > 1 && py.detach(|| engine.translate(&[""], options)[0].is_ok());
        let translations = self.translate_all(py, lines, options, |line, error| match error {
            Error::Invalid(message) if names_text => {
                Error::Invalid(format!("the text at index {}: {message}", text_of_line[line]))
            }
            error => error,
        })?;
        let mut rest = &translations[..];
        let join = |(cells, text): (&Cells, &String)| {
            let own = rest.split_off(..cells.ranges.len()).expect("each cell has a translation");
            join_cells(text, cells, own)
        };
        Ok(cells.iter().zip(texts).map(join).collect())
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn open(py: Python, path: PathBuf, threads: usize, stores: bool) -> PyResult<Self> {
        let model = py.detach(|| {
            // A missing directory is then a `FileNotFoundError`.
            path.metadata().map_err(|cause| Error::io(path.display(), cause))?;
            new_pool(threads)?.install(|| Model::open(&path))
        });
        let model = model
            .map(|model| if stores { model } else { model.learning_in_memory() })
            .map_err(exception)?;
        let engine = PerProcess::empty();
        engine.get(py, |_| hiero_engine::Engine::with_threads(model, threads))?;
        Ok(Self { engine, threads })
    }

    fn languages(&self, py: Python) -> PyResult<(Vec<String>, Vec<String>)> {
        let model = self.engine(py)?.model();
        let owned = |languages: Vec<&str>| languages.into_iter().map(str::to_owned).collect();
        Ok((owned(model.source_languages()), owned(model.target_languages())))
    }

    fn read_glossary(
        &self,
        py: Python,
        path: PathBuf,
        from: Option<&str>,
        to: Option<&str>,
    ) -> PyResult<Glossary> {
        let model = self.engine(py)?.model();
        threads::run(py, || model.open_glossary(&path, WantedLanguages { from, to })).map(Glossary)
    }

    fn translate(
        &self,
        py: Python,
        texts: Vec<String>,
        options: CallOptions,
    ) -> PyResult<Vec<String>> {
        let options = options.for_model(&self.engine(py)?.model())?;
        Ok(self.translate_texts(py, &texts, &options)?.into_iter().map(|it| it.text).collect())
    }

    /// Each text's candidates, and its unknown words.
    fn nbest(
        &self,
        py: Python,
        texts: Vec<String>,
        count: usize,
        options: CallOptions,
    ) -> PyResult<Vec<(Vec<Candidate>, Vec<Span>)>> {
        let mut options = options.for_model(&self.engine(py)?.model())?;
        (options.nbest, options.links) = (count, true);
        let translations = self.translate_texts(py, &texts, &options)?;
        let convert = |(text, best): (&String, Translation)| {
            let source = in_characters(text);
            let candidate = |text: String, score, links: Vec<Link>| {
                let target = in_characters(&text);
                (
                    text,
                    score,
                    links.iter().map(|link| (source(&link.source), target(&link.target))).collect(),
                )
            };
            let others =
                best.alternatives.into_iter().map(|it| candidate(it.text, it.score, it.links));
            let candidates =
                [candidate(best.text, best.score, best.links)].into_iter().chain(others).collect();
            (candidates, best.unknown_words.iter().map(&source).collect())
        };
        Ok(texts.iter().zip(translations).map(convert).collect())
    }

    /// Returns the numbers of translated and of kept entries, and any warning.
    fn translate_document(
        &self,
        py: Python,
        path: PathBuf,
        out: PathBuf,
        format: Option<&str>,
        skips_check: bool,
        options: CallOptions,
    ) -> PyResult<(usize, usize, Option<String>)> {
        let (model, to) = (self.engine(py)?.model(), options.to.clone());
        let format = format.map(str::parse).transpose().map_err(PyValueError::new_err)?;
        let direction =
            Direction { languages: WantedLanguages { from: None, to: to.as_deref() }, skips_check };
        let (output, mut opened) = threads::run(py, || {
            Ok((output_file(&out, [&path])?, OpenDocument::open(&model, &path, format, direction)?))
        })?;
        let options =
            CallOptions { to: opened.target_language.clone(), ..options }.for_model(&model)?;
        if options.memory {
            opened.document.keep_whole(|text, cells| model.has_learned_whole(text, cells));
        }
        let lines = opened.document.lines().map(str::to_owned).collect();
        let translations =
            self.translate_all(py, lines, &options, |index, error| opened.locate(index, error))?;
        let texts: Vec<_> = translations.into_iter().map(|it| it.text).collect();
        threads::run(py, || output.write(|file| file.write_all(&opened.document.merge(&texts))))?;
        Ok((
            opened.document.untranslated(),
            opened.document.kept(),
            opened.document.warning().map(str::to_owned),
        ))
    }

    fn learn(&self, py: Python, pairs: Vec<(String, String)>) -> PyResult<()> {
        let engine = self.engine(py)?;
        threads::run(py, || engine.learn_all(&as_lines(&pairs)))
    }

    fn forget(&self, py: Python, pairs: Vec<(String, String)>) -> PyResult<usize> {
        let engine = self.engine(py)?;
        threads::run(py, || engine.forget_all(&as_lines(&pairs)))
    }
}

/// Texts with their translations, cut as `translate` cuts them.
fn as_lines(pairs: &[(String, String)]) -> Vec<(String, String)> {
    pairs.iter().flat_map(|(source, target)| line_pairs(source, target)).map(Into::into).collect()
}
