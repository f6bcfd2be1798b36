//! Which GitHub to ask, and with what token.

use crate::{Error, Request};

const PUBLIC_API: &str = "https://api.github.com";
const PUBLIC_RAW: &str = "https://raw.githubusercontent.com";

/// An API's address, and the token that was given for it. Not `Debug`, so that nothing prints the token.
#[derive(Clone, PartialEq, Eq)]
pub struct Server {
    pub(crate) api: String,
    token: Option<String>,
}

impl Server {
    /// Without an address, it is github.com's. An empty address or token counts as none.
    pub fn new(api_url: Option<&str>, token: Option<&str>) -> Result<Self, Error> {
        let given = |text: Option<&str>| {
            text.map(str::trim)
                .filter(|text| !text.is_empty())
                .map(str::to_owned)
        };
        let api = given(api_url)
            .as_deref()
            .unwrap_or(PUBLIC_API)
            .trim_end_matches('/')
            .to_owned();
        if origin(&api).is_none() || api.contains(['?', '#']) {
            // The address is not quoted, as it may hold a password.
            let why = "the API's address must be an http or https URL, with no user name or query";
            return Err(Error::BadInput(why.into()));
        }
        let token = given(token);
        if token
            .as_ref()
            .is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            return Err(Error::BadInput(
                "the token has a space or a character that no token has".into(),
            ));
        }
        Ok(Self { api, token })
    }

    /// The API's address.
    pub fn address(&self) -> &str {
        &self.api
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    pub(crate) fn is_public(&self) -> bool {
        self.api.eq_ignore_ascii_case(PUBLIC_API)
    }

    /// Where files are served outside the API's quota. Any server but github.com has them under
    /// its own `/raw`, as GitHub Enterprise Server does.
    pub(crate) fn raw(&self) -> String {
        if self.is_public() {
            PUBLIC_RAW.to_owned()
        } else {
            format!(
                "{}/raw",
                self.api.strip_suffix("/api/v3").unwrap_or(&self.api)
            )
        }
    }

    /// GitHub Enterprise Server has it beside the REST API, and not under it.
    pub(crate) fn graphql(&self) -> String {
        format!(
            "{}/graphql",
            self.api.strip_suffix("/v3").unwrap_or(&self.api)
        )
    }

    /// The request as it goes out. Only the API gets the token, wherever a redirect or a `Link`
    /// header points.
    pub(crate) fn authorize(&self, request: &Request) -> Request {
        let under = |base: &str| {
            request
                .url
                .strip_prefix(base)
                .is_some_and(|rest| rest.starts_with('/'))
        };
        let for_the_api =
            (under(&self.api) && !under(&self.raw())) || request.url == self.graphql();
        let mut request = request.clone();
        if let Some(token) = &self.token
            && for_the_api
        {
            request
                .headers
                .push(("authorization", format!("Bearer {token}")));
        }
        request
    }

    /// A server's or a library's words, made fit to print.
    pub(crate) fn quote(&self, text: &str) -> String {
        let text = self
            .token
            .as_ref()
            .map_or_else(|| text.to_owned(), |token| text.replace(token, "***"));
        text.chars().filter(|c| !c.is_control()).take(300).collect()
    }
}

/// The scheme, host and port of a web address that names no user.
pub(crate) fn origin(url: &str) -> Option<&str> {
    let rest = url
        .strip_prefix("https://")
        .or_else(|| url.strip_prefix("http://"))?;
    let host = rest.split(['/', '?', '#']).next()?;
    let plain = !host.is_empty() && !host.contains(['@', '\\', ' ']);
    plain.then(|| &url[..url.len() - rest.len() + host.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gets_token(api: &str, url: &str) -> bool {
        let request = Request {
            method: "GET",
            url: url.into(),
            headers: Vec::new(),
            body: None,
            timeout: Default::default(),
        };
        !Server::new(Some(api), Some("secret"))
            .unwrap()
            .authorize(&request)
            .headers
            .is_empty()
    }

    #[test]
    fn only_the_api_gets_the_token() {
        let api = "https://git.example";
        assert!(gets_token(api, "https://git.example/repos/a/b"));
        for other in [
            "https://git.example.org/x",
            "https://git.example:8/x",
            "http://git.example/x",
        ] {
            assert!(!gets_token(api, other), "{other}");
        }
        assert!(!gets_token(api, "https://git.example/raw/a/b/c/d"));
        assert!(gets_token(
            "https://git.example/api/v3",
            "https://git.example/api/graphql"
        ));
    }

    #[test]
    fn another_server_serves_its_own_files() {
        let raw = |api| Server::new(api, None).unwrap().raw();
        assert_eq!(raw(None), PUBLIC_RAW);
        assert_eq!(
            raw(Some("https://git.example/api/v3/")),
            "https://git.example/raw"
        );
        assert_eq!(raw(Some("http://127.0.0.1:1")), "http://127.0.0.1:1/raw");
    }

    #[test]
    fn a_bad_address_or_token_is_refused_without_quoting_it() {
        for (api, token) in [
            ("ftp://secret", ""),
            ("https://me:secret@git.example", ""),
            ("", "secret\nmore"),
        ] {
            let error = Server::new(Some(api), Some(token)).err().unwrap();
            assert!(!error.to_string().contains("secret"), "{error}");
        }
    }
}
