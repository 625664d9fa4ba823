//! Follows a page as its reader would: in a shell, in an empty folder, with the example app running.

use std::fs;
use std::path::Path;

use crate::markdown::{self, Block, Page};
use crate::support::{Project, Run, Server, Site, any_engine, repo};

/// Where the docs have the app under test.
const APP: &str = "localhost:3000";

/// The examples that no walk runs: their page or a part of their text, and why. Those that call airstep are still parsed.
pub const NOT_RUN: &[(&str, &str)] = &[
    ("docs/devices.md", "it needs a phone; tests/device.rs"),
    ("docs/grid.md", "it needs a broker and runners; tests/grid.rs"),
    ("cargo install", "it builds the program"),
    ("scripts/", "it is what CI runs"),
    ("npm ", "it builds the studio, which scripts/test.sh checks"),
    ("sha256sum -c", "it needs the packed file"),
    ("./airstep doctor", "it needs the packed file; tests/payload.rs"),
    ("airstep licenses --sbom", "it needs the packed file; tests/payload.rs"),
    ("airstep engines export", "it needs the packed file; tests/payload.rs"),
    ("airstep privacy mask", "it needs the masking model; tests/privacy.rs"),
    ("airstep update", "it replaces the program; tests/skill.rs"),
    ("airstep agent", "it needs a model; tests/ai.rs"),
    ("airstep studio", "it serves until it is stopped; tests/studio.rs"),
    ("airstep mcp --http", "it serves until it is stopped; tests/mcp_http.rs"),
    ("airstep load", "it takes a minute and judges times; tests/grid.rs"),
    ("page \"Notes\"", "it shows a notation; tests/snapshot.rs"),
    ("done tapOn", "it shows a notation; tests/mcp.rs"),
];

/// A command of a shell block, or the whole of another block.
pub struct Example {
    pub place: &'static str,
    pub text: String,
    /// What a `console` block shows below the command.
    output: Option<String>,
}

impl Example {
    pub fn is_named_by(&self, part: &str) -> bool {
        self.place.starts_with(part) || self.text.contains(part)
    }
}

impl Block {
    pub fn is_shell(&self) -> bool {
        ["sh", "console"].contains(&self.language.as_str())
    }
}

pub fn examples(block: &'static Block) -> Vec<Example> {
    let example = |text: &str, output| Example { place: &block.place, text: text.into(), output };
    let text = format!("\n{}", block.text.replace("\\\n", ""));
    match block.language.as_str() {
        "sh" => text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| example(line, None))
            .collect(),
        "console" => {
            let exchanges =
                text.split("\n$ ").skip(1).map(|exchange| exchange.split_once('\n').unwrap_or((exchange, "")));
            exchanges.map(|(command, output)| example(command, Some(output.into()))).collect()
        }
        _ => vec![example(&block.text, None)],
    }
}

/// What a walk has to account for. The tests of `blocks` take the rest.
pub fn to_be_run(page: &'static Page) -> Vec<Example> {
    page.blocks.iter().filter(|block| !block.is_our_yaml() && !block.is_tool_calls()).flat_map(examples).collect()
}

pub fn unaccounted(examples: &[Example]) -> impl Iterator<Item = String> {
    let left = examples.iter().filter(|example| !NOT_RUN.iter().any(|(part, _)| example.is_named_by(part)));
    left.map(|Example { place, text, .. }| {
        format!(
            "{place}: run this in tests/docs/walks.rs, or give the reason in NOT_RUN of tests/docs/reader.rs: {text}"
        )
    })
}

pub struct Reader {
    /// Its program is a shell.
    pub project: Project,
    pub page: &'static Page,
    app: Server,
    left: Vec<Example>,
}

impl Reader {
    pub fn open(path: &str) -> Option<Self> {
        let programs = Path::new(env!("CARGO_BIN_EXE_airstep")).parent().unwrap();
        let project = Project::new();
        let home = project.path("../home");
        let project = project
            .binary("/bin/sh".into())
            .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
            .env("RUNNER_ENGINE", any_engine()?)
            // The browser of the step commands is this reader's own, and soon ends if a failure leaves it open.
            .env("XDG_RUNTIME_DIR", home.display())
            .env("RUNNER_IDLE_SECONDS", 60);
        let page = markdown::page(path);
        Some(Self { project, page, app: example_app().serve(), left: to_be_run(page) })
    }

    pub fn serve(&mut self, site: Site) {
        self.app = site.serve();
    }

    /// Puts the app's real address in place of the one that the docs give.
    pub fn local(&self, text: &str) -> String {
        text.replace(APP, &self.app.address.to_string())
    }

    pub fn write(&self, path: &str, text: &str) {
        self.project.write(path, self.local(text));
    }

    pub fn shell(&self, script: &str) -> Run {
        self.project.run(&["-ec", &self.local(script)])
    }

    /// Takes the first example that is left and holds `part`.
    #[track_caller]
    pub fn take(&mut self, part: &str) -> Example {
        let index = self.left.iter().position(|example| example.text.contains(part));
        self.left.remove(index.unwrap_or_else(|| panic!("{} has no further example with {part:?}", self.page.path)))
    }

    /// Runs a command as the page has it, and compares the output if the page shows any.
    #[track_caller]
    pub fn run(&mut self, part: &str) -> Run {
        let Example { place, text, output } = self.take(part);
        let run = self.shell(&text);
        if let Some(output) = output {
            assert!(run.stdout.trim_end() == self.local(&output).trim_end(), "{place} shows other output than {run}");
        }
        run
    }

    pub fn finish(self) {
        crate::assert_none(unaccounted(&self.left));
    }
}

fn example_app() -> Site {
    let folder = repo("examples/app");
    let sign_in = fs::read(folder.join("index.html")).unwrap();
    let site = Site::new().file("/", "text/html", sign_in.clone()).file("/login", "text/html", sign_in);
    folder.read_dir().unwrap().flatten().fold(site, |site, file| {
        let kind = mime_guess::from_path(file.path()).first_raw().unwrap();
        site.file(&format!("/{}", file.file_name().display()), kind, fs::read(file.path()).unwrap())
    })
}
