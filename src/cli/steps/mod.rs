//! The step commands: each is a process of its own, and all share a browser in the background.

pub mod browser;
mod client;
mod perform;
mod wire;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::config::EngineChoice;
use crate::device::Driver;
pub use wire::Failure;
use wire::Request;

const SEL: &str = "CSS, with :has-text('…'), text=PART, or a ref such as e7";

#[derive(Parser)]
#[command(name = "airstep")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print {"ok": true, "result": …} or {"ok": false, "error": …}
    #[arg(long, global = true)]
    json: bool,
    /// Which background browser to use
    #[arg(long, global = true, value_name = "NAME", env = "RUNNER_SESSION", default_value = "")]
    #[arg(hide_default_value = true)]
    session: String,
    /// auto, servo, light or chromium [default: the config's, else RUNNER_ENGINE, else auto]
    #[arg(long, global = true, value_name = "ENGINE")]
    engine: Option<EngineChoice>,
    /// web, android, ios or app[:PORT]; the first command of a session decides [default: web]
    #[arg(long, global = true, value_name = "DRIVER", env = "RUNNER_DRIVER")]
    driver: Option<Driver>,
    /// An Android serial, or a WebDriverAgent's address [default: the only one attached]
    #[arg(long, global = true, value_name = "ID", env = "RUNNER_DEVICE")]
    device: Option<String>,
}

