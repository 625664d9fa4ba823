//! Input and evaluation, which go straight to the script thread.

use script::automation::{self, Task};
use serde::Deserialize;
use servo::{
    Code, DevicePoint, InputEvent, Key, KeyState, KeyboardEvent, Location, Modifiers, MouseButton, MouseButtonAction,
    MouseButtonEvent, MouseMoveEvent, WheelDelta, WheelEvent, WheelMode,
};

use crate::protocol::{Command, Request};
use crate::targets::targets;
use crate::wire;

pub const NO_DOCUMENT: &str = "Execution context was destroyed.";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MouseParams {
    r#type: String,
    x: f32,
    y: f32,
    button: String,
    buttons: u16,
    click_count: usize,
    modifiers: u8,
    delta_x: f64,
    delta_y: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct KeyParams {
    r#type: String,
    key: String,
    code: String,
    modifiers: u8,
}

/// Gives back a request that is not for the script thread.
pub fn run_on_script_thread(request: Request) -> Option<Request> {
    let id = request.id;
    let webview = targets().webview(&request.session);
    let input = |event, buttons, bits, clicks| {
        webview.map(|webview| Task::Input { id, webview, event, buttons, modifiers: modifiers(bits), clicks })
    };
    let task = match request.command {
        Command::Evaluate { expression, context_id } => match context_id {
            Some(context) => targets().frames.get(context as usize).copied(),
            None => webview.map(Into::into),
        }
        .map(|frame| Task::Evaluate { id, frame, source: expression }),
        Command::Mouse(mouse) => input(mouse_event(&mouse), mouse.buttons, mouse.modifiers, mouse.click_count),
        Command::Key(key) => input(key_event(&key), 0, key.modifiers, 0),
        command => return Some(Request { command, ..request }),
    };
    match task {
        Some(task) => automation::submit(task),
        None => wire::reply(id, Err(NO_DOCUMENT.into())),
    }
    None
}

fn mouse_event(mouse: &MouseParams) -> InputEvent {
    let point = DevicePoint::new(mouse.x, mouse.y).into();
    let button = match mouse.button.as_str() {
        "right" => MouseButton::Secondary,
        "middle" => MouseButton::Auxiliary,
        _ => MouseButton::Primary,
    };
    match mouse.r#type.as_str() {
        "mousePressed" => InputEvent::MouseButton(MouseButtonEvent::new(MouseButtonAction::Down, button, point)),
        "mouseReleased" => InputEvent::MouseButton(MouseButtonEvent::new(MouseButtonAction::Up, button, point)),
        "mouseWheel" => {
            let delta = WheelDelta { x: -mouse.delta_x, y: -mouse.delta_y, z: 0.0, mode: WheelMode::DeltaPixel };
            InputEvent::Wheel(WheelEvent::new(delta, point))
        }
        _ => InputEvent::MouseMove(MouseMoveEvent::new(point)),
    }
}

fn key_event(key: &KeyParams) -> InputEvent {
    InputEvent::Keyboard(KeyboardEvent::new_without_event(
        if key.r#type == "keyUp" { KeyState::Up } else { KeyState::Down },
        key.key.parse().map_or_else(|_| Key::Character(key.key.clone()), Key::Named),
        key.code.parse().unwrap_or(Code::Unidentified),
        Location::Standard,
        modifiers(key.modifiers),
        false,
        false,
    ))
}

fn modifiers(bits: u8) -> Modifiers {
    let in_bit_order = [Modifiers::ALT, Modifiers::CONTROL, Modifiers::META, Modifiers::SHIFT];
    in_bit_order.into_iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, modifier)| modifier).collect()
}
