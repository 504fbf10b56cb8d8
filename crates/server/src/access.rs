//! Decides who may use the server.
//!
//! With a token, that is whoever sends it. Without one, the server listens on loopback, where the
//! only strangers are the pages that the user's browser has open. A browser says which site a request
//! comes from, and which host it was meant for. The latter exposes a site whose name has been made to
//! resolve to this machine, which is known as DNS rebinding.

use std::net::IpAddr;

use hyper::StatusCode;
use hyper::header::{AUTHORIZATION, AsHeaderName, HOST, HeaderMap, ORIGIN};
use hyper::http::uri::Authority;
use subtle::ConstantTimeEq;

use crate::parameters::Parameters;
use crate::response::Refusal;

/// Whom a resource is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Audience {
    /// The page's own files, which a link on any site may lead to.
    Anyone,
    /// The health check and the list of languages, which clients ask for without their token.
    AnyClient,
    /// All that translates or learns.
    TokenHolders,
}

pub(crate) struct Access {
    pub token: Option<String>,
}

impl Access {
    /// Whether the request has the server's token: as a bearer token, as LibreTranslate's `api_key` or
    /// as OPUS-CAT's `tokenCode`.
    pub fn has_token(&self, headers: &HeaderMap, parameters: &Parameters) -> bool {
        let bearer = header(headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
        let bearer =
            bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, it)| it);
        let mut sent =
            [bearer, parameters.get("api_key"), parameters.get("tokencode")].into_iter().flatten();
        self.token
            .as_ref()
            .is_some_and(|token| sent.any(|it| it.trim().as_bytes().ct_eq(token.as_bytes()).into()))
    }

    /// Checks a request that lacks the token.
    pub fn check_without_token(
        &self,
        headers: &HeaderMap,
        audience: Audience,
    ) -> Result<(), Refusal> {
        let forbid = |message| Err(Refusal::new(StatusCode::FORBIDDEN, message));
        match self.token {
            Some(_) if audience == Audience::TokenHolders => {
                Err(Refusal::new(StatusCode::UNAUTHORIZED, "the API key is missing or wrong"))
            }
            None if headers.contains_key(HOST)
                && !header(headers, HOST).is_some_and(is_loopback) =>
            {
                forbid(
                    "this server answers only to localhost and loopback addresses; for other names, start \
                 it with --token-file",
                )
            }
            _ if audience != Audience::Anyone && is_from_another_site(headers) => forbid(
                "a page of another site needs a token; start the server with --token-file, and send that",
            ),
            _ => Ok(()),
        }
    }
}

fn header(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse::<IpAddr>().is_ok_and(|it| it.to_canonical().is_loopback())
    })
}

/// Another port of the same machine is another site too.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    let origin = header(headers, ORIGIN).and_then(|origin| origin.split_once("://"));
    let is_own_origin = origin
        .zip(header(headers, HOST))
        .is_some_and(|((_, it), host)| it.eq_ignore_ascii_case(host));
    header(headers, "sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"))
        || (headers.contains_key(ORIGIN) && !is_own_origin)
}
