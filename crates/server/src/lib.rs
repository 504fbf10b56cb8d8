//! hiero's HTTP server, a thin layer over [`Engine`](hiero_engine::Engine). This crate is internal:
//! programs should run `hiero serve`.
//!
//! | module | job |
//! |---|---|
//! | `server` | accepts connections, and shuts down |
//! | `routes`, `access`, `body`, `parameters` | admit a request, and read it |
//! | `api` | the calls of LibreTranslate and OPUS-CAT, and the page |
//! | `service`, `text` | translate and learn for all of them, within the [`Limits`] |
//! | `queue` | hands lines to the engines, in batches |
//! | `models` | chooses a model by its languages, and follows its directory |
//!
//! One thread does all the networking, and the engines run on rayon's global pool. No message to the
//! log has any text of a request.

mod access;
mod api;
mod body;
mod models;
mod parameters;
mod queue;
mod response;
mod routes;
mod server;
mod service;
mod settings;
mod signals;
mod text;

pub use server::Server;
pub use settings::{Limits, Notice, Settings};
