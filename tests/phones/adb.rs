//! A stand-in for adb and an Android 14 behind it. Commands pass through a real shell, and answer in Android's words.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use nix::sys::stat::Mode;
use tempfile::TempDir;

use super::WHITE;
use super::app::{App, HEIGHT, KEYBOARD_TOP, Kind, PACKAGE, View, WIDTH};
use crate::support::{Project, repo};

#[rustfmt::skip]
const PROGRAMS: [&str; 15] = [
    "am", "appops", "cat", "cmd", "dumpsys", "input", "ls", "pidof", "pm", "rm", "screencap", "screenrecord", "settings",
    "uiautomator", "wm",
];
/// Its `$` shows a missing quote.
const ACTIVITY: &str = "com.example.app/.Main$Launcher";
const REQUESTED: [&str; 3] = ["CAMERA", "ACCESS_FINE_LOCATION", "POST_NOTIFICATIONS"];

#[derive(Default)]
pub struct Phone {
    pub serial: String,
    /// As `adb devices` gives it. Empty for one that is unplugged.
    pub state: &'static str,
    pub app: App,
    /// How many dumps fail after each tap, as they do during an animation.
    pub animation: usize,
    pub failing_dumps: usize,
    pub drops_off_at_a_tap: bool,
    /// uiautomator's writes to a terminal get lost.
    pub has_no_terminal: bool,
    /// Before Android 14 a dump has no `hint` and no `drawing-order`.
    pub is_old: bool,
    /// Commands that start so are unknown to this Android.
    pub lacks: Option<&'static str>,
    /// What other users of the host could have seen of `adb shell` and `adb exec-out`.
    pub arguments: String,
    pub granted: BTreeSet<String>,
    /// Those of `settings`, and the modes of `cmd`.
    pub settings: BTreeMap<String, String>,
    pub files: BTreeMap<String, Vec<u8>>,
    /// Every command that has run, with its words as they arrived.
    pub commands: Vec<Vec<String>>,
}

pub struct Adb {
    folder: TempDir,
    phones: Arc<Mutex<Vec<Phone>>>,
}

/// Exit code, stdout and stderr.
type Reply = (i32, Vec<u8>, String);

fn prints(text: impl Into<Vec<u8>>) -> Reply {
    (0, text.into(), String::new())
}

fn fails(code: i32, text: impl Into<String>) -> Reply {
    (code, Vec::new(), text.into() + "\n")
}

impl Adb {
    pub fn one() -> Self {
        Self::with(&[("emulator-5554", "device")])
    }

    pub fn with(devices: &[(&str, &'static str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| folder.path().join(path);
        ["host", "device"].into_iter().for_each(|name| fs::create_dir(at(name)).unwrap());
        let links = PROGRAMS.iter().map(|name| format!("device/{name}")).chain(["host/adb".into()]);
        links.for_each(|link| symlink(repo("tests/phones/adb.sh"), at(&link)).unwrap());
        ["sh", "sleep"]
            .into_iter()
            .for_each(|name| symlink(format!("/bin/{name}"), at(&format!("device/{name}"))).unwrap());
        nix::unistd::mkfifo(&at("calls"), Mode::S_IRWXU).unwrap();
        let calls = File::options().read(true).write(true).open(at("calls")).unwrap();

        let phone = |&(serial, state): &(&str, _)| Phone { serial: serial.to_string(), state, ..Phone::default() };
        let phones = Arc::new(Mutex::new(devices.iter().map(phone).collect::<Vec<_>>()));
        let served = phones.clone();
        std::thread::spawn(move || {
            for call in BufReader::new(calls).lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
                let call = Path::new(&call).to_owned();
                let Ok(words) = fs::read_to_string(call.join("words")) else { return };
                let words: Vec<_> = words.split_terminator('\0').collect();
                let (code, out, err) = answer(&mut served.lock().unwrap(), words[0], &words[1..]);
                // A caller that was killed never reads its code.
                std::thread::spawn(move || {
                    fs::write(call.join("out"), out)?;
                    fs::write(call.join("err"), err)?;
                    fs::write(call.join("code"), format!("{code}\n"))
                });
            }
        });
        Self { folder, phones }
    }

    /// A project whose `adb` is this one.
    pub fn project(&self) -> Project {
        let path = std::env::var("PATH").unwrap();
        Project::new()
            .env("PATH", format!("{}:{path}", self.folder.path().join("host").display()))
            .env("RUNNER_ADB_PATH", "")
            .env("STAND_IN", self.folder.path().display())
            .env("STAND_IN_PATH", path)
            .env("STAND_IN_SHELL", "sh")
    }

    pub fn phones(&self) -> MutexGuard<'_, Vec<Phone>> {
        self.phones.lock().unwrap()
    }

