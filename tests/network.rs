//! Private CAs, the user's proxies, and networks that stall. Every server here is on loopback.

mod host;
mod support;

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use airstep::guard::{Network, explain};
use host::flow;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use support::*;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;

/// Hands each connection to a new loopback port to `serve`.
fn listen<F: Future<Output = std::io::Result<()>> + Send + 'static>(
    runtime: &Runtime,
    serve: impl Fn(tokio::net::TcpStream) -> F + Send + 'static,
) -> SocketAddr {
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(stream));
        }
    });
    address
}

fn tls_before(behind: SocketAddr, acceptor: &TlsAcceptor, runtime: &Runtime) -> SocketAddr {
    let acceptor = acceptor.clone();
    listen(runtime, move |stream| {
        let handshake = acceptor.accept(stream);
        async move {
            let mut client = handshake.await?;
            copy_bidirectional(&mut client, &mut tokio::net::TcpStream::connect(behind).await?).await.map(drop)
        }
    })
}

/// An HTTPS site for `localhost` and `app.test`, under a CA of its own.
struct Secure {
    ca: CertifiedIssuer<'static, KeyPair>,
    acceptor: TlsAcceptor,
    address: SocketAddr,
    runtime: Runtime,
    site: Server,
}

impl Secure {
    fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "Test CA");
        let ca = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf =
            CertificateParams::new(["localhost".into(), "app.test".into()]).unwrap().signed_by(&key, &ca).unwrap();
        let key = key.serialize_der().try_into().unwrap();
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config = config
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![leaf.into()], key)
            .unwrap();

        let (runtime, site) = (Runtime::new().unwrap(), Site::new().page("/", "<h1>Secure</h1>").serve());
        let acceptor = TlsAcceptor::from(Arc::new(config));
        Self { ca, address: tls_before(site.address, &acceptor, &runtime), acceptor, runtime, site }
    }

    fn url(&self, host: &str) -> String {
        format!("https://{host}:{}/", self.address.port())
    }

    /// A proxy that tunnels every CONNECT to this site, and the request heads that it saw.
    fn proxy(&self) -> (SocketAddr, Arc<Mutex<String>>) {
        let heads = Arc::<Mutex<String>>::default();
        let (seen, site) = (heads.clone(), self.address);
        let address = listen(&self.runtime, move |stream| {
            let seen = seen.clone();
            async move {
                let (mut client, mut head) = (BufReader::new(stream), String::new());
                while client.read_line(&mut head).await? > 2 {}
                seen.lock().unwrap().push_str(&head);
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
                copy_bidirectional(&mut client, &mut tokio::net::TcpStream::connect(site).await?).await.map(drop)
            }
        });
        (address, heads)
    }

    /// A SOCKS 5 proxy for `me` with the password `p@ss`. It knows only `app.test`, which is this site.
    fn socks(&self) -> SocketAddr {
        async fn counted(client: &mut tokio::net::TcpStream, skipped: usize) -> std::io::Result<Vec<u8>> {
            client.read_exact(&mut vec![0; skipped]).await?;
            let mut bytes = vec![0; client.read_u8().await?.into()];
            client.read_exact(&mut bytes).await.map(|_| bytes)
        }
        let (secure, plain) = (self.address, self.site.address);
        listen(&self.runtime, move |mut client| async move {
            counted(&mut client, 1).await?;
            client.write_all(&[5, 2]).await?;
            if counted(&mut client, 1).await? != b"me" || counted(&mut client, 0).await? != b"p@ss" {
                return client.write_all(&[1, 1]).await;
            }
            client.write_all(&[1, 0]).await?;
            let (is_known, port) = (counted(&mut client, 4).await? == b"app.test", client.read_u16().await?);
            client.write_all(&[5, if is_known { 0 } else { 4 }, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
            let mut server = tokio::net::TcpStream::connect(if port == 80 { plain } else { secure }).await?;
            copy_bidirectional(&mut client, &mut server).await.map(drop)
        })
    }

    /// Opens and requests `app.test`, over http and https.
    fn project(&self) -> Project {
        let project = Project::new().env("RUNNER_CA_CERT", "ca.pem").file("ca.pem", self.ca.pem());
        for scheme in ["http", "https"] {
            let url = format!("{scheme}://app.test/");
            project.write(&format!("page/{scheme}.yaml"), flow(&url, &["assertVisible: Secure"]));
            project.write(&format!("request/{scheme}.yaml"), request_flow(&url));
        }
        project
    }
}

fn request_flow(url: &str) -> String {
    format!("device: none\ncommands:\n  - request: {{ url: '{url}' }}\n")
}

#[test]
fn a_private_ca_is_trusted_once_named_and_only_for_the_right_name() {
    let secure = Secure::new();
    let project = |host| {
        Project::new()
            .file("ca.pem", secure.ca.pem())
            .file("page.yaml", flow(&secure.url(host), &["assertVisible: Secure"]))
            .file("request.yaml", request_flow(&secure.url(host)))
    };
    for (engine, flow) in engines().into_iter().map(|engine| (engine, "page.yaml")).chain([("auto", "request.yaml")]) {
        let args = ["--engine", engine, flow];
        let served = secure.site.requests().len();
        project("localhost").test(&args).fails_at(1).says("certificate").says("RUNNER_CA_CERT");
        project("wrong.localhost").env("RUNNER_CA_CERT", "ca.pem").test(&args).fails_at(1).says("certificate");
        assert_eq!(secure.site.requests().len(), served, "{engine}");
        project("localhost").env("RUNNER_CA_CERT", "ca.pem").test(&args).exits(0);
    }
}

#[test]
fn a_ca_file_works_however_it_was_saved() {
    let secure = Secure::new();
    let (folder, pem) = (tempfile::tempdir().unwrap(), secure.ca.pem());
    let fetch = |content: &[u8]| {
        let path = folder.path().join("ca");
        std::fs::write(&path, content).unwrap();
        let network = Network::from_variables(|name| (name == "RUNNER_CA_CERT").then(|| path.display().to_string()));
        let client = network.map_err(|error| error.to_string())?.client().build().unwrap();
        let response = secure.runtime.block_on(async { client.get(secure.url("localhost")).send().await });
        response.map(|response| response.status().as_u16()).map_err(|error| explain(&error))
    };
    for content in [
        format!("\u{feff}{}", pem.replace('\n', "\r\n")).into_bytes(),
        format!("subject=Test CA\n\n  {}", pem.replace('\n', " \n  ").trim()).into_bytes(),
        format!("\u{feff}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        secure.ca.der().to_vec(),
    ] {
        assert_eq!(fetch(&content), Ok(200));
    }
    for content in ["", "not a certificate", &pem[..200], &secure.ca.key().serialize_pem()] {
        assert!(fetch(content.as_bytes()).unwrap_err().contains("is not a file of certificates"));
    }
}

#[test]
fn engines_and_requests_go_through_the_users_proxies_alike() {
    let secure = Secure::new();
    let (tunnels, heads) = secure.proxy();
    let plain = Site::new().page("/", "<h1>Plain</h1>").serve();
    let project = Project::new()
        .env("HTTP_PROXY", plain.url(""))
        .env("https_proxy", format!("http://me:word@{tunnels}"))
        .env("RUNNER_CA_CERT", "ca.pem")
        .file("ca.pem", secure.ca.pem())
        .file("page/plain.yaml", flow("http://app.test/", &["assertVisible: Plain"]))
        .file("page/secure.yaml", flow("https://app.test/", &["assertVisible: Secure"]))
        .file("request/plain.yaml", request_flow("http://app.test/"))
        .file("request/secure.yaml", request_flow("https://app.test/"));
    for (engine, flows) in engines().into_iter().map(|engine| (engine, "page")).chain([("auto", "request")]) {
        project.test(&["--engine", engine, flows]).exits(0);
        let heads = std::mem::take(&mut *heads.lock().unwrap());
        assert!(heads.contains("CONNECT app.test:443 ") && heads.contains("Basic bWU6d29yZA=="), "{engine}: {heads}");
        assert!(
            heads.lines().filter(|line| line.starts_with("CONNECT")).all(|line| line.contains("app.test")),
            "{heads}"
        );
    }
}

#[test]
fn a_socks_proxy_carries_pages_and_requests_and_resolves_their_names() {
    let secure = Secure::new();
    let socks = secure.socks();
    let project = |password| secure.project().env("ALL_PROXY", format!("socks5://me:{password}@{socks}"));
    for (engine, flows) in engines().into_iter().map(|engine| (engine, "page")).chain([("auto", "request")]) {
        project("p%40ss").test(&["--engine", engine, flows]).exits(0);
        project("hunter2").test(&["--engine", engine, flows]).exits(1).says("0 passed").never_says("hunter2");
    }
}

#[test]
fn a_proxy_is_reached_over_tls_only_if_its_certificate_is_trusted() {
    let secure = Secure::new();
    let (tunnels, heads) = secure.proxy();
    let [plain, tunnels] = [secure.site.address, tunnels].map(|behind| {
        format!("https://me:word@localhost:{}", tls_before(behind, &secure.acceptor, &secure.runtime).port())
    });
    let project = || secure.project().env("HTTP_PROXY", &plain).env("HTTPS_PROXY", &tunnels);
    for (engine, flows) in engines().into_iter().map(|engine| (engine, "page")).chain([("auto", "request")]) {
        let args = ["--engine", engine, flows];
        project().env("RUNNER_CA_CERT", "").test(&args).exits(1).says("0 passed").says("RUNNER_CA_CERT");
        assert_eq!(*heads.lock().unwrap(), "", "{engine}");
        project().test(&args).exits(0);
        assert!(std::mem::take(&mut *heads.lock().unwrap()).contains("CONNECT app.test:443 "), "{engine}");
    }
}

#[test]
fn a_database_is_under_the_same_roots_and_the_same_guard() {
    let secure = Secure::new();
    let acceptor = secure.acceptor.clone();
    // As much of PostgreSQL as it takes to agree on TLS, and then to turn the user away.
    let database = listen(&secure.runtime, move |mut client| {
        let acceptor = acceptor.clone();
        async move {
            client.read_u64().await?;
            client.write_all(b"S").await?;
            let mut client = acceptor.accept(client).await?;
            client.read_u64().await?;
            let fields = b"SFATAL\0C28000\0Mmet over TLS\0\0";
            client.write_all(&[&b"E"[..], &(fields.len() as u32 + 4).to_be_bytes(), fields].concat()).await?;
            tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop)
        }
    });
    let db = format!("postgres://ada@localhost:{}/app?sslmode=verify-full", database.port());
    let project = || secure.project().file("a.yaml", format!("db: {db}\ncommands: [sql: {{ query: select 1 }}]"));
    project().test(&["a.yaml"]).fails_at(1).says("met over TLS");
    project().env("RUNNER_CA_CERT", "").test(&["a.yaml"]).fails_at(1).says("RUNNER_CA_CERT");
    project().env("RUNNER_BLOCK_CIDRS", "127.0.0.1").test(&["a.yaml"]).fails_at(1).says("address guard refused");
}

#[test]
fn a_site_in_no_proxy_never_touches_the_proxy() {
    let (site, refusing) = (Site::new().page("/", "<h1>Direct</h1>").serve(), Site::new().serve());
    let project = Project::new()
        .env("HTTP_PROXY", refusing.url(""))
        .env("ALL_PROXY", refusing.url(""))
        .env("NO_PROXY", "127.0.0.1")
        .file("page.yaml", flow(&site.url("/"), &["assertVisible: Direct"]))
        .file("request.yaml", request_flow(&site.url("/")));
    for engine in engines() {
        project.test(&["--engine", engine, "."]).exits(0);
        assert!(refusing.requests().is_empty(), "{engine}: {:?}", refusing.requests());
    }
}

/// A port whose queue is full, so that the kernel drops further packets as a firewall would.
fn dropping_port(runtime: &Runtime) -> (SocketAddr, impl Sized) {
    let _entered = runtime.enter();
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let listener = socket.listen(0).unwrap();
    let address = listener.local_addr().unwrap();
    (address, (TcpStream::connect(address).unwrap(), listener))
}

#[test]
fn a_stalled_script_font_host_or_proxy_ends_in_an_error_that_names_it() {
    let runtime = Runtime::new().unwrap();
    let (dropping, _keep) = dropping_port(&runtime);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent = silent.local_addr().unwrap();
    let font =
        format!("new FontFace('f', 'url(http://{silent}/f.woff2)').load().then(() => document.body.append('Ready'))");
    let site = Site::new()
        .page("/script", &format!("<script src=http://{silent}/a.js></script><h1>Ready</h1>"))
        .page("/font", &format!("<body><script>{font}</script>"))
        .serve();
    let ready = ["assertVisible: Ready"];
    let project = Project::new()
        .env("HTTP_PROXY", silent.to_string())
        .file("script.yaml", flow(&site.url("/script"), &ready))
        .file("font.yaml", flow(&site.url("/font"), &ready))
        .file("host.yaml", flow(&format!("http://{dropping}/"), &ready))
        .file("proxy.yaml", flow("http://app.test/", &ready));
    std::thread::scope(|scope| {
        for engine in engines() {
            let project = &project;
            scope.spawn(move || {
                let result = project.test(&["--engine", engine, "--timeout", "2000", "--workers", "4", "."]);
                // Lightpanda loads no fonts.
                let font = Some(("font", silent)).filter(|_| engine != "light");
                for (name, culprit) in
                    [("script", silent), ("host", dropping), ("proxy", silent)].into_iter().chain(font)
                {
                    let steps = result.flow(name)["steps"].as_array().unwrap();
                    let messages: String =
                        steps.iter().filter_map(|step| step["problem"]["message"].as_str()).collect();
                    assert!(messages.contains(&culprit.to_string()), "{engine}, {name}: {result}");
                }
            });
        }
    });
}
