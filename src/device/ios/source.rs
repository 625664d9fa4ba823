//! Reads WebDriverAgent's page source.

use crate::device::DeviceError;
use crate::device::hierarchy::{Bounds, Hierarchy, Tag, Widget, tags};

pub(super) fn hierarchy(xml: &str, scale: u32) -> Result<Hierarchy, DeviceError> {
    let tags = tags(xml)?;
    let mut widgets: Vec<_> = tags.iter().map(widget).collect();
    let Bounds { right, bottom, .. } = widgets[0].bounds;
    if right <= 0 || bottom <= 0 {
        return Err(DeviceError::Garbled("its page source gives the app no size".into()));
    }
    // The app's name is not on the screen.
    widgets[0].label.clear();
    widgets[0].id.clear();
    let keyboard =
        widgets.iter().find(|widget| widget.role == "keyboard" && widget.visible).map(|widget| widget.bounds);
    let app = Some(tags[0].text("bundleId")).filter(|id| !id.is_empty()).unwrap_or(tags[0].text("name")).into();
    Ok(Hierarchy { app, width: right.unsigned_abs(), height: bottom.unsigned_abs(), scale, keyboard, widgets })
}

/// From the `x`, `y`, `width` and `height` that `number` gives.
pub(super) fn bounds(number: impl Fn(&str) -> Option<f64>) -> Bounds {
    let [x, y, width, height] = ["x", "y", "width", "height"].map(|name| number(name).unwrap_or_default());
    Bounds { left: x as i32, top: y as i32, right: (x + width) as i32, bottom: (y + height) as i32 }
}

fn widget(tag: &Tag) -> Widget {
    let kind = tag.text("type").trim_start_matches("XCUIElementType");
    let role = match kind {
        "Button" | "Key" | "MenuItem" | "Icon" => "button",
        "TextField" | "SecureTextField" | "SearchField" | "TextView" => "textbox",
        "Switch" | "Toggle" => "switch",
        "CheckBox" => "checkbox",
        "RadioButton" => "radio",
        "Link" => "link",
        "Slider" => "slider",
        "PickerWheel" => "combobox",
        "StaticText" => "text",
        "Image" => "img",
        "ActivityIndicator" | "ProgressIndicator" => "progressbar",
        "Table" | "CollectionView" => "list",
        "Alert" | "Sheet" => "dialog",
        "Keyboard" => "keyboard",
        _ => "",
    };
    // `value` is a state for most types, and the placeholder for an empty field.
    let (value, hint) = (tag.text("value"), tag.text("placeholderValue"));
    let is_text = matches!(role, "text" | "textbox" | "combobox" | "slider") && value != hint;
    Widget {
        depth: tag.depth,
        kind: kind.into(),
        role,
        id: tag.text("name").into(),
        text: if is_text { value.into() } else { String::new() },
        label: tag.text("label").into(),
        hint: hint.into(),
        bounds: bounds(|name| tag.text(name).parse().ok()),
        layer: 0,
        visible: tag.is("visible"),
        enabled: tag.is("enabled"),
        clickable: kind == "Cell" || matches!(role, "button" | "link" | "textbox" | "switch" | "checkbox" | "radio"),
        scrollable: role == "list" || matches!(kind, "ScrollView" | "WebView"),
        focused: tag.is("focused"),
        selected: tag.text("traits").contains("Selected") || (role == "button" && value == "1"),
        password: kind == "SecureTextField",
        checked: matches!(role, "switch" | "checkbox" | "radio").then_some(value == "1"),
    }
}
