//! Every command. This one table drives the parser, the printer and the schema.

use std::fmt;

use super::locator::{AssertThat, Fill, Wait};
use super::params::*;
use super::traffic::*;
use super::windows::*;
use super::{AssertTrue, EvalScript, Key, Repeat, Request, Retry, RunFlow, RunScript, Selector, Sql, Uses};
use crate::config::yaml::record::{Field, Record, first};
use crate::config::yaml::shape::Shape;
use crate::config::yaml::{Node, Reader};

/// What a command cannot run without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    /// A browser or a device.
    Screen,
    Web,
    Device,
    /// A screen and a language model.
    Model,
}

pub(super) struct Definition {
    /// The name, then its other spellings.
    pub names: &'static [&'static str],
    pub doc: &'static str,
    pub needs: Needs,
    /// Whether the step takes a `timeout` for the element or state that it waits for.
    pub waits: bool,
    pub read: fn(&Node, &mut Reader) -> Option<Command>,
    pub fields: fn() -> Vec<Field>,
    pub shorthand: Option<&'static str>,
}

macro_rules! commands {
    ($(#[doc = $doc:literal] $($name:literal)|+ => $variant:ident $(($params:ty))?: $needs:ident $(+ $waits:ident)?,)+) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Command {
            $(#[doc = $doc] $variant $(($params))?,)+
        }

        pub(super) const DEFINITIONS: &[Definition] = &[$(Definition {
            names: &[$($name),+],
            doc: $doc,
            needs: Needs::$needs,
            waits: first!($([true] $waits)? [false]),
            read: |node, reader| {
                <first!($([$params])? [()])>::read(node, reader).map(first!($([Command::$variant] $params)? [|()| Command::$variant]))
            },
            fields: <first!($([$params])? [()])>::fields,
            shorthand: <first!($([$params])? [()])>::SHORTHAND,
        }),+];

        impl Command {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => first!($([$name])+),)+
                }
            }

            pub fn needs(&self) -> Needs {
                match self {
                    Self::PressKey(PressKey { key: Key::Device(_) }) => Needs::Device,
                    $(Self::$variant { .. } => Needs::$needs,)+
                }
            }

            pub(super) fn params(&self) -> Node {
                match self {
                    $(Self::$variant $((first!([params] $params)))? => first!($([<$params>::write(params)])? [<()>::write(&())]),)+
                }
            }
        }
    };
}

