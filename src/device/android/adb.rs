//! Runs the `adb` program.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use crate::device::choice::pick;
use crate::device::{Attached, DeviceError, Driver};
use crate::payload::places::setting;

/// A cold start of a large app on an emulator takes half a minute.
const PATIENCE: Duration = Duration::from_secs(90);
/// adb starts its server first, if none runs.
const LISTING_PATIENCE: Duration = Duration::from_secs(15);
const MAX_COMPLAINT_LINES: usize = 3;

fn program() -> Option<PathBuf> {
    let on_path: Vec<_> = std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect();
    let in_sdk =
        ["ANDROID_HOME", "ANDROID_SDK_ROOT"].into_iter().filter_map(setting).map(|sdk| sdk.join("platform-tools"));
    let folders = on_path.into_iter().filter(|folder| folder.is_absolute()).chain(in_sdk);
    setting("RUNNER_ADB_PATH").or_else(|| folders.map(|folder| folder.join("adb")).find(|path| path.is_file()))
}

pub fn has_adb() -> bool {
    program().is_some()
}

fn start(arguments: &[&OsStr]) -> Result<Child, DeviceError> {
    let program = program().ok_or(DeviceError::NoAdb)?;
    // With airstep's own stdin, `adb shell` would eat the requests of an MCP client.
    let mut command = Command::new(&program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    command.spawn().map_err(|error| DeviceError::Adb(format!("cannot start {}: {error}", program.display())))
}

pub(super) async fn finish(child: Child, patience: Duration) -> Result<Output, DeviceError> {
    let silent = |_| DeviceError::Adb(format!("no answer within {} s; try `adb reconnect`", patience.as_secs()));
    let output = tokio::time::timeout(patience, child.wait_with_output()).await.map_err(silent)?;
    output.map_err(|error| DeviceError::Adb(error.to_string()))
}

pub async fn attached() -> Result<Vec<Attached>, DeviceError> {
    let output = finish(start(&["devices", "-l"].map(OsStr::new))?, LISTING_PATIENCE).await?;
    if !output.status.success() {
        return Err(DeviceError::Adb(complaint(&output)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(listed_device).collect())
}

fn listed_device(line: &str) -> Option<Attached> {
    // The serial of a wireless device may hold a space.
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        let states = "device|offline|unauthorized|authorizing|connecting|no permissions|recovery|sideload|bootloader";
        Regex::new(&format!(r"^([^*].*?)[ \t]+({states})(?:[ \t]|$)")).unwrap()
    });
    let (_, [id, state]) = LINE.captures(line)?.extract();
    let model = line.split(' ').find_map(|word| word.strip_prefix("model:")).unwrap_or_default().replace('_', " ");
    Some(Attached { id: id.into(), driver: Driver::Android, model, state: state.into() })
}

/// The first lines of what a command said, without the stack of a Java exception.
pub(super) fn complaint(Output { stdout, stderr, status }: &Output) -> String {
    let said = String::from_utf8_lossy(if stderr.trim_ascii().is_empty() { stdout } else { stderr });
    let lines = said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("at "));
    let lines: Vec<_> = lines.take(MAX_COMPLAINT_LINES).collect();
    if lines.is_empty() { status.to_string() } else { lines.join(" ") }
}

/// For the device's shell. That is mksh, which also expands `{a,b}`.
fn quoted(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-/:".contains(letter));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// adb, for one device.
pub(super) struct Adb {
    pub serial: String,
}

impl Adb {
    pub fn start(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Child, DeviceError> {
        let device = ["-s", &self.serial].map(OsStr::new);
        start(&device.into_iter().chain(arguments.iter().map(AsRef::as_ref)).collect::<Vec<_>>())
    }

    /// `name` stands for the command in a message, since its arguments may be secret.
    pub async fn run(&self, name: &str, arguments: &[impl AsRef<OsStr>]) -> Result<Output, DeviceError> {
        self.outcome(name, self.start(arguments)?).await
    }

    async fn outcome(&self, name: &str, child: Child) -> Result<Output, DeviceError> {
        let output = finish(child, PATIENCE).await?;
        if output.status.success() { Ok(output) } else { Err(self.fault(name, &output).await) }
    }

    /// adb's exit code does not tell a command that failed from a device that has gone, but its list does.
    pub async fn fault(&self, name: &str, output: &Output) -> DeviceError {
        let gone = attached().await.and_then(|attached| pick(&attached, &[&self.serial])).err();
        gone.unwrap_or_else(|| DeviceError::Refused(format!("`{name}` failed on the device: {}", complaint(output))))
    }

    /// Runs one command on the device. Each word arrives as it is.
    pub async fn output_of(&self, words: &[&str]) -> Result<Output, DeviceError> {
        let line = words.iter().copied().map(quoted).collect::<Vec<_>>().join(" ") + "\n";
        // As arguments, a password that is typed would show to every user of this host.
        let mut child = self.start(&["shell"])?;
        if let Some(mut input) = child.stdin.take() {
            // An adb that does not read it has failed, and says why.
            tokio::spawn(async move { drop(input.write_all(line.as_bytes()).await) });
        }
        self.outcome(&words[..words.len().min(2)].join(" "), child).await
    }

    /// What a command prints.
    pub async fn shell(&self, words: &[&str]) -> Result<String, DeviceError> {
        Ok(String::from_utf8_lossy(&self.output_of(words).await?.stdout).trim().into())
    }

    /// For a command that is silent when it works. Many of Android's exit with 0 after a complaint.
    pub async fn quietly(&self, words: &[&str]) -> Result<(), DeviceError> {
        let output = self.output_of(words).await?;
        let said = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).to_lowercase()).concat();
        if ["error", "exception", "unknown command", "usage:", "no shell command"]
            .iter()
            .any(|word| said.contains(word))
        {
            return Err(self.fault(&words[..2].join(" "), &output).await);
        }
        Ok(())
    }

    /// The bytes that a command prints. It has no exit code.
    pub async fn bytes(&self, words: &[&str]) -> Result<Output, DeviceError> {
        self.run(words[0], &[&["exec-out"], words].concat()).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_of_devices_is_read_in_every_state() {
        let listing = "* daemon not running; starting now at tcp:5037\n\
            List of devices attached\n\
            emulator-5554          device product:sdk_gphone64 model:sdk_gphone64_x86_64 device:emu64x transport_id:1\n\
            adb-R5C (2)._adb-tls-connect._tcp offline transport_id:2\n\
            0A1B\tunauthorized\n\
            9Z                     no permissions (missing udev rules? user is in the plugdev group); see [x] usb:1-1\n";
        let read: Vec<_> = listing.lines().filter_map(listed_device).map(|device| device.to_string()).collect();
        let expected = [
            "emulator-5554 android \"sdk gphone64 x86 64\" ready",
            "adb-R5C (2)._adb-tls-connect._tcp android offline",
            "0A1B android unauthorized",
            "9Z android no permissions",
        ];
        assert_eq!(read, expected);
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_quoted_word_is_one_word_to_a_shell(word in "[ -~\n]*") {
            proptest::prop_assert_eq!(shell_words::split(&quoted(&word)).unwrap(), [word]);
        }
    }
}
