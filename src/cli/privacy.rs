//! `airstep privacy`: install, check or use the masking model.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::Outcome;
use crate::ai;
use crate::config::{Config, Variables};
use crate::payload::model::{self, Found, ModelError};
use crate::privacy::{MAX_BYTES, Masker, PrivacyError, source};
use crate::secrets::Secrets;

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download and convert the model, unless it is here already
    Install {
        /// Take a ready pack, or a folder with the original weights, and download nothing
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
    },
    /// Say whether masking is on, and check the model; exit 1 if masking would not work
    Status,
    /// Copy stdin to stdout with pseudonyms in place of personal data
    Mask {
        /// Read a JSON object from each line, and mask its `text` field
        #[arg(long)]
        jsonl: bool,
    },
    /// Print the token ids and raw labels of the `text` of each JSON line
    #[command(hide = true)]
    Labels,
}

pub async fn run(command: Command) -> Outcome {
    let done = match command {
        Command::Status => return status(),
        Command::Install { from } => install(from).await,
        Command::Mask { jsonl: false } => mask().await,
        Command::Mask { jsonl: true } => mask_lines().await,
        Command::Labels => labels(),
    };
    match done {
        Err(error)
            if error.downcast_ref().is_none_or(|error: &io::Error| error.kind() != io::ErrorKind::BrokenPipe) =>
        {
            Err(error)
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

async fn install(from: Option<PathBuf>) -> Fallible<()> {
    if let Some(found) = model::find().filter(|_| from.is_none()) {
        match source::verify(&found) {
            Ok(()) => return Ok(writeln!(io::stdout(), "the masking model is ready, {found}")?),
            Err(error) if !matches!(found, Found::Installed(_)) => return Err(error.into()),
            Err(_) => {}
        }
    }
    println!("installed {}", source::install(from).await?.display());
    if let Some(found @ (Found::Override(_) | Found::Embedded)) = model::find() {
        println!("masking still uses the model {found}; set {} to choose another", model::PATH_VARIABLE);
    }
    Ok(())
}

/// The config of the working folder or its `e2e`, as for the step commands, and the variables that a run there would have.
fn project() -> Fallible<(Config, Variables)> {
    let config = Config::find(None, &[])?;
    let variables = config.variables(None, Vec::new())?;
    Ok((config, variables))
}

fn status() -> Outcome {
    let (config, variables) = project()?;
    let is_on = ai::masks(&config.settings.ai, &variables);
    println!("masking {}", if is_on { "on" } else { "off; RUNNER_PRIVACY=1 or `ai.privacy` turns it on" });
    match model::find().ok_or(ModelError::Missing).and_then(|found| source::verify(&found).map(|()| found)) {
        Ok(found) => {
            println!("model   ready, {found}\nkernel  {}", source::instruction_set());
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => {
            println!("model   unavailable: {error}");
            Ok(ExitCode::FAILURE)
        }
    }
}

fn masker() -> Fallible<Masker> {
    let secrets = Secrets::default();
    project()?.1.hide(&secrets);
    Ok(Masker::new(secrets))
}

fn unreadable(error: io::Error) -> String {
    format!("cannot read stdin ({error}); give it text in UTF-8")
}

async fn mask() -> Fallible<()> {
    let mut bytes = Vec::new();
    if io::stdin().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)? > MAX_BYTES {
        return Err(PrivacyError::TooLong.into());
    }
    // UTF-16 with no byte order mark is valid UTF-8 too, in which no word would be found.
    let text = String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
        .ok_or("stdin is not text in UTF-8; convert it first")?;
    let masked = masker()?.mask(&text).await?;
    Ok(io::stdout().write_all(masked.as_bytes())?)
}

async fn mask_lines() -> Fallible<()> {
    let (masker, mut input) = (masker()?, Records::new());
    while let Some(mut records) = input.next_batch()? {
        let masked = masker.mask_all(texts(&records).map(str::to_owned).collect()).await?;
        for (record, text) in records.iter_mut().zip(masked) {
            record["text"] = text.into();
            writeln!(io::stdout(), "{record}")?;
        }
    }
    Ok(())
}

fn labels() -> Fallible<()> {
    let mut input = Records::new();
    while let Some(records) = input.next_batch()? {
        for (ids, labels) in source::labels(&texts(&records).collect::<Vec<_>>())? {
            writeln!(io::stdout(), "{}", json!({ "ids": ids, "labels": labels }))?;
        }
    }
    Ok(())
}

fn texts(records: &[Value]) -> impl Iterator<Item = &str> {
    records.iter().filter_map(|record| record["text"].as_str())
}

/// The JSON lines of stdin.
struct Records {
    input: BufReader<io::Stdin>,
    lines_read: usize,
}

impl Records {
    fn new() -> Self {
        Self { input: BufReader::with_capacity(64 << 10, io::stdin()), lines_read: 0 }
    }

    /// All that has arrived, so that a file is read in batches and a program that waits for each answer gets it.
    fn next_batch(&mut self) -> Fallible<Option<Vec<Value>>> {
        let mut records = Vec::new();
        while records.is_empty() || self.input.buffer().contains(&b'\n') {
            let mut line = String::new();
            if self.input.read_line(&mut line).map_err(unreadable)? == 0 {
                return Ok(None);
            }
            self.lines_read += 1;
            let line = line.trim_start_matches('\u{feff}').trim();
            if line.is_empty() {
                continue;
            }
            let record = serde_json::from_str(line).ok().filter(|record: &Value| record["text"].is_string());
            let number = self.lines_read;
            records
                .push(record.ok_or_else(|| format!(r#"line {number} is not a JSON object such as {{"text": "…"}}"#))?);
        }
        Ok(Some(records))
    }
}
