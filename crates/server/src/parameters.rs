//! The parameters of a request, from its query and from a body of JSON or of a form.

use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use percent_encoding::percent_decode;
use serde_json::{Map, Value};

use crate::response::Refusal;

/// Values by their names, which are in lower case. A name that comes again makes a list.
#[derive(Default)]
pub(crate) struct Parameters(Map<String, Value>);

impl Parameters {
    pub fn of_query(query: &str) -> Result<Self, Refusal> {
        let mut parameters = Self::default();
        parameters.add_form(query.as_bytes()).map(|()| parameters)
    }

    /// Adds those of a `body`, in place of any of the same name.
    pub async fn add_body(&mut self, content_type: &str, body: Bytes) -> Result<(), Refusal> {
        let mut own = Self::default();
        let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body).trim_ascii_start();
        // `curl -d` calls JSON a form, and a client may name a type and send no body.
        if text.starts_with(b"{")
            || text.starts_with(b"[")
            || (content_type.contains("json") && !text.is_empty())
        {
            own.add_json(text)?;
        } else if let Ok(boundary) = multer::parse_boundary(content_type) {
            own.add_multipart(body, boundary).await?;
        } else {
            own.add_form(text)?;
        }
        self.0.extend(own.0);
        Ok(())
    }

    fn add_json(&mut self, text: &[u8]) -> Result<(), Refusal> {
        match serde_json::from_slice(text) {
            Ok(Value::Object(fields)) => {
                self.0.extend(fields.into_iter().map(|(name, it)| (name.to_lowercase(), it)))
            }
            // OPUS-CAT's batches.
            Ok(list @ Value::Array(_)) => _ = self.0.insert("input".to_owned(), list),
            Ok(_) => return Err(Refusal::bad_request("the request must be a JSON object")),
            Err(cause) => {
                return Err(Refusal::bad_request(format!(
                    "the request is not valid JSON: {cause}"
                )));
            }
        }
        Ok(())
    }

    fn add_form(&mut self, form: &[u8]) -> Result<(), Refusal> {
        // The parser would replace bad bytes, and the damaged text might be learned.
        percent_decode(form).decode_utf8().map_err(|_| not_utf_8())?;
        form_urlencoded::parse(form).for_each(|(name, value)| self.add(&name, value.into_owned()));
        Ok(())
    }

    async fn add_multipart(&mut self, body: Bytes, boundary: String) -> Result<(), Refusal> {
        let malformed = |cause| Refusal::bad_request(format!("the form is malformed: {cause}"));
        let mut form = multer::Multipart::new(Full::new(body).into_data_stream(), boundary);
        while let Some(field) = form.next_field().await.map_err(malformed)? {
            let name = field.name().unwrap_or_default().to_owned();
            let bytes = field.bytes().await.map_err(malformed)?;
            self.add(&name, String::from_utf8(bytes.into()).map_err(|_| not_utf_8())?);
        }
        Ok(())
    }

    fn add(&mut self, name: &str, value: String) {
        let (name, is_list) = name.strip_suffix("[]").map_or((name, false), |name| (name, true));
        match self.0.entry(name.to_lowercase()).or_insert(Value::Null) {
            Value::Array(list) => list.push(value.into()),
            entry @ Value::Null if is_list => *entry = vec![value].into(),
            entry @ Value::Null => *entry = value.into(),
            entry => *entry = vec![entry.take(), value.into()].into(),
        }
    }

    /// The value of `name`, if it is a string that is not empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str().filter(|value| !value.is_empty())
    }

    /// As [`Self::get`], for a parameter that must be there. Its `name` may have capitals.
    pub fn require(&self, name: &str) -> Result<&str, Refusal> {
        let missing =
            || Refusal::bad_request(format!("the parameter {name} is missing, or is not a string"));
        self.get(&name.to_lowercase()).ok_or_else(missing)
    }

    /// The value of `name` as a whole number. It is 0 if it is missing, and 1 if it is `true`.
    pub fn count(&self, name: &str) -> Result<usize, Refusal> {
        let text = self
            .0
            .get(name)
            .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        match text.as_deref().unwrap_or_default().trim() {
            "" | "null" | "false" => Ok(0),
            "true" => Ok(1),
            digits => digits.parse().map_err(|_| {
                Refusal::bad_request(format!("the parameter {name} must be a whole number"))
            }),
        }
    }

    /// Takes the value of `name`, if it is a list, which must be of strings.
    pub fn take_list(&mut self, name: &str) -> Result<Option<Vec<String>>, Refusal> {
        let list = self.0.get_mut(name).filter(|value| value.is_array()).map(Value::take);
        let strings = list.map(serde_json::from_value).transpose();
        strings.map_err(|_| Refusal::bad_request(format!("the list {name} must have only strings")))
    }
}

fn not_utf_8() -> Refusal {
    Refusal::bad_request("the request's text is not valid UTF-8")
}
