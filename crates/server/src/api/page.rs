//! The page at `/`, whose files are part of the program.

use crate::response::{Response, respond};

/// The page loads nothing but its own files, and no other page may frame it.
pub(crate) const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// The file at `path`, if the page has one.
pub(crate) fn file(path: &str) -> Option<Response> {
    Some(match path {
        "" => respond("text/html; charset=utf-8", include_str!("../../page/index.html")),
        "/page.js" => respond("text/javascript; charset=utf-8", include_str!("../../page/page.js")),
        "/page.css" => respond("text/css; charset=utf-8", include_str!("../../page/page.css")),
        _ => return None,
    })
}
