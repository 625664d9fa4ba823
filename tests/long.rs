//! Checks of dist/airstep that take minutes. scripts/long.sh runs them.

mod host;
mod support;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use host::{assert_gone_in_five_seconds, descendants, dist, flow, signal};
use nix::sys::signal::Signal;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use support::*;

fn airstep(program: &Path, folder: &Path, engine: &str, flows: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(["test", "--engine", engine]).arg(flows).current_dir(folder).env_clear();
    command.env("RUNNER_CACHE_DIR", folder.join("cache")).env("TMPDIR", folder);
    command
}

/// Every process with `folder` in its environment, whoever its parent is by now.
fn processes_in(folder: &Path) -> Vec<u32> {
    let pids = fs::read_dir("/proc").unwrap().filter_map(|item| item.ok()?.file_name().to_str()?.parse().ok());
    let variable = format!("TMPDIR={}", folder.display());
    pids.filter(|pid| fs::read_to_string(format!("/proc/{pid}/environ")).is_ok_and(|all| all.contains(&variable)))
        .collect()
}

#[test]
#[ignore = "run by scripts/long.sh"]
fn two_hundred_kills_leave_no_process_and_no_broken_cache() {
    let Some(program) = dist() else { return };
    let seed = std::env::var("AIRSTEP_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut random, folder) = (StdRng::seed_from_u64(seed), tempfile::tempdir().unwrap());
    let command = |engine| airstep(&program, folder.path(), engine, &repo("examples"));
    let empty_cache = || _ = fs::remove_dir_all(folder.path().join("cache"));
    let timed = |engine| {
        let started = Instant::now();
        (run(&mut command(engine)), started.elapsed())
    };
    // The moments are drawn from how long the engine's last run took, so that kills land inside runs under any load.
    let mut lengths = ["servo", "light"].map(|engine| (engine, timed(engine).1));

    let (mut of_airstep, mut of_engines) = (0, 0);
    while of_airstep + of_engines < 200 {
        let (which, cold) = (random.random_range(0..lengths.len()), random.random_bool(0.5));
        let (engine, length) = lengths[which];
        let (moment, kill_engine, pick) =
            (length.mul_f64(random.random()), random.random_bool(0.5), random.random::<u8>());
        cold.then(empty_cache);
        let mut child = command(engine).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(moment);
        let engines = descendants(child.id());
        if kill_engine && !engines.is_empty() {
            signal(engines[usize::from(pick) % engines.len()], Signal::SIGKILL);
            of_engines += 1;
        } else if child.try_wait().unwrap().is_none() {
            child.kill().unwrap();
            of_airstep += 1;
        }
        let mut status = None;
        wait_until("the run ends", || {
            status = child.try_wait().unwrap();
            status.is_some()
        });
        let round = format!("seed {seed}: {engine}, cold {cold}, engine killed {kill_engine}, after {moment:?}");
        assert!(matches!(status.unwrap().code(), None | Some(0 | 2)), "a death became {status:?}; {round}");
        assert_gone_in_five_seconds(&processes_in(folder.path()));
        let (next, length) = timed(engine);
        assert!(next.code == Some(0), "{round}: {next}");
        lengths[which].1 = length;
    }
    println!("{of_airstep} kills of airstep and {of_engines} of an engine");
    run(Command::new(&program).args(["engines", "verify"]).env("RUNNER_CACHE_DIR", folder.path().join("cache")))
        .exits(0);
}

/// Megabytes of anonymous memory and open descriptors.
fn usage(pids: &[u32]) -> [usize; 2] {
    let kilobytes = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.split_once("RssAnon:")?.1.split_whitespace().next()?.parse::<usize>().ok()
    };
    let descriptors = |pid: &u32| Some(fs::read_dir(format!("/proc/{pid}/fd")).ok()?.count());
    [pids.iter().filter_map(kilobytes).sum::<usize>() / 1024, pids.iter().filter_map(descriptors).sum()]
}

#[test]
#[ignore = "run by scripts/long.sh"]
fn five_thousand_flows_keep_memory_and_descriptors_flat() {
    const FLOWS: usize = 5000;
    let Some(program) = dist() else { return };
    for engine in ["light", "servo"] {
        let page = "<button onclick=\"localStorage.n = 1; fetch('/done').then(() => this.textContent = 'Sent')\">Send</button>";
        let (site, project) = (Site::new().page("/", page).page("/done", "").serve(), Project::new());
        for number in 0..FLOWS {
            project
                .write(&format!("flows/{number}.yaml"), flow(&site.url("/"), &["tapOn: Send", "assertVisible: Sent"]));
        }
        let mut command = airstep(&program, &project.path(""), engine, &project.path("flows"));
        let mut child = command.stdout(fs::File::create(project.path("log")).unwrap()).spawn().unwrap();
        let mut fifths: [Vec<Vec<usize>>; 5] = Default::default();
        while child.try_wait().unwrap().is_none() {
            let now = [usage(&[child.id()]), usage(&descendants(child.id()))].concat();
            if let Some(samples) = fifths.get_mut(site.requests_to("/done").len() * 5 / FLOWS) {
                samples.push(now);
            }
            std::thread::sleep(Duration::from_millis(250));
        }
        let log = project.read("log");
        assert!(
            child.wait().unwrap().success(),
            "{engine}: {}",
            &log[log.floor_char_boundary(log.len().saturating_sub(3000))..]
        );
        // Not peaks: an engine caught between fork and exec still holds all of airstep's descriptors.
        let medians = fifths.map(|mut samples| {
            [0, 1, 2, 3].map(|column| {
                samples.sort_by_key(|sample| sample[column]);
                samples[samples.len() / 2][column]
            })
        });
        println!("{engine}: [MB, descriptors, engines' MB, engines' descriptors] by fifths: {medians:?}");
        // The slack is for the results that the report needs.
        for (first, last) in medians[0].into_iter().zip(medians[4]) {
            assert!(first > 0 && last <= first * 5 / 4 + 16, "{engine}: {medians:?}");
        }
    }
}
