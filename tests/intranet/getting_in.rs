//! Basic authentication, extra headers, client certificates, and the schemes that airstep does not speak.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::get;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig, crypto};

use super::*;

/// HTTPS for `localhost` in front of a server, under a CA of its own.
pub struct Tls {
    pub url: String,
    pub ca: CertifiedIssuer<'static, KeyPair>,
    _runtime: Runtime,
}

impl Tls {
    pub fn before(server: &Server, wants_certificate: bool) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "Test CA");
        let (ca, key) =
            (CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap(), KeyPair::generate().unwrap());
        let leaf = CertificateParams::new(["localhost".into()]).unwrap().signed_by(&key, &ca).unwrap();
        let (provider, mut roots) = (Arc::new(crypto::aws_lc_rs::default_provider()), RootCertStore::empty());
        roots.add(ca.der().clone()).unwrap();
        let clients = match wants_certificate {
            true => WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap(),
            false => WebPkiClientVerifier::no_client_auth(),
        };
        let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
        let config = config
            .with_client_cert_verifier(clients)
            .with_single_cert(vec![leaf.into()], key.serialize_der().try_into().unwrap());
        let (acceptor, behind, runtime) =
            (TlsAcceptor::from(Arc::new(config.unwrap())), server.address, Runtime::new().unwrap());
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("https://localhost:{}", listener.local_addr().unwrap().port());
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let handshake = acceptor.accept(stream).into_fallible();
                tokio::spawn(async move {
                    match handshake.await {
                        Ok(mut client) => tokio::io::copy_bidirectional(
                            &mut client,
                            &mut tokio::net::TcpStream::connect(behind).await?,
                        )
                        .await
                        .map(drop),
                        // Closing with bytes unread would lose the alert.
                        Err((_, mut client)) => tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop),
                    }
                });
            }
        });
        Self { url, ca, _runtime: runtime }
    }

    pub fn project(&self) -> Project {
        Project::new().file("ca.pem", self.ca.pem()).env("RUNNER_CA_CERT", "ca.pem")
    }
}

fn asking_for(scheme: &'static str) -> axum::routing::MethodRouter {
    get(move || async move { (StatusCode::UNAUTHORIZED, [("www-authenticate", scheme)], Html("<p>Unauthorized")) })
}

#[test]
fn credentials_and_headers_go_to_their_own_origin_alone() {
    let other = Site::new().page("/landed", "<p>Elsewhere").file("/a.js", "text/javascript", "").serve();
    let (away, script) = (other.url("/landed"), other.url("/a.js"));
    let home = move |headers: HeaderMap| async move {
        // ada:s3cret-word
        if headers.get("authorization").is_none_or(|given| given != "Basic YWRhOnMzY3JldC13b3Jk") {
            return (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic realm=\"app\"")], Html("<p>No"))
                .into_response();
        }
        Html(format!("<script src='{script}'></script><p>Tenant {:?}</p><a href=/away>Away</a>", headers["x-tenant"]))
            .into_response()
    };
    let server =
        Site::new().route("/", get(home)).route("/away", get(move || async move { Redirect::to(&away) })).serve();
    let tls = Tls::before(&server, false);
    for app in [server.url(""), tls.url.clone()] {
        let config = "origins:\n  ${APP}:\n    basicAuth: { username: ada, password: '${WORD}' }\n    headers: { X-Tenant: north }";
        let steps = [
            "assertVisible: Tenant \"north\"",
            "tapOn: Away",
            "assertVisible: Elsewhere",
            "request: { url: '${APP}', assert: { status: 200 } }",
            "request: ${APP}/away",
        ];
        let project = tls
            .project()
            .env("APP", &app)
            .env("WORD", "s3cret-word")
            .file("config.yaml", config)
            .file("a.yaml", flow("${APP}", &steps));
        engines().into_iter().for_each(|engine| _ = project.test(&["--engine", engine, "--trace"]).exits(0));
        assert!(!project.read("airstep-output/requests.har").contains("YWRhOnMz"));
        for engine in full_engines() {
            project.test(&["--engine", engine, "-e", "WORD=wrong", "--timeout", "500"]).exits(1).says("`basicAuth`");
        }
    }
    assert!(other.requests_to("/landed").len() >= 4 && !other.requests_to("/a.js").is_empty());
    assert!(
        other.requests().iter().all(|request| request.header("authorization").or(request.header("x-tenant")).is_none())
    );
}

