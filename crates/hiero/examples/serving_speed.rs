//! Measures `hiero serve` against `Engine` and `hiero decode`, on Linux.
//!
//! ```text
//! cargo run --release --example serving_speed -- HIERO MODEL TEXT [SECONDS SOURCES TARGETS RATE]
//! ```
//!
//! `HIERO` is the program, and `MODEL` translates German to English. Without `SECONDS`, one client's
//! time for each line of `TEXT` is compared with the library's. With it, 32 clients translate those
//! lines for that long, while another teaches the model `RATE` pairs a second from the two files,
//! which it stores. After every 20 seconds, `decode` gets the same lines for 10. So it has the same
//! learned pairs, and shares the machine with the same other work.

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use hiero::{Engine, Model, Options};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const CLIENTS: usize = 32;
const TURN: Duration = Duration::from_secs(20);

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [hiero, model, text, load @ ..] = &arguments[..] else {
        return Err("see the source for its arguments".into());
    };
    let read = |path| {
        fs::read_to_string(path).map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>())
    };
    // A tag shows which line an answer is of.
    let lines: Vec<_> = read(text)?
        .iter()
        .enumerate()
        .map(|(id, line)| format!("<x id=\"{id}\"/>{line}"))
        .collect();
    let [seconds, sources, targets, rate] = load else {
        return compare_latency(&Server::start(hiero, model)?, model, &lines);
    };
    let (server, turns) =
        (Server::start(hiero, model)?, seconds.parse::<u64>()?.div_ceil(TURN.as_secs()));
    let interval = Duration::from_secs(1) / rate.parse()?;
    let mut pairs =
        read(sources)?.into_iter().zip(read(targets)?).inspect(|_| thread::sleep(interval));
    let (mut served, mut decoded) = (0.0, 0.0);
    for _ in 0..turns {
        let serving = load_speed(&server, &lines, pairs.by_ref(), TURN)?;
        let (memory, decoding) =
            (server.memory_mib()?, decode_speed(hiero, model, &lines, TURN / 2)?);
        println!("serve: {serving} and {memory} MiB; decode: {decoding}");
        served += serving.lines_per_second;
        decoded += decoding.lines_per_second;
    }
    println!(
        "no answer failed or was mixed up; serve has {:.0}% of decode's throughput",
        100.0 * served / decoded
    );
    Ok(())
}

/// A program's throughput, with the share of the machine that it got.
struct Speed {
    lines_per_second: f64,
    cores: f64,
}

impl Speed {
    fn new(lines: usize, cpu_time: Duration, time: Duration) -> Self {
        let lines_per_second = lines as f64 / time.as_secs_f64();
        Self { lines_per_second, cores: cpu_time.div_duration_f64(time) }
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0} lines a second on {:.2} cores", self.lines_per_second, self.cores)
    }
}

/// The user and system time of `process`, which Linux gives in hundredths of a second.
fn cpu_time(process: &Child) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{}/stat", process.id()))?;
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks = fields.skip(11).take(2).map(str::parse::<u64>);
    Ok(Duration::from_millis(10 * ticks.sum::<std::result::Result<u64, _>>()?))
}

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(hiero: &str, model: &str) -> Result<Self> {
        let flags = ["--learn", "--port", "0", "--from", "de", "--to", "en"];
        let mut process = Command::new(hiero)
            .args(["serve", model])
            .args(flags)
            .stderr(Stdio::piped())
            .spawn()?;
        let mut log = BufReader::new(process.stderr.take().ok_or("no log")?)
            .lines()
            .map_while(std::io::Result::ok);
        let address =
            log.find_map(|line| Some(line.strip_prefix("listening on http://")?.to_owned()));
        thread::spawn(move || log.for_each(|line| println!("{line}")));
        Ok(Self { process, address: address.ok_or("the server did not start")? })
    }

    /// The memory that it has allocated and that is resident, which leaves out the model's files.
    fn memory_mib(&self) -> Result<usize> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let kib = status.split("RssAnon:").nth(1).and_then(|rest| rest.split_whitespace().next());
        Ok(kib.ok_or("no RssAnon")?.parse::<usize>()? >> 10)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

