//! An MCP client that speaks plain JSON-RPC to the real binary over stdio.

// Each test crate compiles this module and uses a part of it.
#![allow(dead_code)]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Project, Run, repo, run};

pub struct Mcp {
    pub child: Child,
    pub stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    /// Notifications, and replies that nobody has asked for yet.
    pub unread: Vec<Value>,
    sent: u64,
}

impl Mcp {
    pub fn start(project: &Project, args: &[&str]) -> Self {
        let mut command = project.command(&["mcp"]);
        let mut child = command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut client = Self { stdin: child.stdin.take(), child, lines, unread: Vec::new(), sent: 0 };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        assert_eq!(client.request("initialize", hello)["result"]["serverInfo"]["name"], "airstep");
        client.notify("notifications/initialized", json!({}));
        client
    }

    /// A server on `engine`, with one session at `url`.
    pub fn at(project: &Project, engine: &str, url: &str) -> Self {
        eprintln!("on {engine}");
        let mut client = Self::start(project, &["--engine", engine]);
        client.ok("browser_open", json!({ "url": url })).has("s1");
        client
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        writeln!(self.stdin.as_ref().unwrap(), "{}", json!({ "jsonrpc": "2.0", "method": method, "params": params }))
            .unwrap();
    }

    /// Gives the request's id, without waiting for the reply.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.sent += 1;
        let request = json!({ "jsonrpc": "2.0", "id": self.sent, "method": method, "params": params });
        writeln!(self.stdin.as_ref().unwrap(), "{request}").unwrap();
        self.sent
    }

    /// `None` once stdout has closed.
    pub fn next(&mut self) -> Option<Value> {
        let line = match self.lines.recv_timeout(Duration::from_secs(90)) {
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => panic!("the server is silent"),
            line => line.ok()?,
        };
        let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("stdout is not JSON-RPC: {line}"));
        assert_eq!(message["jsonrpc"], "2.0");
        Some(message)
    }

    pub fn reply_to(&mut self, id: u64) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(|message| message["id"] == id) {
                return self.unread.remove(index);
            }
            let message = self.next().expect("the server ended");
            self.unread.push(message);
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.reply_to(id)
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Said {
        let id = self.begin(tool, arguments);
        Said::from(self.reply_to(id))
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Said {
        let said = self.call(tool, arguments);
        assert!(!said.is_error, "{tool} failed: {}", said.text);
        said
    }

    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value) -> Said {
        let said = self.call(tool, arguments);
        assert!(said.is_error, "{tool} should have failed: {}", said.text);
        said
    }

    #[track_caller]
    pub fn snapshot(&mut self) -> Said {
        self.ok("snapshot", json!({}))
    }

    #[track_caller]
    pub fn step(&mut self, step: &str) -> Said {
        self.ok("try", json!({ "step": step }))
    }

    #[track_caller]
    pub fn eval(&mut self, script: &str) -> String {
        self.ok("browser_eval", json!({ "script": script })).text
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.stdin = None;
        _ = self.child.wait();
    }
}

/// A tool's result. Its checks chain.
pub struct Said {
    pub text: String,
    pub is_error: bool,
    pub content: Value,
}

impl From<Value> for Said {
    fn from(mut reply: Value) -> Self {
        assert!(reply["result"].is_object(), "not a result: {reply}");
        let content = reply["result"]["content"][0].take();
        Self {
            text: content["text"].as_str().unwrap_or_default().into(),
            is_error: reply["result"]["isError"] == true,
            content,
        }
    }
}

impl Said {
    #[track_caller]
    pub fn has(self, part: &str) -> Self {
        assert!(self.text.contains(part), "expected {part:?} in:\n{}", self.start());
        self
    }

    #[track_caller]
    pub fn lacks(self, part: &str) -> Self {
        assert!(!self.text.contains(part), "unexpected {part:?} in:\n{}", self.start());
        self
    }

    /// The ref that stands right before `described`.
    #[track_caller]
    pub fn ref_of(&self, described: &str) -> u64 {
        let pattern = regex::Regex::new(&format!(r"(?:ref=|\be)(\d+) {}", regex::escape(described))).unwrap();
        pattern.captures(&self.text).unwrap_or_else(|| panic!("no {described:?} in:\n{}", self.start()))[1]
            .parse()
            .unwrap()
    }

    fn start(&self) -> &str {
        &self.text[..self.text.floor_char_boundary(4000)]
    }
}

/// The processes below `root`, at any depth.
pub fn descendants(root: u32) -> Vec<u32> {
    let tasks = std::fs::read_dir(format!("/proc/{root}/task")).into_iter().flatten().flatten();
    let lists: Vec<_> =
        tasks.map(|task| std::fs::read_to_string(task.path().join("children")).unwrap_or_default()).collect();
    let children = lists.iter().flat_map(|list| list.split_whitespace()).map(|id| id.parse().unwrap());
    children.flat_map(|child| [child].into_iter().chain(descendants(child))).collect()
}

pub fn is_running(id: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

pub const LOGIN: &str = r#"<title>Login</title><h1>Login to Your Account</h1>
<form onsubmit="event.preventDefault(); setTimeout(() => { document.cookie = 'user=' + user.value; localStorage.theme = 'dark'; location = '/home' }, 30)">
<button type=submit>Sign in</button> <label>Username <input id=user></label></form>"#;

pub const HOME: &str = r#"<title>Home</title><h1 id=greeting></h1><script>
greeting.textContent = document.cookie ? `Welcome, ${document.cookie.slice(5)} (${localStorage.theme})` : 'Who are you?'</script>"#;

/// Runs a script of this folder, in the project's folder and environment.
pub fn node(project: &Project, script: &str, args: &[&str]) -> Run {
    let like = project.command(&[]);
    let mut command = std::process::Command::new("node");
    command.arg(repo("tests/clients").join(script)).args(args).current_dir(project.path("")).env_clear();
    run(command.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?)))))
}

/// By the o200k encoding.
pub fn tokens(text: &str) -> usize {
    node(&Project::new().file("text", text), "tokens.mjs", &["text"]).exits(0).stdout.trim().parse().unwrap()
}
