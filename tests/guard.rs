//! The address guard and the engines' proxy. The blocked range is 127.0.9.0/24, so nothing leaves this machine.

mod host;
mod support;

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::Command;

use airstep::guard::{Cause, Network, Proxy, explain};
use axum::response::Redirect;
use axum::routing::get;
use host::flow;
use support::*;

const BLOCKED: (&str, &str) = ("RUNNER_BLOCK_CIDRS", "127.0.9.0/24");

fn network(variables: &[(&str, &str)]) -> Network {
    Network::from_variables(|name| Some(variables.iter().find(|pair| pair.0 == name)?.1.to_owned())).unwrap()
}

/// A port in the blocked range, which notices any connection.
struct Forbidden(TcpListener);

impl Forbidden {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.9.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert_eq!(self.0.accept().map(drop).map_err(|error| error.kind()), Err(ErrorKind::WouldBlock));
    }
}

fn redirect_to(site: Site, target: String) -> Site {
    site.route("/away", get(move || async move { Redirect::temporary(&target) }))
}

/// Sends `parts` in turn, each after the answer to the one before, and returns everything answered.
fn exchange(proxy: &Proxy, parts: &[&str]) -> String {
    let mut stream = TcpStream::connect(proxy.address()).unwrap();
    let (mut answers, mut buffer) = (Vec::new(), [0; 4096]);
    for part in parts {
        _ = stream.write_all(part.as_bytes());
        let length = stream.read(&mut buffer).unwrap_or_default();
        answers.extend(&buffer[..length]);
    }
    _ = stream.read_to_end(&mut answers);
    String::from_utf8(answers).unwrap()
}

fn get_request(target: &str) -> String {
    format!("GET {target} HTTP/1.1\r\nHost: app\r\nProxy-Connection: keep-alive\r\nConnection: close\r\n\r\n")
}

fn connect_request(target: impl std::fmt::Display) -> String {
    format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n")
}

