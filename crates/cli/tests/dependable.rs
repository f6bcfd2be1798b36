//! GitHub as its users report it: limits on raw URLs, pages in place of files, Apps, 404s, TLS and proxies.
#![allow(clippy::unwrap_used)]

mod common;

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use common::hub::{Hub, TOKEN, fault};
use common::{Outcome, SCRIPT};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

const LOGIN_PAGE: &str = "<!DOCTYPE html><title>Sign in</title>";

#[test]
fn with_a_token_files_past_the_raw_limit_come_from_the_api_in_batches() {
    let hub = Hub::plain();
    hub.assert_same_as_git(json!({}), TOKEN);
    let files = hub.count("/raw/SemiAnalysisAI/");
    hub.assert_same_as_git(json!({ "raw_limit": { "reads": 0 } }), TOKEN);
    assert!((1..files / 2).contains(&hub.count("/graphql")));
    assert_eq!(hub.count("/git/blobs/"), 0);
    assert!(hub.count("/raw/") < files, "it went on asking");
}

#[test]
fn a_file_that_a_batch_cuts_short_is_read_alone() {
    let hub = Hub::new(|checkout| {
        checkout.append(SCRIPT, &format!("#{}\n", "x".repeat(999)).repeat(600))
    });
    hub.assert_same_as_git(json!({ "raw_limit": { "reads": 0 } }), TOKEN);
    assert_eq!(hub.count("/git/blobs/"), 1);
}

#[test]
fn without_a_token_the_quota_is_spent_on_files_only_if_it_is_enough() {
    let hub = Hub::plain();
    hub.assert_same_as_git(json!({ "raw_limit": { "reads": 5 }, "quota": 60 }), "");
    assert!(hub.count("/git/blobs/") > 0);

    let limit = json!({ "reads": 0, "retry_after": 300 });
    let outcome = hub.check(json!({ "raw_limit": limit, "quota": 6 }), "");
    outcome.assert_refused("GitHub limits the files that one address may read; try again in");
    assert!(!outcome.stderr.contains("raises"));
    assert_eq!(hub.count("/git/blobs/"), 0);
}

#[test]
fn retry_after_is_waited_for() {
    let hub = Hub::plain();
    let limit = json!({ "reads": 12, "retry_after": 1 });
    hub.assert_same_as_git(json!({ "raw_limit": limit }), "");
    assert_eq!(hub.count("/git/blobs/"), 0);

    let secondary = json!({ "path": "/compare/", "status": 403, "headers": { "retry-after": "1" }, "times": 1 });
    let outcome = hub.check(fault(secondary), TOKEN);
    assert!(
        outcome.stderr.contains("GitHub asks us to wait"),
        "{}",
        outcome.stderr
    );
    assert!(outcome.json()["findings"][0].is_object());
}

#[test]
fn a_second_review_reads_no_file_and_no_listing_again() {
    let hub = Hub::plain();
    let first = hub.check(json!({}), "").json();
    hub.standin.stage(json!({})).unwrap();
    let second = hub.run("", &["check", "42", "--format", "json"]).json();
    assert_eq!(first, second);
    assert_eq!(
        (hub.count("/raw/SemiAnalysisAI/"), hub.api_requests()),
        (0, 2)
    );
}

#[test]
fn what_is_served_in_place_of_a_file_is_never_reviewed() {
    let hub = Hub::plain();
    let merge_base = hub.checkout.git(&["merge-base", "main", "change"]);
    for body in ["", LOGIN_PAGE] {
        let served = |path: &str| json!({ "path": path, "status": 200, "body": body });
        for path in ["/raw/", &format!("{merge_base}/configs/amd-master.yaml")] {
            hub.assert_same_as_git(fault(served(path)), "");
        }
        let faults = [served("/raw/"), served("/git/blobs/"), served("/graphql")];
        hub.check(json!({ "faults": faults }), TOKEN)
            .assert_refused("it is not the file that the commit lists");
        // Nor has it been kept.
        hub.standin.stage(json!({})).unwrap();
        assert!(
            hub.run("", &["check", "42"])
                .stdout
                .contains("What will run")
        );
    }
}

