use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::config::Config;

/// A new project is the example project, which the tests keep working on every engine.
macro_rules! example {
    ($($path:literal),+ $(,)?) => { [$(($path, include_str!(concat!("../../examples/", $path)))),+] };
}

const PROJECT: &[(&str, &str)] = &example![
    "config.yaml",
    "sign-in.flow.yaml",
    "edit-list.flow.yaml",
    "sign-in.helper.yaml",
    "app/index.html",
    "app/list.html",
    "app/sign-in.js",
    "app/list.js",
    "app/style.css",
];

const IGNORED: (&str, &str) = (".gitignore", ".env\nairstep-output/\n");

#[derive(clap::Args)]
pub struct Args {
    /// The folder to fill [default: this one if it is empty, else e2e]
    folder: Option<PathBuf>,
    /// Instead, add airstep to the .mcp.json and AGENTS.md of the folder [default: this one]
    #[arg(long)]
    agents: bool,
}

pub async fn run(args: Args) -> super::Outcome {
    if args.agents {
        return super::agents::run(&args.folder.unwrap_or_default());
    }
    let folder = match args.folder {
        Some(folder) => folder,
        None if is_project(Path::new("")) || is_empty()? => PathBuf::new(),
        None => Config::SUBFOLDER.into(),
    };
    if is_project(&folder) {
        println!("There is a config.yaml already, so nothing was written. For a new project, name another folder.");
        return Ok(ExitCode::SUCCESS);
    }
    // The files work only as a set.
    if let Some(taken) = PROJECT.iter().map(|(path, _)| folder.join(path)).find(|path| path.symlink_metadata().is_ok())
    {
        return Err(format!(
            "{} exists, so nothing was written; name another folder: airstep init FOLDER",
            taken.display()
        )
        .into());
    }
    for (path, content) in PROJECT.iter().chain([&IGNORED]) {
        let path = folder.join(path);
        match create(&path, content) {
            Ok(()) => println!("created {}", path.display()),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_file() => {
                println!("kept {}", path.display())
            }
            Err(error) => return Err(format!("cannot create {}: {error}", path.display()).into()),
        }
    }
    let name = folder.to_string_lossy();
    let command = shell_words::join(["airstep", "test", &name].into_iter().filter(|word| !word.is_empty()));
    println!("\nRun the flows with `{command}`. To test your own app, change `webServer` in config.yaml.");
    Ok(ExitCode::SUCCESS)
}

fn is_project(folder: &Path) -> bool {
    Config::file_in(folder).is_some_and(|path| Config::is_ours(&path))
}

/// Hidden entries, such as `.git`, do not count.
fn is_empty() -> io::Result<bool> {
    Ok(fs::read_dir(".")?.flatten().all(|entry| entry.file_name().as_encoded_bytes().starts_with(b".")))
}

fn create(path: &Path, content: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
    File::create_new(path)?.write_all(content.as_bytes())
}
