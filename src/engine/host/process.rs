//! Starts an engine so that it cannot outlive airstep.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use object::read::elf::{ElfFile64, ProgramHeader};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::sync::watch;

use super::scratch::Scratch;
use super::watch::memory_cap;
use super::{Ending, Exit, HostError, Launch, Located, confine, nss};
use crate::config::EngineKind;

const COMMANDS_FD: RawFd = 3;
const REPLIES_FD: RawFd = 4;
/// The read end of a pipe that only airstep can write to. When airstep ends, however it ends, the kernel
/// signals the pipe's owner. Unlike PDEATHSIG this reaches the whole process group, wrapper scripts'
/// children included, and does not depend on which thread did the spawning.
const LIFELINE_FD: RawFd = 5;
/// Missing from the libc crate; the same on every processor that an engine is built for.
const F_SETSIG: libc::c_int = 10;
/// The loader's name in the runtime folder, whatever the processor.
const LOADER: &str = "ld.so";

/// A running engine. Dropping it kills its process group and removes its scratch folder.
#[derive(Debug)]
pub struct Process {
    group: Pid,
    pipe: Option<(pipe::Sender, pipe::Receiver)>,
    exit: watch::Receiver<Option<Exit>>,
    scratch: Arc<Scratch>,
    _lifeline: OwnedFd,
}

impl Process {
    /// Must be called within a Tokio runtime.
    pub fn spawn(located: &Located, launch: Launch) -> Result<Self, HostError> {
        Self::try_spawn(located, launch, memory_cap()?)
            .map_err(|error| HostError::Spawn { program: located.program.clone(), reason: explain(located, &error) })
    }

    fn try_spawn(located: &Located, launch: Launch, memory_cap: u64) -> io::Result<Self> {
        if located.kind == EngineKind::Chromium {
            nss::trust(launch.scratch(), &launch.extra_roots)?;
        }
        let mut command = command(located, launch.scratch())?;
        command.args(&launch.args).current_dir(launch.scratch()).env_clear();
        command.envs(environment(located, launch.scratch())).envs(launch.env.iter().cloned());

        let (output, engine_output) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(engine_output.try_clone()?).stderr(engine_output);
        let output = pipe::Receiver::from_owned_fd(output.into())?;

        let (engine_lifeline, lifeline) = io::pipe()?;
        let mut passed = vec![(out_of_the_way(engine_lifeline.into())?, LIFELINE_FD)];
        let mut control = None;
        if launch.control_pipe {
            let ((engine_commands, commands), (replies, engine_replies)) = (io::pipe()?, io::pipe()?);
            passed.push((out_of_the_way(engine_commands.into())?, COMMANDS_FD));
            passed.push((out_of_the_way(engine_replies.into())?, REPLIES_FD));
            control =
                Some((pipe::Sender::from_owned_fd(commands.into())?, pipe::Receiver::from_owned_fd(replies.into())?));
        }
        let memory_files = located.support.in_memory.iter().flat_map(|files| &files.0);
        let kept: Vec<_> = memory_files.map(|(_, file)| file.as_raw_fd()).collect();
        let ruleset = confine::ruleset(located, launch.scratch()).map_err(io::Error::other)?;
        // SAFETY: `prepare_child` makes only system calls, and allocates nothing.
        unsafe { command.pre_exec(move || prepare_child(&passed, &kept, ruleset.as_ref())) };

        let child = start(command)?;
        let group = Pid::from_raw(child.id().ok_or(io::ErrorKind::NotFound)?.cast_signed());
        // When the host runs out of memory, the kernel should take an engine and leave airstep to report it.
        _ = std::fs::write(format!("/proc/{group}/oom_score_adj"), "800");

        let (report, exit) = watch::channel(None);
        let scratch = Arc::new(launch.scratch);
        let until_dead = scratch.clone();
        tokio::spawn(async move {
            report.send_replace(Some(super::watch::watch(child, group, output, memory_cap).await));
            drop(until_dead);
        });
        Ok(Self { group, pipe: control, exit, scratch, _lifeline: lifeline.into() })
    }

