//! The parameters of the commands that use the screen.

use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde_json::Value as Json;

use super::{Key, Point, Selector};
use crate::config::yaml::record::{Check, record};
use crate::config::yaml::shape::{Count, Entries, InputFile, OneOrList, Range, Several, Shape, number};
use crate::config::yaml::word::{choice, parsed};
use crate::config::yaml::{Form, Node, Reader, suggest};

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

choice! {
    pub enum Direction {
        "up" => Up,
        "down" => Down,
        "left" => Left,
        "right" => Right,
    }
}

choice! {
    pub enum Switch {
        "enabled" => Enabled,
        "disabled" => Disabled,
    }
}

choice! {
    pub enum Orientation {
        "PORTRAIT" => Portrait,
        "LANDSCAPE_LEFT" => LandscapeLeft,
        "LANDSCAPE_RIGHT" => LandscapeRight,
        "UPSIDE_DOWN" => UpsideDown,
    }
}

choice! {
    pub enum PermissionState {
        "allow" => Allow,
        "deny" => Deny,
        "unset" => Unset,
    }
}

/// Names are in lower case, except full Android names.
pub type Permissions = Entries<String, PermissionState>;

record! {
    pub struct LaunchApp("appId") {
        /// An address or an Android package. The default is the header's.
        "appId" app_id: Option<String>,
        /// A web address. The default is the header's.
        "url" url: Option<String>,
        /// Drop cookies and storage first.
        "clearState" clear_state: bool,
        "stopApp" stop_app: bool = true,
        "permissions" permissions: Permissions as Entries<PermissionName, PermissionState>,
        /// Values that become globals of the page.
        "arguments" arguments: Entries<String, Node>,
        "clearKeychain" clear_keychain: bool,
    }

    pub struct App("appId") {
        /// The default is the header's.
        "appId" app_id: Option<String>,
    }

    pub struct OpenLink("link") {
        /// No scheme means `https://`, and `/x` joins the header's address.
        "link" link: String,
        "browser" browser: bool,
        "autoVerify" auto_verify: bool,
    }

    pub struct Tap("text") {
        ..target: Selector,
        /// How many times to tap.
        "repeat" repeat: u32 as Range<1, 10_000> = 1,
        /// Milliseconds between repeated taps.
        "delay" delay: Duration = ms(100),
        "retryTapIfNoChange" retry_tap_if_no_change: bool,
        "waitUntilVisible" wait_until_visible: bool,
        "waitToSettleTimeoutMs" settle_timeout: Option<Duration> as Option<SettleTimeout>,
    }

    /// Has exactly one of its ways to name the option.
    pub struct SelectOption where Self::check {
        ..target: Selector,
        /// The option's label.
        "option" option: Option<String>,
        /// The option's `value` attribute.
        "optionValue" option_value: Option<String>,
        /// Either of the two.
        "optionOrValue" option_or_value: Option<String>,
        /// For a list that takes several: the label or value of each. The rest are deselected.
        "options" options: Option<Vec<String>>,
    }

    pub struct UploadFile {
        ..target: Selector,
        "files" files: Vec<PathBuf> as Several<OneOrList<InputFile>>,
    }

    pub struct Text("text") {
        "text" text: String,
    }

    pub struct RandomLength("length") {
        "length" length: u32 as Range<1, 100_000> = 8,
    }

    /// With no count, the whole field is erased.
    pub struct EraseText("charactersToErase") where Self::apply_default {
        /// The default is the whole field in tapstep's form, and 50 in Maestro's.
        "charactersToErase" characters: Option<u32> as Option<Count>,
    }

    pub struct PressKey("key") {
        /// A key such as `Enter`, or a chord such as `ctrl+k`.
        "key" key: Key,
    }

    pub struct CopyText("text") {
        ..target: Selector,
        /// The variable that receives the text.
        "into" into: Option<String>,
    }

    pub struct Scroll("direction") {
        "direction" direction: Direction = Direction::Down,
    }

    pub struct ScrollUntilVisible("text") {
        ..target in "element": Selector,
        "direction" direction: Direction = Direction::Down,
        "timeout" timeout: Duration as Forgiving<Duration, 20_000> = ms(20_000),
        "speed" speed: u32 as Forgiving<Range<0, 100>, 40> = 40,
        /// How much of the element must be in view.
        "visibilityPercentage" visibility_percentage: u32 as Range<0, 100> = 100,
        "centerElement" center_element: bool,
        "waitToSettleTimeoutMs" settle_timeout: Option<Duration> as Option<SettleTimeout>,
    }

