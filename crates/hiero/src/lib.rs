//! Machine translation: train a hierarchical phrase-based system, and translate with it, with a
//! multilingual Transformer, or with a hybrid of both.
//!
//! [`Training`] makes a model from parallel text, [`Model`] opens one, and an [`Engine`]
//! translates.
//!
//! ```
//! use hiero::{Engine, Model, Options, Training};
//!
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("model");
//! # let file = |name| std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/demo").join(name);
//! let mut training =
//!     Training::new(file("train.de"), file("train.en"), file("dev.de"), [file("dev.en")]);
//! training.rerank = false;
//! let summary = training.run(&path, &|event| eprintln!("{event:?}"))?;
//! println!("dev BLEU {:.1}", summary.dev_bleu);
//!
//! let engine = Engine::new(Model::open(&path)?);
//! let german = "Zorro muss das Buch lesen.";
//! let mut options = Options::default();
//! options.nbest = 3;
//! let translation = engine.translate(&[german], &options).remove(0)?;
//! assert_eq!(translation.text, "Zorro must read the book.");
//! assert_eq!(translation.alternatives.len(), 2);
//!
//! // Links and unknown words are ranges of bytes.
//! let link = translation.links.iter().find(|link| &german[link.source.clone()] == "Buch");
//! assert_eq!(&translation.text[link.unwrap().target.clone()], "book");
//! assert_eq!(&german[translation.unknown_words[0].clone()], "Zorro");
//!
//! // A correction is stored in the model, and carries over to other sentences.
//! engine.learn("Paul liest das Buch.", "Paul reads the novel.")?;
//! let corrected = engine.translate(&[german], &options).remove(0)?;
//! assert_eq!(corrected.text, "Zorro must read the novel.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # A stream of lines
//!
//! [`Engine::translate_stream`] answers each line as soon as it can, in order, and holds only a few
//! in memory.
//!
//! ```no_run
//! use std::io::{BufRead, BufReader, stdin};
//!
//! let engine = hiero::Engine::with_threads(hiero::Model::open("model")?, 4)?;
//! let lines = BufReader::new(stdin()).lines().map_while(Result::ok);
//! for translation in engine.translate_stream(lines, &hiero::Options::default())? {
//!     println!("{}", translation?.text);
//! }
//! # Ok::<(), hiero::Error>(())
//! ```
//!
//! # A Transformer, a deadline, and errors
//!
//! Options belong to the call, so one engine can serve many threads that want different things.
//! [`Error::kind`] tells whose fault an error is.
//!
//! ```no_run
//! use std::time::{Duration, Instant};
//!
//! use hiero::{Engine, ErrorKind, Model, Options};
//!
//! let engine = Engine::new(Model::open("nmt")?);
//! let mut options = Options::default();
//! options.target_language = Some("fr".to_owned());
//! options.deadline = Some(Instant::now() + Duration::from_secs(5));
//! for result in engine.translate(&["Ein Hund rennt.", "A cat sleeps."], &options) {
//!     match result {
//!         Ok(translation) => println!("{}", translation.text),
//!         Err(error) if error.kind() == ErrorKind::InvalidInput => println!("refused: {error}"),
//!         Err(error) => return Err(error),
//!     }
//! }
//! # Ok::<(), hiero::Error>(())
//! ```
//!
//! # One line on this thread
//!
//! ```no_run
//! let model = hiero::Model::open("model")?;
//! let mut translator = model.translator();
//! let english = translator.translate("Paul muss das Buch lesen.")?;
//! # Ok::<(), hiero::Error>(())
//! ```
//!
//! # Cargo features
//!
//! | feature | effect |
//! |---|---|
//! | `cli`, on by default | builds the `hiero` program. The library needs none of its dependencies, so a program may set `default-features = false` |
//! | `kenlm` | reads KenLM's binary files. It compiles KenLM, which needs C++ and is under the LGPL |
//!
//! The library never prints or exits. What these pages document keeps working in later releases,
//! and so do stored models.

pub use hiero_engine::{
    Alternative, Columns, Engine, Error, ErrorKind, Event, Glossary, Link, MemoryMatch,
    MemoryOrigin, Model, Options, Pruning, Result, Score, Step, Summary, TrainSettings, Training,
    Translation, Translator, TuningMetric, UnknownWords,
};

/// Compiles the example in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/usage.md")]
struct Manual;
