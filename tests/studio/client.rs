//! A running studio, spoken to as its page speaks to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder, WebSocket};

use crate::support::*;

pub const GREEN: &str = "device: none\ncommands:\n  - assertTrue: ${1 < 2}\n";
pub const RED: &str = "device: none\ncommands:\n  - assertTrue: ${2 < 1}\n";

/// It has no keychain, so no test touches the user's.
pub fn workspace() -> Project {
    let project = Project::new();
    let bus = format!("unix:path={}", project.path("../no-bus").display());
    project.env("DBUS_SESSION_BUS_ADDRESS", bus)
}

/// With a tiny masking model, which takes only `Marta` for a person.
pub fn masking_workspace() -> Project {
    let project = workspace().env(airstep::payload::model::PATH_VARIABLE, "tiny.pack");
    airstep::privacy::pack::convert(crate::made_up::weights().path(), &project.path("tiny.pack")).unwrap();
    project
}

pub fn install(project: &Project, name: &str, script: &str) {
    project.write(&format!("bin/{name}"), script);
    std::fs::set_permissions(project.path("bin").join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// All that lies in the home folder: chats and settings.
pub fn stored_text(project: &Project) -> String {
    let files = walkdir::WalkDir::new(project.path("../home")).into_iter().flatten();
    files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect()
}

/// One word for each item of the feed.
pub fn outline(items: &[Value]) -> String {
    let word = |item: &Value| {
        let word = [&item["tool"], &item["outcome"], &item["kind"]].into_iter().find_map(Value::as_str).unwrap();
        format!("{word}{}", if item["hasFailed"] == true { "!" } else { "" })
    };
    items.iter().map(word).collect::<Vec<_>>().join(" ")
}

/// Dropping it kills it.
pub struct Studio {
    child: Child,
    pub address: String,
    pub port: u16,
    pub token: String,
}

impl Studio {
    pub fn start(project: &Project) -> Self {
        Self::launch(project, &["--no-open"])
    }

    pub fn launch(project: &Project, args: &[&str]) -> Self {
        let mut child = project.command(&["studio"]).args(args).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let address = lines.next().unwrap().unwrap().rsplit(' ').next().unwrap().to_owned();
        std::thread::spawn(move || lines.count());
        let url = url::Url::parse(&address).unwrap();
        let token = url.fragment().unwrap().trim_start_matches("token=").into();
        Self { child, port: url.port().unwrap(), token, address }
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        stream
    }

    pub fn http(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let (mut stream, mut answer, length) = (self.connect(), Vec::new(), body.len());
        let usual = format!("Connection: close\r\nContent-Type: application/json\r\nContent-Length: {length}");
        stream.write_all(format!("{method} {path} HTTP/1.1\r\n{headers}{usual}\r\n\r\n{body}").as_bytes()).unwrap();
        stream.read_to_end(&mut answer).unwrap();
        let answer = String::from_utf8_lossy(&answer);
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn ask(&self, name: &str, mut arguments: Value) -> (u16, String) {
        arguments["call"] = name.into();
        let headers = [("Host", "localhost"), ("Authorization", &format!("Bearer {}", self.token))];
        self.http("POST", "/api", &headers, &arguments.to_string())
    }

    #[track_caller]
    pub fn call(&self, name: &str, arguments: Value) -> Value {
        let (status, body) = self.ask(name, arguments);
        assert_eq!(status, 200, "{name}: {body}");
        serde_json::from_str(&body).unwrap()
    }

    #[track_caller]
    pub fn refused(&self, name: &str, arguments: Value) -> (u16, String) {
        let answer = self.ask(name, arguments.clone());
        assert!(matches!(answer.0, 400 | 409), "{name} {arguments}: {answer:?}");
        answer
    }

    pub fn socket(&self, path: &str) -> WebSocket<TcpStream> {
        let address = format!("ws://127.0.0.1:{}{path}", self.port).parse().unwrap();
        tungstenite::client(ClientRequestBuilder::new(address).with_sub_protocol(&self.token), self.connect())
            .unwrap()
            .0
    }

    /// The first event of this kind that `holds` for.
    pub fn until(&self, kind: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let mut socket = self.socket("/events");
        loop {
            let mut event: Value = serde_json::from_slice(&socket.read().unwrap().into_data()).unwrap();
            if event["kind"] == kind && holds(&event["value"]) {
                return event["value"].take();
            }
        }
    }

    pub fn chat(&self) -> Value {
        self.until("chat", |_| true)
    }

    pub fn say(&self, text: &str) {
        self.call("say", json!({ "said": { "text": text } }));
    }

    /// The feed, once no turn is under way.
    pub fn feed(&self) -> Vec<Value> {
        wait_until("the turn ends", || self.chat()["phase"].is_null());
        self.chat()["items"].as_array().unwrap().clone()
    }

    /// What one message adds to the feed.
    pub fn turn(&self, text: &str) -> Vec<Value> {
        let before = self.feed().len();
        self.say(text);
        self.feed().split_off(before)
    }

    /// The summary of the run.
    pub fn run(&self, paths: &[&str]) -> Value {
        let newest = || self.call("runs", json!({}))[0].clone();
        let before = newest();
        self.call("run", json!({ "paths": paths }));
        wait_until("the run is stored", || newest() != before);
        self.until("run", |run| run["isBusy"] == false);
        newest()
    }
}

impl Drop for Studio {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