    /// Reads or changes the first phone.
    pub fn phone<T>(&self, work: impl FnOnce(&mut Phone) -> T) -> T {
        work(&mut self.phones()[0])
    }

    /// The commands that the first phone ran which start with these words.
    pub fn ran(&self, start: &str) -> Vec<String> {
        self.phone(|phone| {
            phone.commands.iter().map(|words| words.join(" ")).filter(|line| line.starts_with(start)).collect()
        })
    }
}

impl Drop for Adb {
    fn drop(&mut self) {
        let _ = fs::write(self.folder.path().join("calls"), "\n");
    }
}

fn answer(phones: &mut [Phone], serial: &str, words: &[&str]) -> Reply {
    if words == ["adb", "devices", "-l"] {
        let lines = phones.iter().filter(|phone| !phone.state.is_empty()).map(|Phone { serial, state, .. }| {
            let product =
                if *state == "device" { " product:sdk_gphone64_x86_64 model:Pixel_8 device:emu64xa" } else { "" };
            format!("{serial:22} {state}{product} transport_id:1\n")
        });
        return prints(format!("List of devices attached\n{}\n", lines.collect::<String>()));
    }
    match phones.iter_mut().find(|phone| phone.serial == serial && !phone.state.is_empty()) {
        None if serial.is_empty() => fails(1, "adb: more than one device/emulator"),
        None => fails(1, format!("adb: device '{serial}' not found")),
        Some(Phone { state: "offline", .. }) => fails(1, "adb: device offline"),
        Some(Phone { state: "unauthorized", .. }) => fails(1, "adb: device unauthorized."),
        Some(phone) if matches!(words, ["adb", "shell" | "exec-out", ..]) => {
            phone.arguments += &words.join(" ");
            prints("")
        }
        Some(Phone { lacks: Some(start), .. }) if words.join(" ").starts_with(*start) => fails(255, "Unknown command"),
        Some(phone) => {
            phone.commands.push(words.iter().map(|word| word.to_string()).collect());
            phone.run(words)
        }
    }
}

impl Phone {
    fn run(&mut self, words: &[&str]) -> Reply {
        let setting =
            |phone: &Self, name: &str, default: &str| phone.settings.get(name).map_or(default.into(), String::clone);
        match *words {
            ["adb", "emu", "geo", "fix", longitude, latitude] => {
                self.set("location", &format!("{latitude},{longitude}"), "OK\n")
            }
            ["adb", "push", local, remote] => {
                self.files.insert(remote.into(), Vec::new());
                prints(format!("{local}: 1 file pushed, 0 skipped.\n"))
            }
            ["input", ref rest @ ..] => self.input(rest),
            ["am" | "pm" | "pidof", ..] | ["cmd" | "dumpsys", "package", ..] => self.packages(words),
            ["wm", "size"] => prints(format!("Physical size: 1440x3200\nOverride size: {WIDTH}x{HEIGHT}\n")),
            ["uiautomator", "dump", path] => self.dump(path),
            ["screencap", "-p"] => prints(WHITE.clone()),
            ["screenrecord", stage, path] => {
                let video = if stage == "finish" { &b"\0\0\0\x18ftypmp42"[..] } else { b"" };
                self.files.insert(path.into(), video.into());
                prints("")
            }
            ["cat" | "ls", path] => match self.files.get(path) {
                Some(bytes) => prints(if words[0] == "cat" { bytes.clone() } else { path.into() }),
                None => fails(1, format!("{}: {path}: No such file or directory", words[0])),
            },
            ["rm", "-f", path] => {
                self.files.remove(path);
                prints("")
            }
            ["dumpsys", "input_method"] => {
                prints(format!("  mShowRequested=false mInputShown={}\n", self.app.shows_keyboard))
            }
            ["dumpsys", "window", "displays"] => {
                let frame = format!("[0,{KEYBOARD_TOP}][{WIDTH},{HEIGHT}]");
                let shown = self.app.shows_keyboard;
                prints(format!(
                    "  InsetsSource id=3 type=ime frame={frame} visibleFrame={frame} visible={shown} flags=\n"
                ))
            }
            ["settings", "get", _, name] => prints(setting(self, name, "null") + "\n"),
            ["settings", "put", _, name, value] => self.set(name, value, ""),
            ["settings", "delete", _, name] => {
                prints(format!("Deleted {} rows\n", self.settings.remove(name).iter().len()))
            }
            ["appops", "set", "com.android.shell", "android:mock_location", mode] => self.set("mocking", mode, ""),
            ["cmd", "uimode", "night"] => prints(format!("Night mode: {}\n", setting(self, "night", "no"))),
            ["cmd", "uimode", "night", mode] => self.set("night", mode, &format!("Night mode: {mode}\n")),
            ["cmd", "connectivity", "airplane-mode"] => prints(setting(self, "airplane", "disabled") + "\n"),
            ["cmd", "connectivity", "airplane-mode", verb] => self.set("airplane", &format!("{verb}d"), ""),
            ["cmd", "location", "providers", ..] if setting(self, "mocking", "") != "allow" => fails(
                255,
                "java.lang.SecurityException: com.android.shell from uid 2000 not allowed to perform MOCK_LOCATION",
            ),
            ["cmd", "location", "providers", "set-test-provider-location", _, "--location", place] => {
                self.set("location", place, "")
            }
            ["cmd", "location", "providers", verb, name, ..] => self.set(&format!("provider {name}"), verb, ""),
            _ => fails(255, format!("Unknown command: {}", words.join(" "))),
        }
    }

