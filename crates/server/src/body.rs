//! Reads the bodies of requests, within the limits on their size, their time and their sum.

use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body as _, Bytes, Incoming};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::response::Refusal;
use crate::settings::Limits;

pub(crate) struct Body {
    pub bytes: Bytes,
    /// Its share of the memory for all bodies.
    _permit: OwnedSemaphorePermit,
}

/// Reads a body of at most `limit` bytes. `memory` has a permit for each byte that bodies may take.
pub(crate) async fn read(
    mut incoming: Incoming,
    limit: usize,
    memory: &Arc<Semaphore>,
) -> Result<Body, Refusal> {
    let Ok(outcome) = timeout(Limits::CLIENT_TIME, collect(&mut incoming, limit, memory)).await
    else {
        let message =
            format!("the request did not arrive within {} seconds", Limits::CLIENT_TIME.as_secs());
        return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, message));
    };
    if outcome.is_err() {
        // Most clients send all of a body before they read, and would see only a broken connection.
        tokio::spawn(timeout(Limits::CLIENT_TIME, async move {
            while let Some(Ok(_)) = incoming.frame().await {}
        }));
    }
    outcome
}

async fn collect(
    incoming: &mut Incoming,
    limit: usize,
    memory: &Arc<Semaphore>,
) -> Result<Body, Refusal> {
    // Memory is taken as the bytes arrive, so a slow client holds no more than it has sent.
    let take = |bytes: usize| {
        Arc::clone(memory).try_acquire_many_owned(bytes as u32).map_err(|_| Refusal::busy())
    };
    let (mut bytes, mut permit) = (Vec::new(), take(0)?);
    loop {
        if incoming.size_hint().lower().saturating_add(bytes.len() as u64) > limit as u64 {
            return Err(Refusal::too_large(format!(
                "the request is larger than the limit of {limit} bytes"
            )));
        }
        let Some(frame) = incoming.frame().await else {
            return Ok(Body { bytes: bytes.into(), _permit: permit });
        };
        let frame = frame
            .map_err(|_| Refusal::bad_request("the request's body is malformed or cut short"))?;
        if let Some(data) = frame.data_ref() {
            permit.merge(take(data.len())?);
            bytes.extend_from_slice(data);
        }
    }
}
