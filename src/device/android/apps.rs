//! Starting and stopping apps, their data and their permissions.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::Android;
use crate::device::{DeviceError, POLL};
use crate::flow::{LaunchApp, OpenLink, PermissionState, Permissions};

const MAIN: &str = "android.intent.action.MAIN";
const VIEW: &str = "android.intent.action.VIEW";
/// An app that has just left the screen counts as in front for a moment longer.
const KILL_PATIENCE: Duration = Duration::from_secs(3);

/// A flow's name for each group, and a part of the name of each of Android's permissions in it.
const GROUPS: [(&str, &[&str]); 11] = [
    ("bluetooth", &["BLUETOOTH_"]),
    ("calendar", &["_CALENDAR"]),
    ("camera", &["CAMERA"]),
    ("contacts", &["_CONTACTS"]),
    ("location", &["FINE_LOCATION", "COARSE_LOCATION", "BACKGROUND_LOCATION"]),
    ("medialibrary", &["_MEDIA_", "_EXTERNAL_STORAGE"]),
    ("microphone", &["RECORD_AUDIO"]),
    ("notifications", &["POST_NOTIFICATIONS"]),
    ("phone", &["_PHONE"]),
    ("sms", &["_SMS"]),
    ("storage", &["_EXTERNAL_STORAGE"]),
];

impl Android {
    pub async fn launch(
        &mut self,
        package: &str,
        launch: &LaunchApp,
        log: &mut Vec<String>,
    ) -> Result<(), DeviceError> {
        let (category, activity) = self.launcher_of(package).await?;
        log.extend(launch.clear_keychain.then(|| "Android has no keychain to clear".into()));
        if launch.clear_state {
            self.clear_state(package).await?;
        } else if launch.stop_app {
            self.adb.quietly(&["am", "force-stop", package]).await?;
        }
        if !launch.permissions.is_empty() {
            self.permit(package, &launch.permissions).await?;
        } else {
            // The flow did not ask for these, so one that the device withholds does not fail it.
            for permission in self.runtime_permissions(package).await?.0 {
                match self.adb.quietly(&["pm", "grant", package, &permission]).await {
                    Err(DeviceError::Refused(why)) => log.push(format!("{permission} was not granted: {why}")),
                    granted => granted?,
                }
            }
        }
        let mut extras = Vec::new();
        for (name, value) in launch.arguments.iter() {
            let (flag, text) = match serde_json::from_str(&value.to_json()).unwrap_or_default() {
                Value::Bool(on) => ("--ez", on.to_string()),
                Value::Number(number) => match number.as_i64().map(i32::try_from) {
                    Some(Ok(_)) => ("--ei", number.to_string()),
                    Some(Err(_)) => ("--el", number.to_string()),
                    None => ("--ed", number.to_string()),
                },
                Value::String(text) => ("--es", text),
                other => ("--es", other.to_string()),
            };
            extras.extend([flag.into(), name.clone(), text]);
        }
        let intent = ["-a", MAIN, "-c", category, "-n", &activity].into_iter().chain(extras.iter().map(String::as_str));
        let intent: Vec<_> = intent.collect();
        self.start_activity(&intent).await
    }

    async fn launcher_of(&self, package: &str) -> Result<(&'static str, String), DeviceError> {
        for category in ["android.intent.category.LAUNCHER", "android.intent.category.LEANBACK_LAUNCHER"] {
            let mut activities = self.activities(&["-a", MAIN, "-c", category, "-p", package]).await?;
            // LeakCanary adds a launcher icon of its own to debug builds.
            activities.sort_by_key(|activity| activity.contains("leakcanary"));
            if let Some(activity) = activities.into_iter().next() {
                return Ok((category, activity));
            }
        }
        self.check_installed(package).await?;
        DeviceError::refused(format!("{package} has no launcher activity; open it with `openLink`"))
    }

    /// Those that would take the intent, as `package/class`.
    async fn activities(&self, intent: &[&str]) -> Result<Vec<String>, DeviceError> {
        let answer =
            self.adb.shell(&[&["cmd", "package", "query-activities", "--components"], intent].concat()).await?;
        Ok(answer.lines().filter(|line| line.contains('/')).map(|line| line.trim().into()).collect())
    }