#[tokio::test(flavor = "multi_thread")]
async fn the_proxy_relays_plain_requests_and_tunnels() {
    let server = Site::new().page("/", "hello").serve();
    let proxy = Proxy::start(&network(&[])).unwrap();
    let by_name = format!("app.localhost:{}", server.address.port());
    assert!(exchange(&proxy, &[&get_request(&format!("http://{by_name}/?a=%7B|"))]).ends_with("hello"));
    assert_eq!(server.requests()[0].query, "a=%7B|");
    assert_eq!(server.requests()[0].header("proxy-connection"), None);
    assert!(exchange(&proxy, &[&connect_request(by_name), &get_request("/")]).ends_with("hello"));
    assert_eq!(proxy.trouble(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_request_gets_no_response_in_any_spelling() {
    let forbidden = Forbidden::new();
    let proxy = Proxy::start(&network(&[BLOCKED])).unwrap();
    for host in ["127.0.9.1", "0x7f000901", "2130708737", "127.0.2305", "[::ffff:127.0.9.1]"] {
        let target = format!("{host}:{}", forbidden.address().port());
        assert_eq!(exchange(&proxy, &[&get_request(&format!("http://{target}/"))]), "");
        assert_eq!(exchange(&proxy, &[&connect_request(&target)]), "");
        let trouble = proxy.trouble_with(&format!("http://{target}").parse().unwrap()).unwrap();
        assert!(matches!(trouble.cause, Cause::Refused(_)), "{trouble}");
        proxy.forget();
    }
    forbidden.assert_untouched();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_name_that_resolves_into_a_blocked_range_is_refused() {
    let server = Site::new().page("/", "hello").serve();
    let url = format!("http://app.localhost:{}/", server.address.port());
    let network = network(&[("RUNNER_BLOCK_CIDRS", "10.9.0.0/16, 127.0.0.1")]);
    assert_eq!(exchange(&Proxy::start(&network).unwrap(), &[&get_request(&url)]), "");
    let error = network.client().build().unwrap().get(url).send().await.unwrap_err();
    assert!(explain(&error).contains("the address guard refused 127.0.0.1"), "{}", explain(&error));
    assert!(server.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_does_not_follow_a_redirect_into_a_blocked_range() {
    let forbidden = Forbidden::new();
    let server = redirect_to(Site::new(), format!("http://{}/", forbidden.address())).serve();
    let error = network(&[BLOCKED]).client().build().unwrap().get(server.url("/away")).send().await.unwrap_err();
    assert!(explain(&error).contains("RUNNER_ALLOW_ANY_TARGET"), "{}", explain(&error));
    forbidden.assert_untouched();
}

#[test]
fn the_one_switch_lifts_the_guard() {
    let url = "http://127.0.9.1/".parse().unwrap();
    assert!(network(&[BLOCKED, ("RUNNER_ALLOW_ANY_TARGET", "0")]).check_url(&url).is_err());
    assert!(network(&[BLOCKED, ("RUNNER_ALLOW_ANY_TARGET", "1")]).check_url(&url).is_ok());
}

#[tokio::test(flavor = "multi_thread")]
async fn trouble_names_the_host_that_refuses_and_the_one_that_stalls() {
    let server = Site::new().stall("/").serve();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let proxy = Proxy::start(&network(&[])).unwrap();
    assert_eq!(exchange(&proxy, &[&connect_request(closed)]), "");
    let mut waiting = TcpStream::connect(proxy.address()).unwrap();
    waiting.write_all(get_request(&server.url("/")).as_bytes()).unwrap();

    wait_until("the stall is noticed", || proxy.trouble().len() == 2);
    let lines: Vec<_> = proxy.trouble().iter().map(ToString::to_string).collect();
    assert!(lines[0].starts_with(&format!("{}: still waiting for an answer", server.address)), "{lines:?}");
    assert!(lines[1].starts_with(&format!("{closed}: connection refused")), "{lines:?}");
    drop(waiting);
    wait_until("the abandoned request is forgotten", || proxy.trouble().len() == 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn plain_http_reaches_the_users_proxy_as_a_request_even_from_a_tunnel() {
    let users = Site::new().page("/", "from afar").serve();
    let proxy = Proxy::start(&network(&[("HTTP_PROXY", &format!("me:p%40ss@{}", users.address))])).unwrap();
    assert!(exchange(&proxy, &[&get_request("http://app.test/")]).ends_with("from afar"));
    assert!(exchange(&proxy, &[&connect_request("app.test:80"), &get_request("/")]).ends_with("from afar"));
    for request in users.requests() {
        assert_eq!(
            (request.method.as_str(), request.header("proxy-authorization")),
            ("GET", Some("Basic bWU6cEBzcw=="))
        );
    }
}

#[test]
fn no_proxy_is_read_as_people_write_it() {
    // A SOCKS 4 proxy is refused, which shows whether it would be used without any connection.
    let network = network(&[("ALL_PROXY", "socks4://127.0.0.1:1"), ("no_proxy", "*.corp.test 10.0.0.0/8,App.Test")]);
    let direct = |host: &str| network.check_url(&format!("https://{host}/").parse().unwrap()).is_ok();
    for host in ["a.corp.test", "10.2.3.4", "app.test:8443", "localhost", "127.0.0.2", "[::1]"] {
        assert!(direct(host), "{host}");
    }
    assert!(!direct("other.test"));
}

#[tokio::test(flavor = "multi_thread")]
async fn another_user_cannot_borrow_the_proxy() {
    if !nix::unistd::geteuid().is_root() {
        return skip("only root can act as another user");
    }
    let server = Site::new().page("/", "hello").serve();
    let proxy = Proxy::start(&network(&[])).unwrap();
    let script = format!("exec 3<>/dev/tcp/127.0.0.1/{}; printf %s \"$0\" >&3; cat <&3", proxy.address().port());
    let fetch_as = |user| run(Command::new("bash").uid(user).args(["-c", &script, &get_request(&server.url("/"))]));
    assert!(fetch_as(0).stdout.ends_with("hello"));
    assert_eq!(fetch_as(65534).stdout, "");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn no_engine_reaches_a_blocked_range_by_link_redirect_or_sub_resource() {
    let forbidden = Forbidden::new();
    let target = forbidden.address();
    let page = format!(
        "<link rel=stylesheet href=http://{target}/a.css><img src=/away><iframe src=http://{target}/></iframe>
         <script src=https://{target}/a.js></script><p id=out></p><script>
         const socket = new Promise((open, fail) => Object.assign(new WebSocket('ws://{target}'), {{onopen: open, onerror: fail}}));
         Promise.any([fetch('http://{target}/', {{mode: 'no-cors'}}), socket])
           .then(() => out.textContent = 'reached', () => out.textContent = 'network error');</script>"
    );
    let server = redirect_to(Site::new().page("/", &page), format!("http://{target}/")).serve();
    let project = Project::new()
        .env(BLOCKED.0, BLOCKED.1)
        .file("direct.yaml", flow(&format!("http://{target}/"), &[]))
        .file("redirect.yaml", flow(&server.url("/away"), &[]))
        .file("parts.yaml", flow(&server.url("/"), &["assertVisible: network error"]));
    for engine in engines() {
        let result = project.test(&["--engine", engine, "."]);
        assert!(result.flow("parts")["passed"] == true, "{engine}: {result}");
        for name in ["direct", "redirect"] {
            assert!(result.flow(name).to_string().contains("address guard refused 127.0.9.1"), "{engine}: {result}");
        }
        forbidden.assert_untouched();
    }
}

#[test]
fn no_page_reads_a_local_file() {
    let project = Project::new().file("local.js", "document.write('leaked')");
    let local = format!("file://{}", project.path("local.js").display());
    let page = format!(
        "<script src={local}></script><iframe src={local}></iframe><p id=out></p>
         <script>fetch('{local}').then(() => out.textContent = 'leaked', () => out.textContent = 'denied')</script>"
    );
    let server = redirect_to(Site::new().page("/", &page), local.clone()).serve();
    project.write("direct.yaml", flow(&local, &[]));
    project.write("redirect.yaml", flow(&server.url("/away"), &["assertVisible: { contains: leaked, timeout: 200 }"]));
    project.write(
        "parts.yaml",
        flow(&server.url("/"), &["assertVisible: denied", "assertNotVisible: { contains: leaked }"]),
    );
    for engine in engines() {
        project.test(&["--engine", engine, "parts.yaml"]).exits(0);
        for name in ["direct.yaml", "redirect.yaml"] {
            let result = project.test(&["--engine", engine, name]);
            assert!(result.code != Some(0), "{engine}: {result}");
        }
    }
}