    fn set(&mut self, name: &str, value: &str, answer: &str) -> Reply {
        self.settings.insert(name.into(), value.into());
        prints(answer)
    }

    fn input(&mut self, words: &[&str]) -> Reply {
        let number = |word: &str| word.parse::<i32>().unwrap_or(-1);
        match *words {
            ["tap", ..] if self.drops_off_at_a_tap => {
                self.state = "offline";
                return fails(1, "error: closed");
            }
            ["tap", x, y] => {
                self.app.tap(number(x), number(y));
                self.failing_dumps = self.animation;
            }
            ["swipe", x1, y1, x2, y2, _] => self.app.swipe((number(x1), number(y1)), (number(x2), number(y2))),
            ["text", text, ..] if !text.is_ascii() => {
                return fails(255, "\nException occurred while executing 'text':\njava.lang.NullPointerException");
            }
            // Words after the first are dropped without a sign.
            ["text", text, ..] => text.replace("%s", " ").chars().for_each(|letter| self.app.key(letter)),
            ["keyevent", ref codes @ ..] => {
                for code in codes {
                    match *code {
                        "3" => (self.app.is_in_front, self.app.shows_keyboard) = (false, false),
                        "4" => self.app.back(),
                        "66" => self.app.key('\n'),
                        "67" => self.app.key('\u{8}'),
                        _ => {}
                    }
                }
            }
            _ => return prints(format!("Unknown command: {}\n", words.join(" "))),
        }
        prints("")
    }

    fn packages(&mut self, words: &[&str]) -> Reply {
        let permissions = |names: &[&str], before: &str| -> String {
            names.iter().fold(String::new(), |lines, name| format!("{lines}{before}android.permission.{name}\n"))
        };
        let after = |flag: &str| words.iter().skip_while(|word| **word != flag).nth(1).copied().unwrap_or_default();
        let is_app_link = after("-d").starts_with("notes://") || after("-d").starts_with("https://notes.test");
        match *words {
            ["pm", "list", "packages", part] => {
                prints(if PACKAGE.contains(part) { format!("package:{PACKAGE}\n") } else { String::new() })
            }
            ["pm", "list", "permissions", "-d", "-g"] => {
                let all = permissions(&[&REQUESTED[..], &["RECORD_AUDIO"]].concat(), "  permission:");
                prints(format!(
                    "Dangerous Permissions:\n\ngroup:android.permission-group.UNDEFINED\n{all}\nungrouped:\n"
                ))
            }
            ["dumpsys", "package", PACKAGE] => {
                let requested = permissions(&[&["INTERNET"], &REQUESTED[..]].concat(), "      ");
                prints(format!(
                    "Packages:\n  Package [{PACKAGE}] (1):\n    requested permissions:\n{requested}    install permissions:\n"
                ))
            }
            ["pm", verb @ ("grant" | "revoke"), PACKAGE, permission] => match permission
                .strip_prefix("android.permission.")
            {
                Some(name) if REQUESTED.contains(&name) => {
                    _ = if verb == "grant" { self.granted.insert(name.into()) } else { self.granted.remove(name) };
                    prints("")
                }
                _ => {
                    fails(255, format!("java.lang.SecurityException: {permission} is not a changeable permission type"))
                }
            },
            ["pm", "clear", PACKAGE] => {
                self.app.clear();
                self.granted.clear();
                prints("Success\n")
            }
            ["cmd", "package", "query-activities", "--components", ..] => prints(match (after("-p"), after("-c")) {
                (_, "android.intent.category.APP_BROWSER") => {
                    "com.android.chrome/com.google.android.apps.chrome.Main\n".into()
                }
                (PACKAGE, category) if category == "android.intent.category.LAUNCHER" || is_app_link => {
                    format!("{ACTIVITY}\n")
                }
                _ => "No activities found\n".into(),
            }),
            ["am", "start", "-W", ..]
                if after("-n") == ACTIVITY || (is_app_link && after("-p") != "com.android.chrome") =>
            {
                self.app.start();
                prints("Starting: Intent { }\nStatus: ok\nLaunchState: COLD\nComplete\n")
            }
            ["am", "start", "-W", ..] if after("-d").starts_with("http") => {
                self.app.is_in_front = false;
                prints("Starting: Intent { }\nStatus: ok\nComplete\n")
            }
            // It exits with 0.
            ["am", "start", ..] => (
                0,
                "Starting: Intent { }\n".into(),
                "Error: Activity not started, unable to resolve Intent { }\n".into(),
            ),
            ["am", verb @ ("force-stop" | "kill"), package] => {
                if package == PACKAGE && (verb == "force-stop" || !self.app.is_in_front) {
                    self.app.stop();
                }
                prints("")
            }
            ["am", "broadcast", ..] => prints("Broadcast completed: result=0\n"),
            ["pidof", PACKAGE] if self.app.runs => prints("4242\n"),
            _ => (1, Vec::new(), String::new()),
        }
    }