    async fn start_activity(&self, intent: &[&str]) -> Result<(), DeviceError> {
        let mut output = self.adb.output_of(&[&["am", "start", "-W"], intent].concat()).await?;
        let said = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).join("\n");
        let Some(error) = said.lines().find(|line| line.starts_with("Error:")) else { return Ok(()) };
        output.stderr = error.into();
        Err(self.adb.fault("am start", &output).await)
    }

    /// `am` accepts any name without a word.
    async fn check_installed(&self, package: &str) -> Result<(), DeviceError> {
        let listed = self.adb.shell(&["pm", "list", "packages", package]).await?;
        if listed.lines().any(|line| line.strip_prefix("package:") == Some(package)) {
            return Ok(());
        }
        DeviceError::refused(format!(
            "{package} is not installed on {}; install it with `adb install`",
            self.adb.serial
        ))
    }

    pub async fn stop(&mut self, package: &str) -> Result<(), DeviceError> {
        self.check_installed(package).await?;
        self.adb.quietly(&["am", "force-stop", package]).await
    }

    /// As Android does when memory is short, which spares an app that is in use.
    pub async fn kill(&mut self, package: &str) -> Result<(), DeviceError> {
        self.check_installed(package).await?;
        let deadline = Instant::now() + KILL_PATIENCE;
        loop {
            self.adb.quietly(&["am", "kill", package]).await?;
            match self.adb.shell(&["pidof", package]).await {
                Err(DeviceError::Refused(_)) => return Ok(()),
                running => drop(running?),
            }
            if Instant::now() >= deadline {
                return DeviceError::refused(format!(
                    "{package} still runs, since Android kills only an app in the background; add `pressKey: Home` first, or use `stopApp`"
                ));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    pub async fn clear_state(&mut self, package: &str) -> Result<(), DeviceError> {
        self.check_installed(package).await?;
        let output = self.adb.output_of(&["pm", "clear", package]).await?;
        if output.stdout.starts_with(b"Success") { Ok(()) } else { Err(self.adb.fault("pm clear", &output).await) }
    }

    pub async fn open_link(&mut self, open: &OpenLink, app: Option<&str>) -> Result<(), DeviceError> {
        let mut intent = vec!["-a", VIEW, "-d", &open.link];
        let browsers;
        if open.browser {
            browsers = self.activities(&["-a", MAIN, "-c", "android.intent.category.APP_BROWSER"]).await?;
            let none = || DeviceError::Refused("the device has no browser".into());
            intent.extend(["-p", browsers.first().and_then(|browser| browser.split('/').next()).ok_or_else(none)?]);
        } else if let Some(app) = app.filter(|_| open.auto_verify)
            && !self.activities(&[&intent[..], &["-p", app]].concat()).await?.is_empty()
        {
            // A link that is sent to one app raises no chooser.
            intent.extend(["-p", app]);
        }
        self.start_activity(&intent).await
    }

    pub async fn permit(&mut self, package: &str, permissions: &Permissions) -> Result<(), DeviceError> {
        self.check_installed(package).await?;
        let (requested, known) = self.runtime_permissions(package).await?;
        // `all` goes first, so that a named permission beats it. Revoking ends the app, so each is set only once.
        let (all, named): (Vec<_>, Vec<_>) = permissions.iter().partition(|(name, _)| name == "all");
        let mut states = indexmap::IndexMap::new();
        for (name, state) in all.into_iter().chain(named) {
            let parts = GROUPS.iter().find(|(group, _)| group == name).map_or(&[][..], |(_, parts)| parts);
            let is_meant = |own: &&String| name == "all" || *own == name || parts.iter().any(|part| own.contains(part));
            let meant: Vec<_> = requested.iter().filter(is_meant).collect();
            // An older Android lacks some groups, and allows what they guard.
            let is_guarded = name != "all" && (parts.is_empty() || known.iter().any(|own| is_meant(&own)));
            if meant.is_empty() && is_guarded && *state == PermissionState::Allow {
                return DeviceError::refused(format!(
                    "{package} asks for no runtime permission `{name}` in its manifest"
                ));
            }
            states.extend(meant.into_iter().map(|permission| (permission, state)));
        }
        for (permission, state) in states {
            let verb = if *state == PermissionState::Allow { "grant" } else { "revoke" };
            self.adb.quietly(&["pm", verb, package, permission]).await?;
        }
        Ok(())
    }

    /// The permissions that a user grants or denies: those that the app asks for, and all that the device has.
    async fn runtime_permissions(&self, package: &str) -> Result<(Vec<String>, Vec<String>), DeviceError> {
        let (described, listed) = (["dumpsys", "package", package], ["pm", "list", "permissions", "-d", "-g"]);
        let (described, listed) = tokio::try_join!(self.adb.shell(&described), self.adb.shell(&listed))?;
        let known: Vec<String> =
            listed.lines().filter_map(|line| Some(line.trim().strip_prefix("permission:")?.into())).collect();
        let section = described.lines().map(str::trim).skip_while(|line| *line != "requested permissions:").skip(1);
        let names = section.take_while(|line| !line.ends_with(':') && !line.contains(": ceDataInode"));
        let requested = names.filter_map(|line| known.iter().find(|own| line.split([':', ',']).next() == Some(own)));
        Ok((requested.cloned().collect(), known))
    }
}
