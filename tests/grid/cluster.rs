//! A nats-server of the test's own, and runners that join it.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::support::{Project, Started, skip, wait_until};

pub const TOKEN: &str = "grid-token-5150";

pub struct Cluster {
    program: PathBuf,
    host: &'static str,
    port: u16,
    flags: Vec<String>,
    /// The broker's store and log.
    pub folder: TempDir,
    broker: Option<Child>,
}

pub struct Runner {
    pub process: Started,
    /// Its working folder, with its temporary files in `tmp`.
    pub home: Project,
}

impl Cluster {
    pub fn new() -> Option<Self> {
        Self::at("127.0.0.1", &["--jetstream"])
    }

    pub fn at(host: &'static str, flags: &[&str]) -> Option<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).chain(["/usr/sbin".into()]);
        let Some(program) = folders.map(|folder| folder.join("nats-server")).find(|program| program.is_file()) else {
            skip("nats-server is not installed");
            return None;
        };
        let port = TcpListener::bind((host, 0)).unwrap().local_addr().unwrap().port();
        let flags = flags.iter().map(ToString::to_string).collect();
        let mut cluster = Self { program, host, port, flags, folder: tempfile::tempdir().unwrap(), broker: None };
        cluster.start_broker();
        Some(cluster)
    }

    pub fn start_broker(&mut self) {
        let mut command = Command::new(&self.program);
        command.args(["--addr", self.host, "--port", &self.port.to_string(), "--auth", TOKEN]).args(&self.flags);
        command.args(["--store_dir", ".", "--log", "log"]).current_dir(&self.folder).stderr(Stdio::null());
        self.broker = Some(command.spawn().unwrap());
        wait_until("the broker listens", || TcpStream::connect((self.host, self.port)).is_ok());
    }

    pub fn signal_broker(&self, signal: Signal) {
        kill(Pid::from_raw(self.broker.as_ref().unwrap().id().cast_signed()), signal).unwrap();
    }

    pub fn kill_broker(&mut self) {
        if let Some(mut broker) = self.broker.take() {
            broker.kill().unwrap();
            broker.wait().unwrap();
        }
    }

    pub fn project(&self) -> Project {
        self.joined(Project::new())
    }

    pub fn joined(&self, project: Project) -> Project {
        project.env("COORDINATOR_URL", format!("nats://{}:{}", self.host, self.port)).env("API_TOKEN", TOKEN)
    }

    pub fn runner(&self, name: &str, args: &[&str]) -> Runner {
        self.runner_in(self.project(), name, args)
    }

    pub fn runner_in(&self, home: Project, name: &str, args: &[&str]) -> Runner {
        let temporary = home.path("tmp");
        std::fs::create_dir(&temporary).unwrap();
        let home = home.env("TMPDIR", temporary.display()).env("OF_THE_RUNNER", "private");
        let process = home.start(&[&["runner", "--name", name, "--workers", "2"], args].concat());
        process.wait_for("has joined", 1);
        Runner { process, home }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.kill_broker();
    }
}

/// A flow with no screen, of these steps.
pub fn flow(steps: &[&str]) -> String {
    steps.iter().fold("device: none\ncommands:\n".into(), |text, step| format!("{text}  - {step}\n"))
}

/// The text of every file below `folder`.
pub fn all_text(folder: &std::path::Path) -> String {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter_map(|entry| std::fs::read(entry.path()).ok());
    files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}