    /// Has either `direction`, or both `start` and `end`.
    pub struct Swipe("direction") where Self::check {
        "direction" direction: Option<Direction>,
        /// With `direction`: the element to start on.
        "from" from: Option<Selector>,
        "start" start: Option<Point>,
        "end" end: Option<Point>,
        "duration" duration: Duration = ms(400),
        "waitToSettleTimeoutMs" settle_timeout: Option<Duration> as Option<SettleTimeout>,
    }

    /// Has at least one of its keys.
    pub struct WaitUntil where Self::check {
        "visible" visible: Option<Selector>,
        "notVisible" not_visible: Option<Selector>,
    }

    pub struct WaitForAnimation("timeout") {
        "timeout" timeout: Duration = ms(15_000),
    }

    /// Has at least one of its keys, and all that it has must hold.
    pub struct AssertUrl("equals") where Self::check {
        "equals" equals: Option<String>,
        "contains" contains: Option<String>,
        /// A regular expression.
        "matches" matches: Option<String>,
    }

    pub struct TakeScreenshot("path") {
        /// A name inside the output folder. `.png` is added.
        "path" path: String,
        "cropOn" crop_on: Option<Selector>,
    }

    pub struct AssertScreenshot("path") {
        /// An image beside the flow or in the output folder.
        "path" path: String,
        /// The share of pixels that must be alike.
        "thresholdPercentage" threshold_percentage: f64 as Range<0, 100> = 95.0,
        "cropOn" crop_on: Option<Selector>,
    }

    pub struct StartRecording("path") {
        /// A name inside the output folder.
        "path" path: String,
    }

    #[derive(Copy)]
    pub struct Position {
        "latitude" latitude: f64 as Range<-90, 90>,
        "longitude" longitude: f64 as Range<-180, 180>,
    }

    pub struct Travel where Self::check {
        /// Each is `latitude,longitude`.
        "points" points: Vec<Waypoint> as Several<Vec<Waypoint>>,
        /// Metres per second.
        "speed" speed: f64 as Range<0, 1_000_000> = 4.0,
    }

    pub struct SetSwitch("value") {
        "value" value: Switch,
    }

    pub struct SetPermissions where Self::check {
        "permissions" permissions: Permissions as Entries<PermissionName, PermissionState>,
        "appId" app_id: Option<String>,
    }

    pub struct SetOrientation("orientation") {
        "orientation" orientation: Orientation,
    }

    pub struct AddMedia("files") {
        "files" files: Vec<PathBuf> as Several<OneOrList<InputFile>>,
    }

    pub struct AssertWithAi("assertion") {
        "assertion" assertion: String,
    }

    pub struct ExtractTextWithAi("query") {
        "query" query: String,
        /// The default is `aiText` in tapstep's form, and `aiOutput` in Maestro's.
        "into" | "outputVariable" into: Option<String>,
        /// A regular expression that the answer must match.
        "pattern" pattern: Option<String>,
    }
}

impl LaunchApp {
    /// As a flow's `launchApp: APP`.
    pub fn of(app_id: Option<String>) -> Self {
        let (permissions, arguments) = Default::default();
        Self { app_id, url: None, clear_state: false, stop_app: true, permissions, arguments, clear_keychain: false }
    }
}

/// The first of these that only a device has.
pub fn device_permission(permissions: &Permissions) -> Option<&str> {
    const ON_THE_WEB: [&str; 5] = ["all", "location", "camera", "microphone", "notifications"];
    permissions.iter().map(|(name, _)| name.as_str()).find(|name| !ON_THE_WEB.contains(name))
}

impl SelectOption {
    fn check(&mut self, _: &mut Reader) -> Check {
        let singles = [&self.option, &self.option_value, &self.option_or_value].into_iter().flatten().count();
        let has_one = singles + usize::from(self.options.is_some()) == 1;
        has_one.then_some(()).ok_or("needs either `option` or `optionValue`, or a list in `options`")
    }
}

