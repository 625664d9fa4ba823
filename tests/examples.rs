mod support;

use support::{Project, Run, engine, engines, repo};

fn run_examples(project: &Project, engine: &str) -> Run {
    project.test(&["--engine", engine, repo("examples").to_str().unwrap()]).exits(0).says("4 passed")
}

#[test]
fn the_examples_pass_on_every_engine() {
    for engine in engines() {
        let project = Project::new();
        let run = run_examples(&project, engine);
        assert!(run.flows().iter().all(|flow| flow["engine"] == engine), "{run}");
        if engine != "light" {
            let screenshot = image::open(project.path("airstep-output/sign-in/list.png")).unwrap().into_rgb8();
            assert_eq!(screenshot.get_pixel(640, 8).0, [0x1d, 0x3b, 0x2f], "{engine} paints the app's header");
        }
    }
}

/// This is a fresh clone's first run. Under `auto`, Lightpanda leaves undecided whatever its gaps could bear on.
#[test]
fn the_examples_are_decided_when_auto_falls_to_lightpanda() {
    let Some(light) = engine("light") else { return };
    let status = Project::new().run(&["engines", "status", "--json"]).json();
    let path =
        status.as_array().unwrap().iter().find(|entry| entry["name"] == light).unwrap()["path"].as_str().unwrap();
    let project = Project::new().env("RUNNER_LIGHTPANDA_PATH", path).env("RUNNER_SERVO_PATH", "");
    run_examples(&project, "auto").says("on light").never_says("DOM and simple CSS alone");
}