    pub fn id(&self) -> u32 {
        self.group.as_raw().cast_unsigned()
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// airstep's ends of the control pipe, once, if the launch asked for it.
    pub fn take_pipe(&mut self) -> Option<(pipe::Sender, pipe::Receiver)> {
        self.pipe.take()
    }

    /// How the engine ended, if it has.
    pub fn exit(&self) -> Option<Exit> {
        self.exit.borrow().clone()
    }

    pub fn exited(&self) -> impl Future<Output = Exit> + Send + use<> {
        let mut exit = self.exit.clone();
        async move {
            let reported = exit.wait_for(Option::is_some).await.ok().and_then(|exit| exit.clone());
            reported.unwrap_or(Exit { ending: Ending::Unknown, output: String::new() })
        }
    }

    pub fn kill(&self) {
        // After the end, the number may belong to another process.
        if self.exit.borrow().is_none() {
            _ = killpg(self.group, Signal::SIGKILL);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        // The watcher removes it again once the engine is dead, but airstep may exit before that.
        self.scratch.remove();
    }
}

/// The program, behind the carried loader where there is one.
fn command(located: &Located, scratch: &Path) -> io::Result<Command> {
    let in_memory = |file: &std::fs::File| PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    let (executable, arguments): (PathBuf, Vec<OsString>) =
        match (&located.support.in_memory[..], &located.support.runtime) {
            ([], None) => return Ok(Command::new(&located.program)),
            ([], Some(runtime)) => {
                let arguments =
                    ["--inhibit-cache".into(), "--library-path".into(), runtime.into(), (&located.program).into()];
                (runtime.join(LOADER), arguments.into())
            }
            ([program], _) => (in_memory(&program.0[0].1), Vec::new()),
            ([program, runtime, ..], _) => {
                let libraries = scratch.join("lib");
                std::fs::create_dir(&libraries)?;
                for (name, file) in &runtime.0 {
                    std::os::unix::fs::symlink(in_memory(file), libraries.join(name))?;
                }
                let program = in_memory(&program.0[0].1);
                let arguments =
                    ["--inhibit-cache".into(), "--library-path".into(), (&libraries).into(), program.into()];
                (libraries.join(LOADER), arguments.into())
            }
        };
    // Process lists show the name that was executed, which would be the loader's or a number.
    let alias = scratch.join(located.program.file_name().unwrap_or_default());
    std::os::unix::fs::symlink(executable, &alias)?;
    let mut command = Command::new(alias);
    command.args(arguments);
    Ok(command)
}

fn environment(located: &Located, scratch: &Path) -> Vec<(&'static str, OsString)> {
    let mut variables = vec![
        ("HOME", scratch.into()),
        ("TMPDIR", scratch.into()),
        ("LANG", "C.UTF-8".into()),
        ("LIGHTPANDA_DISABLE_TELEMETRY", "true".into()),
    ];
    if let Some(fonts) = &located.support.fonts {
        // fontconfig takes no relative path for the carried cache, so fonts.conf finds it through this variable.
        variables.extend([("FONTCONFIG_FILE", fonts.join("fonts.conf").into()), ("XDG_CACHE_HOME", fonts.into())]);
    }
    let inherited = if located.support.confined { &["TZ", "TZDIR"][..] } else { &["TZ", "TZDIR", "PATH"] };
    variables.extend(inherited.iter().filter_map(|name| Some((*name, std::env::var_os(name)?))));
    variables
}

/// Moves a descriptor above those that the child is given, so that placing one cannot close another.
fn out_of_the_way(descriptor: OwnedFd) -> io::Result<OwnedFd> {
    let moved = fcntl(&descriptor, FcntlArg::F_DUPFD_CLOEXEC(LIFELINE_FD + 1))?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(moved) })
}

/// Runs between fork and exec.
fn prepare_child(passed: &[(OwnedFd, RawFd)], kept: &[RawFd], ruleset: Option<&OwnedFd>) -> io::Result<()> {
    // SAFETY: plain system calls on descriptors of this process, with no pointers.
    unsafe {
        Errno::result(libc::setpgid(0, 0))?;
        if let Some(ruleset) = ruleset {
            Errno::result(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))?;
            Errno::result(libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0))?;
        }
        // Hides what airstep itself inherited. Kernels before 5.11 cannot.
        libc::syscall(libc::SYS_close_range, COMMANDS_FD, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC);
        for descriptor in kept {
            Errno::result(libc::fcntl(*descriptor, libc::F_SETFD, 0))?;
        }
        for (descriptor, number) in passed {
            Errno::result(libc::dup2(descriptor.as_raw_fd(), *number))?;
        }
        // This child holds the write end too until it execs, so airstep cannot die unnoticed before now.
        Errno::result(libc::fcntl(LIFELINE_FD, libc::F_SETOWN, -libc::getpid()))?;
        Errno::result(libc::fcntl(LIFELINE_FD, F_SETSIG, libc::SIGKILL))?;
        Errno::result(libc::fcntl(LIFELINE_FD, libc::F_SETFL, libc::O_ASYNC))?;
    }
    Ok(())
}

/// Takes the command, because it holds the child's ends of the pipes.
fn start(mut command: Command) -> io::Result<Child> {
    // A child forked by another thread during unpacking holds the file open for writing until it execs.
    for _ in 0..50 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(2))
            }
            result => return result,
        }
    }
    command.spawn()
}

/// The system's "not found" for a file that exists means its loader.
fn explain(located: &Located, error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound if located.runs_from_memory() && !Path::new("/proc/self").exists() => {
            "running it from memory needs /proc; mount that, or set RUNNER_CACHE_DIR to a folder that is not noexec"
                .into()
        }
        io::ErrorKind::NotFound if located.program.exists() => format!(
            "it needs {}, which this host lacks; use an airstep file with the engines inside, or its `engines export`",
            loader_of(&located.program).unwrap_or("the interpreter on its first line".into())
        ),
        io::ErrorKind::PermissionDenied => format!(
            "{error}; noexec or a security policy forbids running it there, \
             so set RUNNER_CACHE_DIR or {} to a place where programs may run",
            super::path_variable(located.kind)
        ),
        _ => error.to_string(),
    }
}

fn loader_of(program: &Path) -> Option<String> {
    let bytes = std::fs::read(program).ok()?;
    let elf = ElfFile64::<object::Endianness>::parse(&*bytes).ok()?;
    let loader =
        elf.elf_program_headers().iter().find_map(|header| header.interpreter(elf.endian(), &*bytes).ok()?)?;
    Some(format!("the loader {}", String::from_utf8_lossy(loader)))
}
