//! Starts the server's threads, accepts connections, and shuts down on a signal.

use std::convert::Infallible;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use hiero_io::{Error, Result};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;

use crate::access::Access;
use crate::models::Models;
use crate::queue::Queue;
use crate::routes::Router;
use crate::service::Service;
use crate::settings::{Limits, Log, Notice, Settings};
use crate::signals::Signals;

/// How often the models' directories are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);
/// The most connections beyond [`Limits::CONNECTIONS`] that are being told so, and for how long each.
const MAX_TURNED_AWAY: usize = 256;
const TURNING_AWAY_TIME: Duration = Duration::from_secs(1);
/// The most connections that the system holds until they are accepted.
const BACKLOG: u32 = 1024;

/// A server whose models are open.
pub struct Server {
    address: SocketAddr,
    router: Arc<Router>,
}

impl Server {
    /// Checks the settings, and opens the models.
    ///
    /// # Errors
    ///
    /// Fails if the host is not of the loopback interface and there is no token, or if a model or the
    /// glossary cannot be opened.
    pub fn new(settings: Settings) -> Result<Self> {
        let Settings { host, port, .. } = &settings;
        let addresses = (host.trim_matches(['[', ']']), *port).to_socket_addrs();
        // Of a name's addresses, clients are the most likely to reach that of IPv4.
        let address =
            addresses.map_err(|cause| Error::io(host, cause))?.min_by_key(SocketAddr::is_ipv6);
        let address = address.ok_or_else(|| Error::Invalid(format!("{host} has no address")))?;
        if settings.token.is_none() && !address.ip().to_canonical().is_loopback() {
            return Err(Error::Usage(format!(
                "{host} is not a loopback address, so others could read from the models; it needs --token-file"
            )));
        }
        let service = Service::new(Models::open(&settings)?, settings.limits, settings.learns);
        Ok(Self { address, router: Router::new(service, Access { token: settings.token }).into() })
    }

    /// Serves until SIGINT or SIGTERM, and then finishes the requests that are under way. A second
    /// signal ends those too.
    ///
    /// # Errors
    ///
    /// Fails if the address cannot be listened on, or if threads cannot be started.
    pub fn run(self, log: &(dyn Fn(Notice) + Sync)) -> Result<()> {
        let thread_error = |cause| Error::io("a new thread", cause);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(thread_error)?;
        // These are not waited for at the end, since one may be in a long line that nobody wants.
        for _ in 0..Queue::dispatchers() {
            let router = Arc::clone(&self.router);
            thread::Builder::new()
                .spawn(move || router.service.queue.dispatch())
                .map_err(thread_error)?;
        }
        let follow =
            || self.router.service.models.0.iter().flat_map(|model| model.follow()).for_each(log);
        follow();
        let outcome = thread::scope(|scope| {
            // Nothing is sent: dropping the sender signals the end.
            let (_serving, ended) = mpsc::channel::<()>();
            let watch = move || {
                while ended.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    follow();
                }
            };
            thread::Builder::new().spawn_scoped(scope, watch).map_err(thread_error)?;
            runtime.block_on(self.serve(log)).map_err(|cause| Error::io(self.address, cause))
        });
        self.router.service.queue.close();
        outcome
    }

    async fn serve(&self, log: Log<'_>) -> io::Result<()> {
        let (listener, mut signals) = (listen(self.address)?, Signals::new()?);
        log(Notice::Note(format!("listening on http://{}", listener.local_addr()?)));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(Limits::CLIENT_TIME)
            .max_buf_size(Limits::HEAD_BYTES);
        let [places, turning_away] =
            [Limits::CONNECTIONS, MAX_TURNED_AWAY].map(|it| Arc::new(Semaphore::new(it)));
        let connections = GracefulShutdown::new();
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                () = signals.next() => break,
            };
            let Ok((stream, _)) = accepted else {
                // The process is out of files, until some connections end.
                sleep(Duration::from_millis(10)).await;
                continue;
            };
            let Ok(place) = Arc::clone(&places).try_acquire_owned() else {
                if let Ok(permit) = Arc::clone(&turning_away).try_acquire_owned() {
                    tokio::spawn(async move {
                        (timeout(TURNING_AWAY_TIME, turn_away(stream)).await, drop(permit))
                    });
                }
                continue;
            };
            stream.set_nodelay(true).ok();
            let (mut stream, router) = (TimeoutWriter::new(stream), Arc::clone(&self.router));
            stream.set_timeout(Some(Limits::CLIENT_TIME));
            let respond = service_fn(move |request| {
                let router = Arc::clone(&router);
                async move { Ok::<_, Infallible>(router.respond(request).await) }
            });
            let connection =
                connections.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), respond));
            // hyper has answered what it could of a connection that fails.
            tokio::spawn(async move { (connection.await.ok(), drop(place)) });
        }
        drop(listener);
        log(Notice::Note("shutting down".to_owned()));
        tokio::select! {
            () = connections.shutdown() => {}
            () = signals.next() => {}
            () = sleep(self.router.service.limits.answer_time + Limits::CLIENT_TIME) => {}
        }
        Ok(())
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // So that it can be restarted at once. On Windows, this would let another program share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Answers a connection for which there is no room, without reading it as HTTP.
async fn turn_away(mut stream: TcpStream) -> io::Result<u64> {
    let body = r#"{"error":"the server has too many connections; try again"}"#;
    let head = "HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-type: application/json";
    stream
        .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .await?;
    // Closing with unread bytes would reset the connection before the client has read the answer.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}