commands! {
    /// Opens the app.
    "launchApp" => LaunchApp(LaunchApp): Screen,
    /// Goes to a blank page, and keeps the storage.
    "stopApp" => StopApp(App): Screen,
    /// Goes to a blank page, and keeps the storage.
    "killApp" => KillApp(App): Screen,
    /// Drops the app's storage and all cookies.
    "clearState" => ClearState(App): Screen,
    /// Goes to an address.
    "openLink" => OpenLink(OpenLink): Screen,
    /// Goes back in the history.
    "back" => Back: Screen,
    /// Goes forward in the history.
    "forward" => Forward: Web,
    /// Loads the page again.
    "reload" => Reload: Web,
    /// Clicks an element.
    "tapOn" => TapOn(Tap): Screen + waits,
    /// Clicks an element twice.
    "doubleTapOn" => DoubleTapOn(Tap): Screen + waits,
    /// Holds the button down on an element for 3 s.
    "longPressOn" => LongPressOn(Tap): Screen + waits,
    /// Moves the pointer onto an element.
    "hover" => Hover(Selector): Web + waits,
    /// Makes sure that a box is checked.
    "check" => Check(Selector): Screen + waits,
    /// Makes sure that a box is not checked.
    "uncheck" => Uncheck(Selector): Screen + waits,
    /// Chooses an option of a select.
    "selectOption" => SelectOption(SelectOption): Web + waits,
    /// Attaches files to a file input.
    "uploadFile" => UploadFile(UploadFile): Web + waits,
    /// Replaces a field's value, without a tap.
    "fill" => Fill(Fill): Web + waits,
    /// Gives an element the focus, without a tap.
    "focus" => Focus(Selector): Web + waits,
    /// Types at the focus.
    "inputText" => InputText(Text): Screen,
    /// Types random letters.
    "inputRandomText" => InputRandomText(RandomLength): Screen,
    /// Types random digits.
    "inputRandomNumber" => InputRandomNumber(RandomLength): Screen,
    /// Types a made-up e-mail address.
    "inputRandomEmail" => InputRandomEmail: Screen,
    /// Types a made-up name.
    "inputRandomPersonName" => InputRandomPersonName: Screen,
    /// Types a made-up city.
    "inputRandomCityName" => InputRandomCityName: Screen,
    /// Types a random country.
    "inputRandomCountryName" => InputRandomCountryName: Screen,
    /// Types a random colour.
    "inputRandomColorName" => InputRandomColorName: Screen,
    /// Erases text at the focus.
    "eraseText" => EraseText(EraseText): Screen,
    /// Presses a key or a chord.
    "pressKey" => PressKey(PressKey): Screen,
    /// Stores an element's text in `maestro.copiedText` and in `into`.
    "copyText" | "copyTextFrom" => CopyText(CopyText): Screen + waits,
    /// Stores text for `pasteText`.
    "setClipboard" => SetClipboard(Text): Nothing,
    /// Types the stored text.
    "pasteText" => PasteText: Screen,
    /// Scrolls by half a viewport.
    "scroll" => Scroll(Scroll): Screen,
    /// Scrolls until an element is in view.
    "scrollUntilVisible" => ScrollUntilVisible(ScrollUntilVisible): Screen,
    /// Scrolls as a finger would, or drags between two points.
    "swipe" => Swipe(Swipe): Screen + waits,
    /// Drags one element onto another.
    "dragAndDrop" => DragAndDrop(DragAndDrop): Web + waits,
    /// Waits for an alert, a confirm or a prompt, and presses OK.
    "acceptDialog" => AcceptDialog(AcceptDialog): Web + waits,
    /// Waits for an alert, a confirm or a prompt, and cancels it.
    "dismissDialog" => DismissDialog(DismissDialog): Web + waits,
    /// Opens an address in a new tab.
    "openTab" => OpenTab(OpenTab): Web,
    /// Waits for a tab, and makes it current.
    "switchTab" => SwitchTab(SwitchTab): Web + waits,
    /// Closes the current tab, and returns to the one used before it.
    "closeTab" => CloseTab: Web,
    /// Turns to another person's browser, which has cookies and storage of its own.
    "switchBrowser" => SwitchBrowser(SwitchBrowser): Nothing,
    /// Writes the browser's cookies and storage to a file that only you can read.
    "saveState" => SaveState(StateFile): Nothing,
    /// Replaces the browser's cookies and storage with those of a file.
    "loadState" => LoadState(StateFile): Nothing,
    /// Sets the time that pages see.
    "setClock" => SetClock(SetClock): Web,
    /// Answers, aborts or delays the requests to an address.
    "route" => Route(Route): Nothing,
    /// Removes routes.
    "unroute" => Unroute(Unroute): Nothing,
    /// Waits for a request that no earlier step has asserted, or counts requests.
    "assertRequest" => AssertRequest(AssertRequest): Nothing + waits,
    /// Waits for a download that no earlier step has asserted, and checks it.
    "assertDownload" => AssertDownload(AssertDownload): Web + waits,
    /// Waits for an element.
    "assertVisible" | "waitForVisible" => AssertVisible(Selector): Screen + waits,
    /// Waits until nothing matches.
    "assertNotVisible" => AssertNotVisible(Selector): Screen + waits,
    /// Waits for an element to come or to go.
    "extendedWaitUntil" => ExtendedWaitUntil(WaitUntil): Screen + waits,
    /// Waits for the screen to be still. A timeout passes.
    "waitForAnimationToEnd" => WaitForAnimationToEnd(WaitForAnimation): Screen,
    /// Waits for the page's address to fit.
    "assertUrl" => AssertUrl(AssertUrl): Web + waits,
    /// Waits for a locator or the page to be as expected, by Playwright's rules.
    "assertThat" => AssertThat(AssertThat): Web + waits,
    /// Lets time pass.
    "wait" => Wait(Wait): Screen,
    /// Checks that no server has replied 5xx, and that no page has thrown an uncaught error.
    "assertNoErrors" => AssertNoErrors: Nothing,
    /// Checks an expression, or compares two values.
    "assertTrue" => AssertTrue(AssertTrue): Nothing,
    /// Writes a PNG file in the output folder.
    "takeScreenshot" => TakeScreenshot(TakeScreenshot): Screen + waits,
    /// Compares the screen with an image.
    "assertScreenshot" => AssertScreenshot(AssertScreenshot): Screen + waits,
    /// Records the screen until `stopRecording` or the end of the flow.
    "startRecording" => StartRecording(StartRecording): Screen,
    /// Writes the recording.
    "stopRecording" => StopRecording: Screen,
    /// Sets the geolocation.
    "setLocation" => SetLocation(Position): Screen,
    /// Moves the geolocation along a route.
    "travel" => Travel(Travel): Screen,
    /// Sets `prefers-color-scheme`.
    "setDarkMode" => SetDarkMode(SetSwitch): Screen,
    /// Switches `prefers-color-scheme`.
    "toggleDarkMode" => ToggleDarkMode: Screen,
    /// Checks that the colour scheme is dark.
    "assertDarkMode" => AssertDarkMode: Screen,
    /// Checks that the colour scheme is light.
    "assertLightMode" => AssertLightMode: Screen,
    /// Allows or denies permissions.
    "setPermissions" => SetPermissions(SetPermissions): Screen,
    /// Rotates a device.
    "setOrientation" => SetOrientation(SetOrientation): Device,
    /// Sets a device's airplane mode.
    "setAirplaneMode" => SetAirplaneMode(SetSwitch): Device,
    /// Switches a device's airplane mode.
    "toggleAirplaneMode" => ToggleAirplaneMode: Device,
    /// Adds files to a device's gallery.
    "addMedia" => AddMedia(AddMedia): Device,
    /// Hides the on-screen keyboard. The web has none, so there it holds.
    "hideKeyboard" | "hide keyboard" => HideKeyboard: Screen,
    /// Clears a device's keychain.
    "clearKeychain" => ClearKeychain: Device,
    /// A model judges the screen.
    "assertWithAI" => AssertWithAi(AssertWithAi): Model,
    /// A model looks for visual defects.
    "assertNoDefectsWithAI" => AssertNoDefectsWithAi: Model,
    /// A model reads a value from the screen.
    "extractTextWithAI" => ExtractTextWithAi(ExtractTextWithAi): Model,
    /// Runs JavaScript outside the page.
    "evalScript" => EvalScript(EvalScript): Nothing,
    /// Runs a JavaScript file outside the page.
    "runScript" => RunScript(RunScript): Nothing,
    /// Runs another flow, or a group of steps.
    "runFlow" => RunFlow(RunFlow): Nothing,
    /// Runs steps several times.
    "repeat" => Repeat(Repeat): Nothing,
    /// Runs steps again after a failure.
    "retry" => Retry(Retry): Nothing,
    /// Sends an HTTP request.
    "request" => Request(Request): Nothing,
    /// Runs an SQL statement on the header's `db`.
    "sql" => Sql(Sql): Nothing,
}

