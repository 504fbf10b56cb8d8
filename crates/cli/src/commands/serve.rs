//! `hiero serve`: answers translation requests over HTTP.

use std::path::PathBuf;
use std::time::Duration;

use hiero_io::{Error, LineReader, Result};
use hiero_server::{Limits, Notice, Server, Settings};

use crate::console::{Console, integer_within};
use crate::flags::languages::LanguageFlags;

/// Serve models over HTTP, to Weblate, CAT tools and a web page
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hiero serve model --learn\n  \
    hiero serve en-de en-fr --host 0.0.0.0 --token-file token.txt")]
#[command(mut_arg("from", |from| from.requires("to")), mut_arg("to", |to| to.requires("from")))]
pub(super) struct Serve {
    /// The directories of the models; where several fit a request, the first gets it
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// The address to listen on; any but a loopback address needs --token-file
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 for any free one
    #[arg(long, default_value_t = 5000)]
    port: u16,
    /// A file with the secret that clients must send as their API key
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Learn the corrections that clients send, and store them in the model
    #[arg(long)]
    learn: bool,
    /// Terms and their prescribed translations, as TSV, CSV or TBX
    #[arg(long, value_name = "FILE")]
    glossary: Option<PathBuf>,
    #[command(flatten)]
    languages: LanguageFlags,
    /// The most bytes of text in one request
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().text_bytes, value_parser = integer_within(1..=16 << 20))]
    max_text: usize,
    /// The most requests that may wait or be translated at one time
    #[arg(long, value_name = "N", default_value_t = Limits::default().queue, value_parser = integer_within(1..=Limits::CONNECTIONS))]
    max_queue: usize,
    /// The most time for answering a request
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().answer_time.as_secs() as usize, value_parser = integer_within(1..=3600))]
    timeout: usize,
}

impl Serve {
    pub fn run(self, console: &Console) -> Result<()> {
        let settings = Settings {
            models: self.models,
            languages: self.languages.languages(),
            glossary: self.glossary,
            host: self.host,
            port: self.port,
            token: self.token_file.map(read_token).transpose()?,
            learns: self.learn,
            limits: Limits {
                text_bytes: self.max_text,
                queue: self.max_queue,
                answer_time: Duration::from_secs(self.timeout as u64),
            },
        };
        let server = Server::new(settings)?;
        // A panic's message may quote a user's text, and the server outlives the request that had it.
        std::panic::set_hook(Box::new(|panic| {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            Console::new(true).warn(&format!("a request failed by a fault of hiero's, at {place}"));
        }));
        server.run(&|notice| match notice {
            Notice::Note(text) => console.note(&text),
            Notice::Warning(text) => console.warn(&text),
        })
    }
}

fn read_token(path: PathBuf) -> Result<String> {
    let text = LineReader::open(&path)?.read_all()?.join("\n");
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [token] => Ok(token.to_owned()),
        _ => Err(Error::file(path.display(), "a token file must have one word, and nothing else")),
    }
}