struct Client(BufReader<TcpStream>);

impl Client {
    fn new(server: &Server) -> Result<Self> {
        Ok(Self(BufReader::new(TcpStream::connect(&server.address)?)))
    }

    /// Fails unless the status is 200.
    fn post(&mut self, path: &str, source: &str, target: &str) -> Result<Value> {
        let body = json!({"q": source, "s": target, "source": "de", "target": "en"}).to_string();
        let request = format!(
            "POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        self.0.get_mut().write_all(request.as_bytes())?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && self.0.read_line(&mut head)? > 0 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut answer =
            vec![0; length.filter(|_| head.starts_with("HTTP/1.1 200")).ok_or(&*head)?.parse()?];
        self.0.read_exact(&mut answer)?;
        Ok(serde_json::from_slice(&answer)?)
    }

    /// Fails unless the answer has the tag of `line`.
    fn translate(&mut self, line: &str) -> Result<()> {
        let (answer, tag) = (self.post("/translate", line, "")?, line.split_inclusive('>').next());
        let is_its_own = answer["translatedText"]
            .as_str()
            .zip(tag)
            .is_some_and(|(text, tag)| text.contains(tag));
        is_its_own.then_some(()).ok_or_else(|| format!("{line} got {answer}").into())
    }
}

fn compare_latency(server: &Server, model: &str, lines: &[String]) -> Result<()> {
    let (engine, mut client, mut options) =
        (Engine::new(Model::open(model)?), Client::new(server)?, Options::default());
    options.links = false;
    let [mut direct, mut served] = [Duration::ZERO; 2];
    for line in lines {
        let start = Instant::now();
        engine.translate(&[line], &options).remove(0)?;
        let middle = Instant::now();
        client.translate(line)?;
        (direct, served) = (direct + (middle - start), served + middle.elapsed());
    }
    let count = lines.len() as u32;
    println!(
        "the mean time for a line: Engine {:.2?}, serve {:.2?}",
        direct / count,
        served / count
    );
    Ok(())
}

fn load_speed(
    server: &Server,
    lines: &[String],
    pairs: impl Iterator<Item = (String, String)> + Send,
    time: Duration,
) -> Result<Speed> {
    let (start, taken) = (Instant::now(), AtomicUsize::new(0));
    let cpu_time_before = cpu_time(&server.process)?;
    let translate = || -> Result<()> {
        let mut client = Client::new(server)?;
        while start.elapsed() < time {
            client.translate(&lines[taken.fetch_add(1, Relaxed) % lines.len()])?;
        }
        Ok(())
    };
    let teach = || -> Result<()> {
        let mut client = Client::new(server)?;
        for (source, target) in pairs.take_while(|_| start.elapsed() < time) {
            client.post("/suggest", &source, &target)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads: Vec<_> =
            (0..CLIENTS).map(|_| scope.spawn(translate)).chain([scope.spawn(teach)]).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no client panics"))
    })?;
    let used = cpu_time(&server.process)? - cpu_time_before;
    Ok(Speed::new(taken.load(Relaxed), used, start.elapsed()))
}

fn decode_speed(hiero: &str, model: &str, lines: &[String], time: Duration) -> Result<Speed> {
    let mut decode = Command::new(hiero)
        .args(["decode", "--model", model])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut input, output) = decode.stdin.take().zip(decode.stdout.take()).ok_or("no pipes")?;
    let (start, text) = (Instant::now(), lines.join("\n") + "\n");
    thread::spawn(move || while input.write_all(text.as_bytes()).is_ok() {});
    let mut output = BufReader::new(output).lines();
    let count = output.by_ref().take_while(|_| start.elapsed() < time).count();
    let speed = Speed::new(count, cpu_time(&decode)?, start.elapsed());
    decode.kill().and_then(|()| decode.wait())?;
    Ok(speed)
}
