use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::{env, fmt, fs};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use super::wait_until;

/// What the binary needs in order to find the engines of this host.
const INHERITED: [&str; 6] = [
    "PATH",
    "AIRSTEP_BUILD_CACHE",
    "RUNNER_CACHE_DIR",
    "RUNNER_LIGHTPANDA_PATH",
    "RUNNER_SERVO_PATH",
    "RUNNER_CHROMIUM_PATH",
];

/// A temporary working folder, with a home folder of its own beside it.
pub struct Project {
    root: TempDir,
    binary: PathBuf,
    variables: Vec<(String, String)>,
}

impl Project {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        for folder in ["work", "home"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        Self { root, binary: env!("CARGO_BIN_EXE_airstep").into(), variables: Vec::new() }
    }

    /// Runs another build than this test's own.
    pub fn binary(self, binary: PathBuf) -> Self {
        Self { binary, ..self }
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// Sets a process variable for every later run.
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("work").join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// The real binary, in this folder, with a clean environment.
    pub fn command(&self, args: &[&str]) -> Command {
        let cache =
            env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or(env::home_dir().map(|home| home.join(".cache")));
        let mut command = Command::new(&self.binary);
        command
            .args(args)
            .current_dir(self.path(""))
            .stdin(Stdio::null())
            .env_clear()
            .env("HOME", self.root.path().join("home"))
            .env("RUNNER_OFFLINE", "1")
            // It lists no device, so a phone that is plugged into this host is left alone.
            .env("RUNNER_ADB_PATH", "/bin/true")
            .envs(cache.map(|cache| ("XDG_CACHE_HOME", cache)))
            .envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))))
            .envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        run(&mut self.command(args))
    }

    /// Starts the binary and leaves it running, with its stdout and stderr in files.
    pub fn start(&self, args: &[&str]) -> Started {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let child = self.command(args).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn();
        Started { child: child.unwrap(), stdout, stderr }
    }

    /// Runs `airstep test ARGS` and reads its JSON report into [`Run::report`].
    pub fn test(&self, args: &[&str]) -> Run {
        let folder = tempfile::tempdir_in(self.root.path()).unwrap();
        let path = folder.path().join("report.json");
        let mut result = run(self.command(&["test", "--report", "json", "--output"]).arg(&path).args(args));
        if let Ok(report) = fs::read(path) {
            result.report = serde_json::from_slice(&report).unwrap();
        }
        result
    }
}

pub fn run(command: &mut Command) -> Run {
    command.output().unwrap().into()
}

/// A run that is still going. Dropping it kills it.
pub struct Started {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Started {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.id().cast_signed()), signal).unwrap();
    }

    /// Waits until stdout and stderr together hold `text` this many times.
    #[track_caller]
    pub fn wait_for(&self, text: &str, times: usize) {
        wait_until(&format!("it has printed {text:?} {times} times"), || {
            let run = self.so_far(None);
            (run.stdout + &run.stderr).matches(text).count() >= times
        });
    }

    #[track_caller]
    pub fn finish(mut self) -> Run {
        wait_until("it ends", || self.child.try_wait().unwrap().is_some());
        let code = self.child.wait().unwrap().code();
        self.so_far(code)
    }

    fn so_far(&self, code: Option<i32>) -> Run {
        Run::new(code, &fs::read(&self.stdout).unwrap(), &fs::read(&self.stderr).unwrap())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.so_far(None));
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A finished run of the binary. Its checks chain, and show the whole output when they fail.
pub struct Run {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// `Null` unless [`Project::test`] got a report.
    pub report: Value,
}

impl Run {
    fn new(code: Option<i32>, stdout: &[u8], stderr: &[u8]) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Self { code, stdout, stderr, report: Value::Null }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit {code}, got {self}");
        self
    }

    /// Checks that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "expected {text:?} in {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "unexpected {text:?} in {self}");
        self
    }

    /// Checks that the only flow failed at this top-level step, counted from 1.
    #[track_caller]
    pub fn fails_at(self, step: usize) -> Self {
        assert!(self.report["flows"][0]["failedStep"] == step, "expected a failure at step {step}, got {self}");
        self.exits(1)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("stdout is not JSON ({error}): {self}"))
    }

    #[track_caller]
    pub fn flows(&self) -> &[Value] {
        self.report["flows"].as_array().unwrap_or_else(|| panic!("no report: {self}"))
    }

    #[track_caller]
    pub fn flow(&self, name: &str) -> &Value {
        self.flows().iter().find(|flow| flow["name"] == name).unwrap_or_else(|| panic!("no flow {name}: {self}"))
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self::new(output.status.code(), &output.stdout, &output.stderr)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "exit {:?}\n--- stdout\n{}--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}