impl EraseText {
    fn apply_default(&mut self, reader: &mut Reader) -> Check {
        self.characters = self.characters.or((reader.form == Form::Maestro).then_some(50));
        Ok(())
    }
}

impl Swipe {
    fn check(&mut self, _: &mut Reader) -> Check {
        match (self.direction, &self.from, self.start, self.end) {
            (Some(_), _, None, None) | (None, None, Some(_), Some(_)) => Ok(()),
            _ => Err("needs either `direction`, with an optional `from`, or both `start` and `end`"),
        }
    }
}

impl WaitUntil {
    fn check(&mut self, _: &mut Reader) -> Check {
        self.visible.as_ref().or(self.not_visible.as_ref()).map(drop).ok_or("needs `visible` or `notVisible`")
    }
}

impl AssertUrl {
    fn check(&mut self, _: &mut Reader) -> Check {
        let has_any = self.equals.is_some() || self.contains.is_some() || self.matches.is_some();
        has_any.then_some(()).ok_or("needs `equals`, `contains` or `matches`")
    }
}

impl Travel {
    fn check(&mut self, _: &mut Reader) -> Check {
        (self.speed > 0.0).then_some(()).ok_or("needs a `speed` above 0")
    }
}

impl SetPermissions {
    fn check(&mut self, _: &mut Reader) -> Check {
        self.permissions.first().map(drop).ok_or("needs `permissions`")
    }
}

/// A position written as `latitude,longitude`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waypoint(pub Position);

impl FromStr for Waypoint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(',').and_then(|(latitude, longitude)| number(latitude).zip(number(longitude))) {
            Some((latitude @ -90.0..=90.0, longitude @ -180.0..=180.0)) => Ok(Self(Position { latitude, longitude })),
            _ => Err("this is not a position; write \"latitude,longitude\", such as \"48.85,2.35\""),
        }
    }
}

impl fmt::Display for Waypoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{},{}", self.0.latitude, self.0.longitude)
    }
}

parsed!(Waypoint, "a position", { "type": "string" });

struct PermissionName;

impl Shape<String> for PermissionName {
    fn read(node: &Node, reader: &mut Reader) -> Option<String> {
        #[rustfmt::skip]
        const NAMES: [&str; 12] = [
            "all", "bluetooth", "calendar", "camera", "contacts", "location", "medialibrary", "microphone",
            "notifications", "phone", "sms", "storage",
        ];
        let typed = reader.known(node, "a permission")?;
        let known = NAMES.into_iter().find(|name| name.eq_ignore_ascii_case(typed));
        known.or(typed.contains('.').then_some(typed)).map(str::to_owned).or_else(|| {
            let help = suggest(typed, NAMES).unwrap_or_else(|| format!("use one of: {}", NAMES.join(", ")));
            reader.error(node.span, format!("`{typed}` is not a permission; {help}"))
        })
    }

    fn write(value: &String) -> Node {
        String::write(value)
    }

    fn schema() -> Json {
        String::schema()
    }
}

/// Longer times are cut to the limit, as Maestro does.
struct SettleTimeout;

impl Shape<Duration> for SettleTimeout {
    fn read(node: &Node, reader: &mut Reader) -> Option<Duration> {
        Duration::read(node, reader).map(|timeout| timeout.min(ms(30_000)))
    }

    fn write(value: &Duration) -> Node {
        Duration::write(value)
    }

    fn schema() -> Json {
        Duration::schema()
    }
}

/// In Maestro's form, a number out of range means the default.
struct Forgiving<S, const DEFAULT: u32>(PhantomData<S>);

impl<T, S: Shape<T>, const DEFAULT: u32> Shape<T> for Forgiving<S, DEFAULT> {
    fn read(node: &Node, reader: &mut Reader) -> Option<T> {
        let is_number = node.text().and_then(number).is_some();
        if reader.form == Form::Tapstep || !is_number {
            return S::read(node, reader);
        }
        S::read(node, &mut Reader::new(&reader.source, reader.form)).or_else(|| {
            reader.warn(node.span, format!("`{}` is out of range, so {DEFAULT} is used", reader.key), None);
            S::read(&Node::plain(DEFAULT), reader)
        })
    }

    fn write(value: &T) -> Node {
        S::write(value)
    }

    fn schema() -> Json {
        S::schema()
    }
}