#[derive(Clone, Subcommand, Serialize, Deserialize)]
pub enum Command {
    /// Step: go to an address
    Navigate {
        /// A whole address, or a /path of the open site or the config's webServer
        url: String,
    },
    /// Step: go back in the history
    Back,
    /// Step: go forward in the history
    Forward,
    /// Step: load the page again
    Reload,
    /// Step: click an element
    Click {
        #[arg(help = SEL)]
        sel: String,
    },
    /// Step: move the pointer onto an element
    Hover {
        #[arg(help = SEL)]
        sel: String,
    },
    /// Step: make sure that a box is checked
    Check {
        #[arg(help = SEL)]
        sel: String,
    },
    /// Step: make sure that a box is not checked
    Uncheck {
        #[arg(help = SEL)]
        sel: String,
    },
    /// Step: add text to a field
    Type {
        #[arg(help = SEL)]
        sel: String,
        /// What to type
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Step: replace the text of a field
    Fill {
        #[arg(help = SEL)]
        sel: String,
        /// What to type
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Step: choose options of a select, by label or value
    Select {
        #[arg(help = SEL)]
        sel: String,
        /// Each option's label or value
        #[arg(required = true, allow_negative_numbers = true)]
        label: Vec<String>,
    },
    /// Step: attach files to a file input
    Upload {
        #[arg(help = SEL)]
        sel: String,
        /// The files to attach
        #[arg(required = true)]
        file: Vec<PathBuf>,
    },
    /// Step: press a key or a chord, such as Enter or Ctrl+a
    Keys {
        /// A DOM key name, one character, or a chord
        key: String,
    },
    /// Step: scroll down, up, left, right or to an element
    Scroll {
        /// A direction, or an element to bring into view
        #[arg(value_name = "DIRECTION|SEL", default_value = "down")]
        to: String,
    },
    /// Step: wait for an element
    Wait {
        #[arg(help = SEL)]
        sel: String,
        /// Shown, not shown, or in the page whether shown or not
        #[arg(long, default_value = "visible")]
        state: State,
        /// How long to wait [default: the config's timeout, else 10000]
        #[arg(long, value_name = "MS")]
        timeout: Option<u32>,
    },
    /// Step: run one step of a flow, such as 'tapOn: Save'
    Try {
        /// The step, as YAML
        #[arg(allow_hyphen_values = true)]
        step: String,
        /// An assertion to run next
        #[arg(long, value_name = "STEP")]
        expect: Option<String>,
        /// Act on this element, whatever the step's selector says
        #[arg(long = "ref", value_name = "REF")]
        reference: Option<String>,
    },
    /// Step: print the text of the page, or of the first match
    Text {
        #[arg(help = SEL)]
        sel: Option<String>,
    },
    /// Step: print the HTML of the page, or of the first match
    Html {
        #[arg(help = SEL)]
        sel: Option<String>,
    },
    /// Step: print the page's address
    Url,
    /// Step: print the page's title
    Title,
    /// Step: list every match as JSON, each with a selector of its own
    FindAll {
        #[arg(help = SEL)]
        sel: String,
    },
    /// Step: list selectors that match exactly one element, the most durable first
    Suggest {
        /// An element, a step that failed such as 'tapOn: Save', or a flow file to run to its failing step
        #[arg(value_name = "SEL|STEP|FLOW", allow_hyphen_values = true)]
        subject: String,
    },
    /// Step: run JavaScript in the page and print its value
    Eval {
        /// An expression, a function or statements
        #[arg(allow_hyphen_values = true)]
        js: String,
    },
    /// Step: write a PNG of the page
    Screenshot {
        /// The file to write
        #[arg(short, long, value_name = "FILE", default_value = "screenshot.png")]
        output: PathBuf,
        /// The whole page, not only the viewport
        #[arg(long)]
        full_page: bool,
    },
    /// Step: print what the page shows, with a ref for each element
    Snapshot {
        /// Only this element and what it holds
        sel: Option<String>,
        /// One line for each container
        #[arg(long)]
        regions: bool,
        /// Which part of a long snapshot
        #[arg(long, value_name = "N", default_value_t = 1)]
        page: usize,
    },
    /// Step: print the console's messages
    Console,
    /// Step: print the requests
    Network,
    /// Step: write the steps so far as a flow
    Save {
        /// The file to write
        flow: PathBuf,
        /// Replace a file that this session did not write
        #[arg(long)]
        force: bool,
    },
    /// Step: end the background browser
    Close,
}

#[derive(Clone, Copy, ValueEnum, Serialize, Deserialize)]
pub enum State {
    Visible,
    Hidden,
    Attached,
}

/// Whether the command line is a step command's. Those start no runtime, and so cost next to nothing.
pub fn is_asked_for() -> bool {
    let first = std::env::args_os().nth(1).and_then(|word| word.into_string().ok()).unwrap_or_default();
    let flags = ["--json", "--session", "--engine", "--driver", "--device"];
    Command::has_subcommand(&first) || flags.iter().any(|flag| first.starts_with(flag))
}

pub fn main() -> ExitCode {
    let Cli { command, json, session, engine, driver, device } = Cli::parse();
    // A flow runs in a browser of its own, with this command's variables.
    let outcome = match &command {
        Command::Suggest { subject } if subject.ends_with(".yaml") || subject.ends_with(".yml") => {
            Some(super::repair::suggest(subject.into(), engine).map(Value::from))
        }
        _ => None,
    };
    let request = Request {
        command,
        engine: engine.map(|engine| engine.to_string()),
        driver: driver.map(|driver| driver.to_string()),
        device: device.filter(|id| !id.is_empty()),
        folder: std::env::current_dir().unwrap_or_default(),
    };
    let (printed, code) = match outcome.unwrap_or_else(|| client::send(&session, &request)) {
        Ok(result) if json => (json!({ "ok": true, "result": result }).to_string(), 0),
        Ok(Value::String(text)) => (text, 0),
        Ok(value) => (format!("{value:#}"), 0),
        Err(Failure { message, code }) => {
            anstream::eprintln!("{}", crate::report::printable(&message));
            (if json { json!({ "ok": false, "error": message }).to_string() } else { String::new() }, code)
        }
    };
    if !printed.is_empty() {
        // What a page says must not steer a terminal.
        let printed = if std::io::stdout().is_terminal() { crate::report::printable(&printed) } else { printed };
        if let Err(error) = super::print_whole(printed + "\n") {
            eprintln!("{error}");
            return ExitCode::from(crate::suite::NOT_RUN);
        }
    }
    ExitCode::from(code)
}
