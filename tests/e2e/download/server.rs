//! A file server on loopback that honours ranges, logs its requests and can break off a reply.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Default)]
struct State {
    /// The file offset at which each reply began.
    starts: Vec<usize>,
    cut: Option<usize>,
}

pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    /// Serves the files under `root` until the tests end.
    pub fn start(root: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                answer(stream, &root, &mut shared.lock().unwrap());
            }
        });
        Self { url, state }
    }

    /// Makes the next reply break off after `bytes` bytes of its body.
    pub fn cut_next_reply(&self, bytes: usize) {
        self.state.lock().unwrap().cut = Some(bytes);
    }

    /// The file offset at which each reply began, for the replies since the last call.
    pub fn take_starts(&self) -> Vec<usize> {
        std::mem::take(&mut self.state.lock().unwrap().starts)
    }
}

fn answer(mut stream: TcpStream, root: &Path, state: &mut State) {
    let lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let header = |name| request.iter().find_map(|line| line.strip_prefix(name));
    let Ok(file) = fs::read(root.join(&request[0].split(' ').nth(1).unwrap()[1..])) else {
        stream.write_all(b"HTTP/1.0 404 Not Found\r\n\r\n").ok();
        return;
    };
    let (length, version) = (file.len(), format!("\"{}\"", file.len()));
    let range = header("Range: bytes=").filter(|_| header("If-Range: ") == Some(&version));
    let start = range.map_or(0, |range| range.trim_end_matches('-').parse().unwrap());
    let status = match range {
        Some(_) => format!("206 Partial\r\nContent-Range: bytes {start}-{}/{length}", length - 1),
        None => "200 OK".to_owned(),
    };
    let kind = if file.starts_with(b"<html") { "text/html" } else { "application/octet-stream" };
    let head = format!(
        "HTTP/1.0 {status}\r\nETag: {version}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n",
        length - start
    );
    state.starts.push(start);
    let end = state.cut.take().map_or(length, |cut| start + cut);
    stream.write_all(&[head.as_bytes(), &file[start..end]].concat()).ok();
}