    fn dump(&mut self, path: &str) -> Reply {
        if self.failing_dumps > 0 {
            self.failing_dumps -= 1;
            let errors = ["could not get idle state.", "null root node returned by UiTestAutomationBridge."];
            return fails(0, format!("ERROR: {}", errors[usize::from(self.failing_dumps == 1)]));
        }
        let rotation = self.settings.get("user_rotation").map_or("0", String::as_str);
        let mut xml =
            format!("<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation=\"{rotation}\">");
        self.write(&self.app.window(), 0, [0, 0, WIDTH, HEIGHT], &mut xml);
        xml += "</hierarchy>";
        if path != "/dev/tty" {
            self.files.insert(path.into(), std::mem::take(&mut xml).into());
        } else if self.has_no_terminal {
            xml.clear();
        }
        prints(format!("{xml}UI hierchary dumped to: {path}\n"))
    }

    /// A dump leaves out what is scrolled away, and gives the rest only as far as it shows.
    fn write(&self, view: &View, index: usize, clip: [i32; 4], xml: &mut String) {
        let [left, top, right, bottom] =
            [0, 1, 2, 3].map(|side| view.bounds[side].clamp(clip[side % 2], clip[side % 2 + 2]));
        if top == bottom {
            return;
        }
        let class = match view.kind {
            Kind::Layout | Kind::Dialog => "android.widget.FrameLayout",
            Kind::Text => "android.widget.TextView",
            Kind::Picture => "android.widget.ImageView",
            Kind::Field | Kind::Password => "android.widget.EditText",
            Kind::Check(_) => "android.widget.CheckBox",
            Kind::Button => "android.widget.Button",
            Kind::ComposedButton => "android.view.View",
            Kind::List => "androidx.recyclerview.widget.RecyclerView",
            Kind::Row => "android.widget.LinearLayout",
        };
        let (text, description) = match view.kind {
            Kind::Picture => (String::new(), &*view.text),
            Kind::ComposedButton => (String::new(), ""),
            Kind::Field | Kind::Password if view.text.is_empty() => (view.hint.into(), ""),
            Kind::Password => ("•".repeat(view.text.len()), ""),
            _ => (view.text.clone(), ""),
        };
        let package = if self.app.is_in_front { PACKAGE } else { "com.android.launcher3" };
        let id =
            if view.id.is_empty() || view.id == "marker" { String::new() } else { format!("{package}:id/{}", view.id) };
        let clickable = view.is_clickable() && view.id != "marker";
        let _ = write!(
            xml,
            r#"<node index="{index}" text="{}" resource-id="{id}" class="{class}" package="{package}" content-desc="{description}" checkable="{}" checked="{}" clickable="{clickable}" enabled="{}" focusable="{clickable}" focused="{}" scrollable="{}" long-clickable="false" password="{}" selected="false" bounds="[{left},{top}][{right},{bottom}]""#,
            quick_xml::escape::escape(&text),
            matches!(view.kind, Kind::Check(_)),
            view.kind == Kind::Check(true),
            view.enabled,
            view.focused,
            view.kind == Kind::List,
            view.kind == Kind::Password,
        );
        let _ = if self.is_old {
            write!(xml, ">")
        } else {
            write!(xml, r#" drawing-order="{}" hint="{}">"#, index + 1, view.hint)
        };
        let composed = (view.kind == Kind::ComposedButton).then(|| {
            let marker = View { kind: Kind::Button, id: "marker", text: String::new(), ..view.clone() };
            vec![View { kind: Kind::Text, ..view.clone() }, marker]
        });
        for (index, child) in composed.as_ref().unwrap_or(&view.children).iter().enumerate() {
            self.write(child, index, [left, top, right, bottom], xml);
        }
        *xml += "</node>";
    }
}
