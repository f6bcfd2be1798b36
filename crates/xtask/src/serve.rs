//! Serves the built site on loopback.

use anyhow::{Result, anyhow};
use tiny_http::{Header, Response, Server};

use crate::site::Files;

pub fn serve(files: &Files, port: u16) -> Result<()> {
    let server = Server::http(("127.0.0.1", port)).map_err(|why| {
        anyhow!("cannot listen on port {port}: {why}. Choose another with --port")
    })?;
    println!("Serving http://{}/", server.server_addr());
    for request in server.incoming_requests() {
        let path = request
            .url()
            .split('?')
            .next()
            .unwrap_or_default()
            .trim_start_matches('/');
        let name = if path.is_empty() { "index.html" } else { path };
        let mut response = match files.get(name) {
            Some(contents) => Response::from_data(contents.as_slice()),
            None => Response::from_data("not found").with_status_code(404),
        };
        for header in [
            ("Content-Type", media_type(name)),
            ("Cache-Control", "no-cache"),
        ] {
            response.add_header(
                Header::from_bytes(header.0, header.1).map_err(|()| anyhow!("bad header"))?,
            );
        }
        // It fails when the browser has gone away, which is no reason to stop.
        let _ = request.respond(response);
    }
    Ok(())
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "text/plain",
    }
}
