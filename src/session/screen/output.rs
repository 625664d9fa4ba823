//! Files that steps write in the output folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use crate::page::Download;
use crate::session::{Options, StepError};

/// `name` within the output folder, ending in `extension`.
pub(super) fn path_for(options: &Options, name: &str, extension: &str) -> Result<PathBuf, StepError> {
    let name = with_extension(name, extension);
    let inside = Path::new(&name).components().filter(|part| matches!(part, Component::Normal(_)));
    let path = options.output.join(inside.collect::<PathBuf>());
    options.fence.check(&path)?;
    Ok(path)
}

pub(super) fn with_extension(name: &str, extension: &str) -> String {
    let has_it = Path::new(name).extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    if has_it { name.into() } else { format!("{name}.{extension}") }
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), StepError> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.map_err(|error| unwritable(path, &error))
}

/// Never overwrites: an equal name gets a number.
pub(super) fn write_new(options: &Options, name: &str, bytes: &[u8]) -> Result<PathBuf, StepError> {
    let (path, mut file) = create_new(&options.output, name).map_err(|error| unwritable(&options.output, &error))?;
    file.write_all(bytes).map_err(|error| unwritable(&path, &error))?;
    Ok(path)
}

pub(super) fn keep_download(options: &Options, Download { name, file }: &Download) -> Result<PathBuf, StepError> {
    let name = name.replace(|letter: char| letter.is_control() || letter == '/' || letter == '\\', "_");
    let name = Some(name.trim_start_matches('.')).filter(|name| !name.is_empty()).unwrap_or("download");
    let keeping = || {
        let (path, mut kept) =
            create_new(&options.output, &name[name.ceil_char_boundary(name.len().saturating_sub(200))..])?;
        io::copy(&mut File::open(file)?, &mut kept)?;
        fs::remove_file(file).map(|()| path)
    };
    keeping().map_err(|error| unwritable(&options.output.join(name), &error))
}

fn create_new(folder: &Path, name: &str) -> io::Result<(PathBuf, File)> {
    fs::create_dir_all(folder)?;
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let mut path = folder.join(name);
    for number in 2.. {
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path = folder.join(format!("{stem}-{number}{extension}"))
            }
            created => return created.map(|file| (path, file)),
        }
    }
    unreachable!("the numbers do not end")
}

fn unwritable(path: &Path, error: &io::Error) -> StepError {
    StepError::error(format!("cannot write {}: {error}; choose another folder with --test-output-dir", path.display()))
}