impl Definition {
    /// The definition, and the spelling that `name` is.
    pub fn named(name: &str) -> Option<(&'static Self, &'static str)> {
        DEFINITIONS
            .iter()
            .find_map(|definition| Some((definition, *definition.names.iter().find(|own| **own == name)?)))
    }

    /// The keys that a step has beside the command's own.
    pub fn common_keys(&self) -> &'static [&'static str] {
        if self.waits { &["label", "optional", "timeout"] } else { &["label", "optional"] }
    }
}

impl Command {
    pub fn uses(&self) -> Uses<'_> {
        match self {
            Self::RunFlow(RunFlow { file, commands, env, when }) => {
                Uses { condition: when.as_ref(), file: file.as_ref(), env: Some(env), steps: commands }
            }
            Self::Retry(Retry { file, commands, env, .. }) => {
                Uses { condition: None, file: file.as_ref(), env: Some(env), steps: commands }
            }
            Self::Repeat(Repeat { condition, commands, .. }) => {
                Uses { condition: condition.as_ref(), steps: commands, ..Uses::default() }
            }
            Self::RunScript(RunScript { env, when, .. }) => {
                Uses { condition: when.as_ref(), env: Some(env), ..Uses::default() }
            }
            _ => Uses::default(),
        }
    }
}

/// A step as one line of flow YAML, without its dash.
pub(super) fn write_line(name: &str, params: &Node, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    if params.is_blank() || params.entries().is_some_and(<[_]>::is_empty) {
        formatter.write_str(name)
    } else {
        write!(formatter, "{name}: {params}")
    }
}

/// One line of flow YAML, without its dash.
impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_line(self.name(), &self.params(), formatter)
    }
}
