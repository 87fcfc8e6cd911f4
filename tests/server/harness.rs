//! A server of a test's own, and requests to it.

use std::collections::BTreeSet;

use reqwest::header::{HeaderMap, HeaderName};
use serde_json::Value;

use crate::support::{Pool, Process, block_on, until};

pub const TOKEN: &str = "full-token-of-this-test";
pub const READ_TOKEN: &str = "read-token-of-this-test";

/// Dropping it sends SIGKILL.
pub struct Server {
    pub process: Process,
    pub url: String,
    pub link: String,
}

impl Server {
    pub fn start(pool: &Pool, options: &str) -> Self {
        Self::start_with(pool, options, &[("TASKBAG_TOKEN", TOKEN), ("TASKBAG_READ_TOKEN", READ_TOKEN)])
    }

    pub fn start_with(pool: &Pool, options: &str, tokens: &[(&str, &str)]) -> Self {
        let mut command = pool.command(&format!("serve --json --listen 127.0.0.1:0 {options}"));
        command.env_remove("TASKBAG_TOKEN").env_remove("TASKBAG_READ_TOKEN").envs(tokens.iter().copied());
        let mut process = Process::spawn(command);
        let announced: Value = until("the server listens", || {
            assert!(process.is_alive(), "the server exited");
            serde_json::from_str(&process.stdout()).ok()
        });
        let [url, link] = ["url", "link"].map(|field| announced[field].as_str().unwrap().to_owned());
        Self { process, url, link }
    }

    /// With the full token. A path without a leading slash is under `/api/v1/`.
    pub fn request(&self, method: &str, path: &str) -> Request {
        let url = format!("{}{}{path}", self.url, if path.starts_with('/') { "" } else { "/api/v1/" });
        Request(reqwest::Request::new(method.to_uppercase().parse().unwrap(), url.parse().unwrap())).token(Some(TOKEN))
    }

    pub fn get(&self, path: &str) -> Answer {
        self.request("GET", path).send()
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.request("POST", path).json(&body).send()
    }

    pub fn upload(&self, name: &str, files: &[(String, Vec<u8>)]) -> Answer {
        self.request("PUT", &format!("data/{name}")).form(files, "--edge--\r\n").send()
    }

    #[track_caller]
    pub fn submit(&self, job: Value) -> String {
        self.post("jobs", job).json()["job"].as_str().unwrap().to_owned()
    }

    /// Returns the last of the job's events.
    pub fn wait(&self, job: &str) -> Value {
        let events = self.get(&format!("jobs/{job}/events")).text();
        serde_json::from_str(events.lines().filter_map(|line| line.strip_prefix("data:")).next_back().unwrap()).unwrap()
    }
}

pub struct Request(reqwest::Request);

impl Request {
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.0.headers_mut().insert(HeaderName::from_static(name), value.parse().unwrap());
        self
    }

    pub fn token(mut self, token: Option<&str>) -> Self {
        self.0.headers_mut().remove("authorization");
        token.into_iter().fold(self, |request, token| request.header("authorization", &format!("Bearer {token}")))
    }

    pub fn body(mut self, body: Vec<u8>) -> Self {
        *self.0.body_mut() = Some(body.into());
        self
    }

    /// Sends `body` without announcing its length.
    pub fn chunked(mut self, body: Vec<u8>) -> Self {
        *self.0.body_mut() = Some(reqwest::Body::wrap_stream(futures::stream::iter([std::io::Result::Ok(body)])));
        self
    }

    pub fn json(self, body: &Value) -> Self {
        self.header("content-type", "application/json").body(body.to_string().into())
    }

    pub fn form(self, files: &[(String, Vec<u8>)], ending: &str) -> Self {
        let parts = files.iter().flat_map(|(name, content)| {
            let head = format!("--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n");
            [head.as_bytes(), content, b"\r\n"].concat()
        });
        self.header("content-type", "multipart/form-data; boundary=edge").body(parts.chain(ending.bytes()).collect())
    }

    /// Returns as soon as the headers have come.
    pub fn open(self) -> reqwest::Response {
        block_on(async { reqwest::Client::builder().no_proxy().build().unwrap().execute(self.0).await.unwrap() })
    }

    pub fn send(self) -> Answer {
        Answer::read(self.open())
    }

    /// Leaves out the body of a success, which may never end.
    pub fn send_for_status(self) -> Answer {
        match self.open() {
            refusal if !refusal.status().is_success() => Answer::read(refusal),
            success => Answer { status: success.status().as_u16(), headers: HeaderMap::new(), body: Vec::new() },
        }
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    fn read(response: reqwest::Response) -> Self {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, body: block_on(response.bytes()).unwrap().into() }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// The body of a successful response.
    #[track_caller]
    pub fn text(&self) -> String {
        let text = String::from_utf8_lossy(&self.body);
        assert!(self.status < 300, "{}: {text}", self.status);
        text.into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    #[track_caller]
    pub fn error(&self, status: u16) -> String {
        assert_eq!(self.status, status, "{}", String::from_utf8_lossy(&self.body));
        serde_json::from_slice::<Value>(&self.body).unwrap()["error"].as_str().unwrap().to_owned()
    }
}

/// Checks types, and that an object has exactly the fields described. It knows only the keywords that we use.
pub fn conforms(value: &Value, schema: &Value, description: &Value, place: &str) {
    let schema = flattened(schema, description, value);
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let kinds = &schema["type"];
    assert!(kinds.is_null() || kinds.to_string().contains(kind), "{place} is {value}, not {kinds}");
    for item in value.as_array().into_iter().flatten() {
        conforms(item, &schema["items"], description, place);
    }
    if let Some((fields, properties)) = value.as_object().zip(schema["properties"].as_object()) {
        assert_eq!(BTreeSet::from_iter(fields.keys()), BTreeSet::from_iter(properties.keys()), "{place}");
        for (name, field) in fields {
            conforms(field, &properties[name], description, &format!("{place}.{name}"));
        }
    }
}

/// Follows `$ref`, merges `allOf`, and picks from a `oneOf` of null and something else.
fn flattened(schema: &Value, description: &Value, value: &Value) -> Value {
    if let Some(target) = schema["$ref"].as_str() {
        flattened(description.pointer(&target[1..]).unwrap(), description, value)
    } else if let Some(choices) = schema["oneOf"].as_array() {
        let choice = choices.iter().find(|choice| (choice["type"] == "null") == value.is_null());
        flattened(choice.unwrap(), description, value)
    } else if let Some(parts) = schema["allOf"].as_array() {
        let properties = |part| flattened(part, description, value)["properties"].as_object().unwrap().clone();
        serde_json::json!({ "type": "object", "properties": parts.iter().flat_map(properties).collect::<Value>() })
    } else {
        schema.clone()
    }
}