#[test]
fn a_client_certificate_is_shown_by_the_browser_that_has_it_and_the_server_is_still_verified() {
    let server = Site::new().page("/", "<p>Inside").serve();
    let (tls, key) = (Tls::before(&server, true), KeyPair::generate().unwrap());
    let certificate = CertificateParams::new(["ada".into()]).unwrap().signed_by(&key, &tls.ca).unwrap();
    let origins = |entry: &str| format!("origins: {{ '{}': {{ clientCertificate: {entry} }} }}", tls.url);
    let with = |entry, steps: &[&str]| flow_with(&format!("appId: {}\n{}", tls.url, origins(entry)), steps);
    let (request, both) = (format!("request: {}", tls.url), "{ cert: ada.pem, key: ada.key }");
    let switch = format!("switchBrowser: {{ name: ada, {} }}", origins("both.pem"));
    let project = tls
        .project()
        .file("ada.pem", certificate.pem().replace('\n', "\r\n"))
        .file("ada.key", key.serialize_pem())
        .file("both.pem", key.serialize_pem() + &certificate.pem())
        .file("other.key", KeyPair::generate().unwrap().serialize_pem())
        .file("ada.p12", [0x30, 0x82, 1, 2])
        .file("1-with.yaml", with(both, &["launchApp", "assertVisible: Inside", &request]))
        .file("2-without.yaml", flow(&tls.url, &[]))
        .file(
            "3-one-of-two.yaml",
            flow_with(
                &format!("appId: {}", tls.url),
                &[&switch, "launchApp", &request, "switchBrowser: main", &request],
            ),
        );
    for engine in full_engines() {
        // One worker, so that the second flow gets the engine of the first.
        let run = project.test(&["--engine", engine, "--workers", "1", "."]);
        only_these_fail(&run, &[("2-without", 1, "`clientCertificate`"), ("3-one-of-two", 5, "`clientCertificate`")]);
        let untrusting =
            support::run(project.command(&["test", "--engine", engine, "1-with.yaml"]).env_remove("RUNNER_CA_CERT"));
        untrusting.exits(1).says("RUNNER_CA_CERT");
    }
    for (entry, words) in [
        ("ada.p12", "openssl pkcs12"),
        ("ada.pem", "no private key"),
        ("{ cert: ada.pem, key: other.key }", "does not go with"),
    ] {
        project.write("bad.yaml", with(entry, &[&request]));
        project.test(&["bad.yaml"]).exits(1).says(words);
    }
}

#[test]
fn negotiate_and_ntlm_are_named_as_the_cause() {
    let server = Site::new().route("/kerberos", asking_for("Negotiate")).route("/ntlm", asking_for("NTLM")).serve();
    let mut project = Project::new();
    for path in ["kerberos", "ntlm"] {
        let url = server.url(&format!("/{path}"));
        project = project.file(&format!("{path}.yaml"), flow(&url, &["assertVisible: Welcome"]));
        project = project
            .file(&format!("{path}-request.yaml"), format!("- request: {{ url: '{url}', assert: {{ status: 200 }} }}"));
    }
    for engine in engines() {
        for flow in project.test(&["--engine", engine, "--timeout", "300", "."]).exits(1).flows() {
            let scheme = if flow["name"].as_str().unwrap().starts_with("ntlm") { "NTLM" } else { "Negotiate" };
            let failed = &flow["steps"][flow["failedStep"].as_u64().unwrap() as usize - 1];
            let words = format!("asks for {scheme} authentication (401), which airstep does not support");
            assert!(failed["problem"]["message"].as_str().unwrap().contains(&words), "{engine}: {failed}");
        }
    }
}
