//! Takes a request from its arrival to its response: reads it, checks who sent it, and calls its API.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::access::{Access, Audience};
use crate::api::{libre_translate, opus_cat, page};
use crate::body::{self, Body};
use crate::parameters::Parameters;
use crate::response::{Refusal, Response, respond_with_json};
use crate::service::Service;
use crate::settings::Limits;

/// What a path names.
enum Resource<'a> {
    PageFile(Response),
    Health,
    Languages,
    Settings,
    Translate,
    Suggest,
    Customize,
    /// Another call of OPUS-CAT.
    OpusCat(&'a str),
    Unknown,
}

impl<'a> Resource<'a> {
    /// `path` is in lower case.
    fn at(path: &'a str) -> Self {
        match (path, path.strip_prefix(opus_cat::PREFIX)) {
            ("/health", _) => Self::Health,
            ("/languages", _) => Self::Languages,
            ("/frontend/settings", _) => Self::Settings,
            ("/translate", _) => Self::Translate,
            ("/suggest", _) => Self::Suggest,
            (_, Some("customize")) => Self::Customize,
            (_, Some(action)) => Self::OpusCat(action),
            _ => page::file(path).map_or(Self::Unknown, Self::PageFile),
        }
    }

    fn audience(&self) -> Audience {
        match self {
            Self::PageFile(_) | Self::Unknown => Audience::Anyone,
            Self::Health | Self::Languages | Self::Settings => Audience::AnyClient,
            _ => Audience::TokenHolders,
        }
    }

    /// Whether its body has the segments of a whole project, and no parameters.
    fn has_project(&self) -> bool {
        matches!(self, Self::Customize | Self::OpusCat("preorderbatch"))
    }

    /// The methods that it takes. Nothing is learned by a GET, which any link can make.
    fn methods(&self) -> &'static str {
        match self {
            Self::Translate | Self::Suggest | Self::Customize => "POST",
            _ => "GET, HEAD, POST",
        }
    }
}

pub(crate) struct Router {
    pub service: Service,
    access: Access,
    /// A permit for each byte that the bodies of requests may take together.
    body_memory: Arc<Semaphore>,
}

impl Router {
    pub fn new(service: Service, access: Access) -> Self {
        let body_memory = Semaphore::new(service.limits.all_body_bytes()).into();
        Self { service, access, body_memory }
    }

    pub async fn respond(&self, request: Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let path = head.uri.path().trim_end_matches('/').to_ascii_lowercase();
        // Some clients put a slash after an address that ends in one.
        let path = path.strip_prefix('/').filter(|rest| rest.starts_with('/')).unwrap_or(&path);
        let (resource, mut is_shared) = (Resource::at(path), false);
        let methods = resource.methods();
        let mut response = self
            .answer(&head, resource, body, &mut is_shared)
            .await
            .unwrap_or_else(Refusal::into_response);
        let is_wrong_method = response.status() == StatusCode::METHOD_NOT_ALLOWED;
        let headers = [
            Some((header::CONTENT_SECURITY_POLICY, page::CONTENT_SECURITY_POLICY)),
            Some((header::X_CONTENT_TYPE_OPTIONS, "nosniff")),
            Some((header::CACHE_CONTROL, "no-store")),
            is_wrong_method.then_some((header::ALLOW, methods)),
            is_shared.then_some((header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")),
            is_shared
                .then_some((header::ACCESS_CONTROL_ALLOW_HEADERS, "Authorization, Content-Type")),
        ];
        response.headers_mut().extend(
            headers.into_iter().flatten().map(|(name, it)| (name, HeaderValue::from_static(it))),
        );
        response
    }

    /// Sets `is_shared` if a page of any site may read the response, which needs the token.
    async fn answer(
        &self,
        head: &Parts,
        resource: Resource<'_>,
        body: Incoming,
        is_shared: &mut bool,
    ) -> Result<Response, Refusal> {
        let (service, headers) = (&self.service, &head.headers);
        let query = Parameters::of_query(head.uri.query().unwrap_or_default());
        let has_project = resource.has_project();
        let is_trusted = || {
            query.as_ref().is_ok_and(|query| self.access.has_token(headers, query))
                || self.access.check_without_token(headers, Audience::TokenHolders).is_ok()
        };
        let limit = if has_project && is_trusted() {
            Limits::MEMORY_BODY_BYTES
        } else {
            service.limits.body_bytes()
        };
        let body = body::read(body, limit, &self.body_memory).await?;
        let mut parameters = query?;

        // A browser asks this, without the token, before it sends one from another site.
        if head.method == Method::OPTIONS && self.access.token.is_some() {
            *is_shared = true;
            return Ok(Response::default());
        }
        let content_type =
            headers.get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default();
        let parsed = if has_project {
            Ok(())
        } else {
            parameters.add_body(content_type, body.bytes.clone()).await
        };
        *is_shared = self.access.has_token(headers, &parameters);
        if !*is_shared {
            self.access.check_without_token(headers, resource.audience())?;
        }
        // A GET has its parameters in the query, and a client may send any body with it.
        parsed.or_else(|refusal| if head.method == Method::GET { Ok(()) } else { Err(refusal) })?;
        if !resource.methods().split(", ").any(|method| method == head.method) {
            return Err(Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                format!("use {}", resource.methods()),
            ));
        }
        let limit = service.limits.answer_time;
        timeout(limit, self.call(resource, parameters, has_project.then_some(body)))
            .await
            .unwrap_or_else(|_| {
                let message = format!(
                    "there was no answer within {} s; try again, or send less",
                    limit.as_secs()
                );
                Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message))
            })
    }

    /// `body` is given if it [has a project](Resource::has_project).
    async fn call(
        &self,
        resource: Resource<'_>,
        parameters: Parameters,
        body: Option<Body>,
    ) -> Result<Response, Refusal> {
        let service = &self.service;
        Ok(respond_with_json(&match resource {
            Resource::PageFile(response) => return Ok(response),
            Resource::Health => json!({"status": "ok"}),
            Resource::Languages => libre_translate::languages(service),
            Resource::Settings => libre_translate::settings(service, self.access.token.is_some()),
            Resource::Translate => libre_translate::translate(service, parameters).await?,
            Resource::Suggest => libre_translate::suggest(service, parameters).await?,
            Resource::Customize => {
                opus_cat::customize(service, &parameters, body.as_ref().map_or(&[], |it| &it.bytes))
                    .await?
            }
            Resource::OpusCat(action) => opus_cat::call(service, action, parameters).await?,
            Resource::Unknown => {
                return Err(Refusal::new(StatusCode::NOT_FOUND, "there is nothing at this path"));
            }
        }))
    }
}
