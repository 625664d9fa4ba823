//! dist/airstep on hosts that have nothing: no network, no libraries, no home, no place to run files from.

mod clients;
mod host;
mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use clients::Mcp;
use host::flow;
use serde_json::json;
use support::*;
use tempfile::TempDir;

/// A root folder that holds only examples/ and, while it runs, dist/airstep.
struct EmptyRoot {
    folder: TempDir,
    dist: PathBuf,
}

impl EmptyRoot {
    fn new() -> Option<Self> {
        let dist = host::dist()?;
        let namespaces = Command::new("unshare").args(["--mount", "--net", "--pid", "--fork", "true"]).output();
        if !namespaces.is_ok_and(|output| output.status.success()) {
            skip("making namespaces needs root");
            return None;
        }
        let root = Self { folder: tempfile::tempdir().unwrap(), dist };
        for (folder, mode) in [("", 0o755), ("proc", 0o755), ("dev", 0o755), ("tmp", 0o1777)] {
            fs::create_dir_all(root.path(folder)).unwrap();
            fs::set_permissions(root.path(folder), Permissions::from_mode(mode)).unwrap();
        }
        run(Command::new("cp").arg("-r").args([repo("examples"), root.path("")])).exits(0);
        Some(root)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    fn write(&self, path: &str, content: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// airstep as uid 65534 with no variables, and /tmp mounted with `options`.
    fn command(&self, options: &str, args: &[&str]) -> Command {
        let mut command = Command::new("/usr/bin/unshare");
        command
            .args(["--mount", "--net", "--pid", "--fork", "/bin/sh"])
            .args([repo("tests/air_gap/enter.sh"), self.path("")]);
        command.arg(options).arg(&self.dist).args(args).env_clear();
        command
    }

    fn examples(&self, options: &str, engine: &str) -> Command {
        self.command(
            options,
            &["test", "/examples", "--engine", engine, "--test-output-dir", &format!("/tmp/{engine}")],
        )
    }

    fn screenshot(&self, folder: &str, name: &str) -> image::RgbImage {
        let files = walkdir::WalkDir::new(self.path(folder)).into_iter().map(|file| file.unwrap().path().to_owned());
        image::open(files.into_iter().find(|file| file.ends_with(name)).expect("a screenshot")).unwrap().to_rgb8()
    }
}

/// Strokes of glyphs flip a row between light and dark far more often than boxes and borders do.
fn rows_of_text(picture: &image::RgbImage) -> usize {
    let flips = |row: image::buffer::Pixels<'_, image::Rgb<u8>>| {
        row.map(|pixel| pixel[1] < 150).collect::<Vec<_>>().windows(2).filter(|pair| pair[0] != pair[1]).count()
    };
    picture.rows().map(flips).filter(|flips| *flips > 16).count()
}

fn examples_pass_with_tmp(options: &str) {
    let Some(root) = EmptyRoot::new() else { return };
    for engine in ["light", "servo"] {
        run(&mut root.examples(options, engine)).exits(0);
        let picture = root.screenshot(&format!("tmp/{engine}"), "list.png");
        assert_eq!(picture.dimensions(), (1280, 800));
        assert!(rows_of_text(&picture) > 30, "{engine}: {} rows of text", rows_of_text(&picture));
    }
    let left: Vec<_> = fs::read_dir(root.path("tmp")).unwrap().map(|item| item.unwrap().file_name()).collect();
    assert_eq!(left.len(), 3, "only the cache and the two outputs should be left: {left:?}");
}

#[test]
fn the_examples_pass_in_an_empty_root() {
    examples_pass_with_tmp("exec");
}

#[test]
fn the_examples_pass_in_an_empty_root_with_tmp_noexec() {
    examples_pass_with_tmp("noexec");
}

#[test]
fn where_memory_files_may_not_run_either_the_error_names_noexec_and_the_setting() {
    let Some(root) = EmptyRoot::new() else { return };
    if !Path::new("/proc/sys/vm/memfd_noexec").exists() {
        return skip("this kernel cannot forbid running memory files");
    }
    // The setting belongs to the PID namespace, so it ends with this run.
    let mut command = root.examples("noexec", "servo");
    run(command.env("PREPARE", "echo 2 >$root/proc/sys/vm/memfd_noexec"))
        .exits(2)
        .says("noexec")
        .says("/tmp/airstep-65534")
        .says("RUNNER_CACHE_DIR");
}

#[test]
fn a_read_only_home_is_passed_over_and_status_writes_nothing() {
    let Some(root) = EmptyRoot::new() else { return };
    fs::create_dir(root.path("home")).unwrap();
    run(root.command("exec", &["engines", "status"]).env("HOME", "/home")).exits(0).says("embedded");
    run(&mut root.command("exec", &["engines", "status"])).exits(0).says("embedded");
    assert_eq!(fs::read_dir(root.path("tmp")).unwrap().count(), 0);
    run(root.examples("exec", "servo").env("HOME", "/home")).exits(0);
    assert_eq!(fs::metadata(root.path("tmp/airstep-65534")).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_full_disk_is_a_clear_error_and_leaves_nothing_half_written() {
    let Some(root) = EmptyRoot::new() else { return };
    run(&mut root.examples("size=60m", "servo")).exits(2).says("No space left").says("RUNNER_CACHE_DIR");
    let cache = fs::read_to_string(root.path("cache-listing")).unwrap();
    assert!(cache.contains("runtime-") && !cache.contains("servo") && !cache.contains("unfinished"), "{cache}");
}

#[test]
fn masking_needs_no_room_on_disk_and_no_place_to_write_or_run_from() {
    let Some(root) = EmptyRoot::new() else { return };
    root.write("text", "Please refund Marta Oyelaran.");
    for options in ["size=1m,noexec", "ro"] {
        let mut command = root.command(options, &["privacy", "mask"]);
        assert_eq!(
            run(command.stdin(fs::File::open(root.path("text")).unwrap())).exits(0).stdout,
            "Please refund PII_PERSON_1."
        );
    }
}

#[test]
fn a_prepositioned_engine_that_lacks_its_loader_says_so() {
    let Some(root) = EmptyRoot::new() else { return };
    fs::copy("/bin/true", root.path("engine")).unwrap();
    run(root.examples("exec", "light").env("RUNNER_LIGHTPANDA_PATH", "/engine")).exits(2).says("needs the loader /lib");
}

const ON_PORT_OF_BASE: &str = "${BASE.replace('127.0.0.1', NAME)}";

#[test]
fn names_resolve_in_an_empty_root_and_a_silent_name_server_is_named() {
    let Some(root) = EmptyRoot::new() else { return };
    root.write("etc/hosts", "127.0.0.1 app.test\n");
    root.write("etc/nsswitch.conf", "hosts: mdns4_minimal [NOTFOUND=return] resolve\n");
    root.write("etc/resolv.conf", "nameserver 127.0.0.1\noptions timeout:30\n");
    root.write("examples/named.yaml", &flow(ON_PORT_OF_BASE, &["assertVisible: Welcome back"]));
    let open = |name: &str| root.command("exec", &["test", "/examples/named.yaml", "-e", &format!("NAME={name}")]);
    run(&mut open("localhost")).exits(0);
    run(&mut open("app.test")).exits(0);
    // On this namespace's own loopback, a socket that takes queries and never answers.
    let silent = "perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalAddr => q(127.0.0.1:53), Proto => q(udp)); fork or sleep 60'";
    run(open("elsewhere.test").env("PREPARE", silent)).exits(1).says("elsewhere.test").says("name server");
}

#[test]
fn the_carried_fonts_have_the_usual_metrics_and_every_script() {
    let Some(root) = EmptyRoot::new() else { return };
    // The width of "Hamburg" at 1000px in each standard face. The last sample draws the missing-glyph box.
    let widths = [("Arial", 4112), ("Helvetica", 4112), ("Times New Roman", 3759), ("Courier New", 4200)];
    let spans = widths
        .map(|(family, _)| format!("<span style=\"position:fixed;left:100%;font:1000px '{family}'\">Hamburg</span>"));
    let samples = ["Ж", "Ω", "東", "か", "한", "🙂", "\u{10fffd}"];
    let cells: String =
        samples.iter().map(|sample| format!("<div style='height:100px;font:64px Arial'>{sample}</div>")).collect();
    let script = "out.textContent = [...document.querySelectorAll('span')].map(span => span.offsetWidth).join(' ')";
    root.write(
        "examples/app/fonts.html",
        &format!(
            "<!doctype html><meta charset=utf-8><body style=margin:0>{cells}{}<p id=out></p><script>{script}</script>",
            spans.concat()
        ),
    );
    let expected = widths.map(|(_, width)| width.to_string()).join(" ");
    root.write(
        "examples/fonts.yaml",
        &flow("${BASE}/fonts.html", &["takeScreenshot: fonts", &format!("assertVisible: {expected}")]),
    );
    run(&mut root.command("exec", &["test", "/examples/fonts.yaml", "--test-output-dir", "/tmp/out"])).exits(0);

    let picture = root.screenshot("tmp/out", "fonts.png");
    let cell = |index: usize| image::imageops::crop_imm(&picture, 0, index as u32 * 100, 100, 100).to_image();
    for (index, sample) in samples[..6].iter().enumerate() {
        assert!(cell(index) != cell(6) && cell(index).pixels().any(|pixel| pixel[2] < 128), "{sample} is not drawn");
    }
}

/// Runs `args` with only loopback, an empty HOME and no PATH, and checks every address that it or a child used.
fn run_traced(root: &EmptyRoot, args: &[&Path]) -> Run {
    let (log, home) = (root.path("trace"), tempfile::tempdir().unwrap());
    let script = "ip link set lo up && exec strace --seccomp-bpf -f -qq -e trace=connect,sendto,sendmsg,sendmmsg -s 0 -o \"$0\" \
                  env -i HOME=\"$HOME\" PATH=/nowhere \"$@\"";
    let mut command = Command::new("unshare");
    command
        .args(["--net", "sh", "-c", script])
        .arg(&log)
        .args(args)
        .env("HOME", home.path())
        .current_dir(root.path("tmp"));
    let result = run(&mut command);
    let trace = fs::read_to_string(log).unwrap_or_else(|error| panic!("no trace ({error}): {result}"));
    let addressed: Vec<_> = trace.lines().filter(|line| line.contains("sa_family=AF_INET")).collect();
    assert!(!addressed.is_empty(), "the trace shows no connection at all: {result}");
    for line in addressed {
        assert!((line.contains("\"127.0.0.1\"") || line.contains("\"::1\"")) && !line.contains("htons(53)"), "{line}");
    }
    result
}

#[test]
fn flows_and_the_official_mcp_client_work_with_no_dns_query_and_no_outside_connection() {
    let Some(root) = EmptyRoot::new() else { return };
    let node = PathBuf::from(run(Command::new("node").args(["-p", "process.execPath"])).stdout.trim());
    let (airstep, examples) = (root.dist.clone(), root.path("examples"));
    for engine in ["light", "servo"].map(Path::new) {
        run_traced(&root, &[&airstep, "test".as_ref(), &examples, "--engine".as_ref(), engine]).exits(0);
        let client = repo("tests/air_gap/sign-in.mjs");
        run_traced(&root, &[&node, &client, &airstep, &examples.join("app"), engine]).exits(0).says("ada@example.com");
    }
}

/// Makes `socket(AF_UNIX, …)` fail in this thread and what it starts, as systemd's RestrictAddressFamilies does.
fn deny_unix_sockets() {
    let step = |code: u32, jf, k: u32| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let (load, equals) = (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, libc::BPF_JMP | libc::BPF_JEQ);
    let mut filter = [
        step(load, 0, 0),
        step(equals, 3, libc::SYS_socket as u32),
        step(load, 0, 16),
        step(equals, 1, libc::AF_UNIX as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EAFNOSUPPORT as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    nix::sys::prctl::set_no_new_privs().unwrap();
    // SAFETY: the kernel copies the filter, which outlives the call.
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const program) }, 0);
}

#[test]
fn flows_and_mcp_work_where_unix_sockets_are_denied() {
    let site = Site::new().page("/", "<h1>Open</h1>").serve();
    let project = Project::new().file("a.yaml", flow(&site.url("/"), &["assertVisible: Open"]));
    let (servo, light) = (engine("servo"), engine("light"));
    let denied = std::thread::spawn(move || {
        deny_unix_sockets();
        if let Some(servo) = servo {
            project.test(&["--engine", servo, "a.yaml"]).exits(0);
            Mcp::at(&project, servo, &site.url("/")).ok("browser_read", json!({})).has("Open");
        }
        // These two are driven over such a socket, so they must say so and point elsewhere.
        project.run(&["navigate", &site.url("/")]).says("Unix socket").says("airstep mcp");
        if let Some(light) = light {
            project.test(&["--engine", light, "a.yaml"]).exits(2).says("Unix socket").says("servo");
        }
    });
    denied.join().unwrap();
}
