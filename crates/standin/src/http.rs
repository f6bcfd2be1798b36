//! One request on each connection. The socket is written by hand so that it can be cut short.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use anyhow::{Result, ensure};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

/// As GitHub's API sends them.
const CORS: &str = "access-control-allow-origin: *\r\n\
    access-control-expose-headers: ETag, Link, Location, Retry-After, X-RateLimit-Limit, \
    X-RateLimit-Remaining, X-RateLimit-Reset\r\n";

pub(crate) struct Request {
    pub method: String,
    /// The path and query, as sent.
    pub target: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

pub(crate) struct Reply {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
    pub cut_short: bool,
}

impl Request {
    pub fn path(&self) -> String {
        percent_decode_str(self.target.split('?').next().unwrap_or_default())
            .decode_utf8_lossy()
            .into_owned()
    }

    pub fn parameters(&self) -> form_urlencoded::Parse<'_> {
        let (_, query) = self.target.split_once('?').unwrap_or_default();
        form_urlencoded::parse(query.as_bytes())
    }

    pub fn query(&self, name: &str) -> Option<String> {
        let (_, value) = self
            .parameters()
            .filter(|(given, _)| given == name)
            .last()?;
        Some(value.into_owned())
    }

    pub fn token(&self) -> Option<&str> {
        self.headers.get("authorization")?.strip_prefix("Bearer ")
    }
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: BTreeMap::new(),
            body: body.into(),
            cut_short: false,
        }
    }

    pub fn json(value: &Value) -> Self {
        Self::new(200, value.to_string()).with("content-type", "application/json")
    }

    pub fn refusal(status: u16, message: &str) -> Self {
        Self {
            status,
            ..Self::json(&json!({ "message": message }))
        }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers
            .entry(name.to_owned())
            .or_insert_with(|| value.to_string());
        self
    }
}

pub(crate) fn serve(mut stream: TcpStream, answer: impl FnOnce(&Request) -> Reply) -> Result<()> {
    let reply = answer(&read(&stream)?);
    let headers: String = reply
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    let status = reply.status;
    let length = reply.body.len();
    let head = format!(
        "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {length}\r\n{CORS}{headers}\r\n"
    );
    let sent = if reply.cut_short { length / 2 } else { length };
    Ok(stream.write_all(&[head.as_bytes(), &reply.body[..sent]].concat())?)
}

fn read(stream: &TcpStream) -> Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        ensure!(
            reader.read_until(b'\n', &mut head)? > 0,
            "the request ends early"
        );
    }
    let mut fields = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut fields);
    parsed.parse(&head)?;
    let field = |field: &httparse::Header| {
        (
            field.name.to_lowercase(),
            String::from_utf8_lossy(field.value).into(),
        )
    };
    let headers: BTreeMap<String, String> = parsed.headers.iter().map(field).collect();
    let mut body = Vec::new();
    reader
        .take(
            headers
                .get("content-length")
                .map_or(Ok(0), |length| length.parse())?,
        )
        .read_to_end(&mut body)?;
    let [method, target] =
        [parsed.method, parsed.path].map(|part| part.unwrap_or_default().to_owned());
    Ok(Request {
        method,
        target,
        headers,
        body,
    })
}