#[test]
fn an_app_edits_its_own_comment_and_no_other_bots() {
    let hub = Hub::plain();
    let other = json!({ "author": "github-actions[bot]", "body": "<!-- sweepcheck -->\nOlder" });
    let scene = json!({ "user": "review-app[bot]", "pulls": { "42": { "comments": [other] } } });
    hub.standin.stage(scene).unwrap();
    let comment = || hub.run(TOKEN, &["check", "42", "--comment"]).stderr;
    assert!(comment().contains("posted"));
    assert!(comment().contains("is up to date"));
    let comments = hub.standin.comments(42);
    assert!(comments.len() == 2 && comments[0].ends_with("Older"));
}

#[test]
fn a_404_suggests_a_token_only_if_the_repository_is_hidden() {
    let hub = Hub::plain();
    let mistyped = hub.run("", &["check", "4242"]);
    mistyped.assert_refused("the repository has no pull request with that number");

    let orphan = hub
        .checkout
        .git(&["commit-tree", "-m", "Unrelated", "change^{tree}"]);
    let unrelated = hub.check(json!({ "pulls": { "42": { "head": orphan } } }), "");
    unrelated.assert_refused("404: No common ancestor between");
    for outcome in [mistyped, unrelated] {
        assert!(!outcome.stderr.contains("token"), "{}", outcome.stderr);
    }
}

#[test]
fn a_proxy_that_cannot_be_used_is_not_bypassed() {
    let hub = Hub::plain();
    // It takes each connection, and hangs up.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let list = |name: &str, proxy: &str| Outcome::of(hub.command("", &["list"]).env(name, proxy));
    for scheme in ["http", "socks5", "socks5h"] {
        list("ALL_PROXY", &format!("{scheme}://{address}")).assert_refused("the connection failed");
    }
    for proxy in [
        format!("ftp://me:secret@{address}"),
        "not an address".into(),
    ] {
        let outcome = list("https_proxy", &proxy);
        outcome.assert_refused("`https_proxy` is not the address of an HTTP or SOCKS proxy");
        assert!(!outcome.stderr.contains("secret"));
    }
    assert_eq!(hub.standin.requests().len(), 0);
    assert_eq!(list("HTTPS_PROXY", "").status, Some(0));
}

/// Serves the stand-in's GET requests over TLS. Gives that address, and its certificate.
fn behind_tls(plain: &str) -> (String, String) {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
    #[allow(deprecated, reason = "it is the provider that the binary has")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = Arc::new(
        config
            .with_single_cert(vec![own.cert.der().clone()], key.into())
            .unwrap(),
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let plain = plain.trim_start_matches("http://").to_owned();
    let relay = move |stream: TcpStream| {
        let mut outer = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
        let mut request = [0; 4096];
        let length = outer.read(&mut request)?;
        let mut inner = TcpStream::connect(&plain)?;
        inner.write_all(&request[..length])?;
        std::io::copy(&mut inner, &mut outer)
    };
    // A client that does not trust the certificate hangs up.
    std::thread::spawn(move || listener.incoming().flatten().map(relay).for_each(drop));
    (url, own.cert.pem())
}

#[test]
fn a_private_authority_is_trusted_through_ssl_cert_file() {
    let hub = Hub::plain();
    let (url, certificate) = behind_tls(hub.standin.url());
    hub.checkout.write("authority.pem", &certificate);
    let list = |file: Option<&str>| {
        let mut command = hub.command("", &["list"]);
        command.env("GITHUB_API_URL", &url);
        Outcome::of(command.envs(file.map(|file| ("SSL_CERT_FILE", file))))
    };
    assert!(list(Some("authority.pem")).stdout.starts_with("#42"));
    list(None).assert_refused("invalid peer certificate");
    list(Some("absent.pem")).assert_refused("no certificate could be read from `SSL_CERT_FILE`");
}
