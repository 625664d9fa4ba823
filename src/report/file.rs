//! Where reports go, and how they get there whole.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{Report, ReportError, html, json, junit};
use crate::config::{self, ReportFormat};

const FORMATS: [ReportFormat; 3] = [ReportFormat::Junit, ReportFormat::Json, ReportFormat::Html];

pub struct Destination {
    format: ReportFormat,
    pub path: PathBuf,
}

fn extension(format: ReportFormat) -> &'static str {
    match format {
        ReportFormat::Junit => "xml",
        ReportFormat::Json => "json",
        ReportFormat::Html => "html",
    }
}

fn format_of(path: &Path) -> Option<ReportFormat> {
    FORMATS.into_iter().find(|format| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension(*format))))
}

fn is_stdout(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn is_folder(path: &Path) -> bool {
    let looks_like_one = path.extension().is_none() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
    !is_stdout(path) && path.metadata().map_or(looks_like_one, |found| found.is_dir())
}

/// The reports that the flags ask for, with the config filling in what they leave out. Each is checked to be writable.
pub fn destinations(
    flag_formats: &[ReportFormat],
    flag_output: Option<&Path>,
    config: &config::Report,
) -> Result<Vec<Destination>, ReportError> {
    let output = flag_output.or(config.output.as_deref());
    let formats: Vec<_> = match flag_formats {
        [] => flag_output.and_then(format_of).or(config.format).or(output.and_then(format_of)).into_iter().collect(),
        _ => FORMATS.into_iter().filter(|format| flag_formats.contains(format)).collect(),
    };
    match (formats.len(), output, flag_output) {
        (0, Some(path), _) => return Err(ReportError::UnknownFormat(path.into())),
        (2.., _, Some(path)) if !is_folder(path) => return Err(ReportError::OneFileForMany(path.into())),
        _ => {}
    }
    let place = |format| match output.unwrap_or(Path::new("")) {
        folder if is_folder(folder) => folder.join("report").with_extension(extension(format)),
        // The config's file is for the config's format. Another goes beside it.
        file if flag_output.is_none() && config.format.or(format_of(file)).is_some_and(|own| own != format) => {
            file.with_extension(extension(format))
        }
        file => file.to_owned(),
    };
    formats.into_iter().map(|format| Destination { format, path: place(format) }.checked()).collect()
}

impl Destination {
    pub fn is_stdout(&self) -> bool {
        is_stdout(&self.path)
    }

    /// A long run must not end in finding that its report has nowhere to go.
    fn checked(self) -> Result<Self, ReportError> {
        if !self.is_stdout() && self.is_replaceable() {
            self.stage().map_err(|source| self.failed(source))?;
        }
        Ok(self)
    }

    /// Renaming onto a link, a pipe or a device such as `/dev/null` would destroy it.
    fn is_replaceable(&self) -> bool {
        self.path.symlink_metadata().ok().is_none_or(|found| found.is_file())
    }

    fn stage(&self) -> io::Result<NamedTempFile> {
        let folder = Path::new(".").join(self.path.parent().unwrap_or(Path::new("")));
        fs::create_dir_all(&folder)?;
        tempfile::Builder::new().prefix(".report").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)
    }

    pub fn write(&self, report: &Report) -> Result<(), ReportError> {
        let written = if self.is_stdout() {
            self.render(report, io::stdout().lock())
        } else if self.is_replaceable() {
            self.stage().and_then(|staged| {
                self.render(report, staged.as_file())?;
                Ok(staged.into_temp_path().persist(&self.path)?)
            })
        } else {
            File::create(&self.path).and_then(|file| self.render(report, file))
        };
        written.map_err(|source| self.failed(source))
    }

    fn render(&self, report: &Report, output: impl Write) -> io::Result<()> {
        let mut output = BufWriter::with_capacity(1 << 16, output);
        match self.format {
            ReportFormat::Junit => junit::write(report, &mut output),
            ReportFormat::Json => json::write(report, &mut output),
            ReportFormat::Html => html::write(report, &mut output),
        }?;
        output.flush()
    }

    fn failed(&self, source: io::Error) -> ReportError {
        ReportError::Write { path: self.path.clone(), source }
    }
}
