//! Reads what `uiautomator dump` and `dumpsys` print.

use crate::device::DeviceError;
use crate::device::hierarchy::{Bounds, Hierarchy, Tag, Widget, tags};

/// By the end of a class's name, so that subclasses count. The first that fits is taken.
const ROLES: [(&str, &str); 20] = [
    ("EditText", "textbox"),
    ("AutoCompleteTextView", "textbox"),
    ("CheckBox", "checkbox"),
    ("RadioButton", "radio"),
    ("ToggleButton", "switch"),
    ("Switch", "switch"),
    ("SwitchCompat", "switch"),
    ("CompoundButton", "checkbox"),
    ("CheckedTextView", "checkbox"),
    ("Button", "button"),
    ("Spinner", "combobox"),
    ("SeekBar", "slider"),
    ("RatingBar", "slider"),
    ("ProgressBar", "progressbar"),
    ("ImageView", "img"),
    ("ListView", "list"),
    ("GridView", "list"),
    ("RecyclerView", "list"),
    ("$Tab", "tab"),
    ("TextView", "text"),
];

/// `upright` is the screen's width and height before it is turned.
pub(super) fn hierarchy(xml: &str, upright: (u32, u32)) -> Result<Hierarchy, DeviceError> {
    let tags = tags(xml)?;
    let is_sideways = matches!(tags[0].text("rotation"), "1" | "3");
    let (width, height) = if is_sideways { (upright.1, upright.0) } else { upright };
    let mut widgets: Vec<_> = tags[1..].iter().map(widget).collect();
    // A dump holds only the window in front, and a dialog's is narrower than the screen.
    let is_alert = widgets.iter().any(|widget| widget.id.ends_with(":id/parentPanel"));
    if let Some(window) = widgets.first_mut()
        && (is_alert || (window.bounds.left > 0 && window.bounds.top > 0))
    {
        window.role = "dialog";
    }
    let app = tags.get(1).map_or("", |window| window.text("package")).into();
    Ok(Hierarchy { app, width, height, scale: 1, keyboard: None, widgets })
}

fn widget(tag: &Tag) -> Widget {
    let kind = tag.text("class").rsplit('.').next().unwrap_or_default();
    let by_class = ROLES.iter().find(|(ending, _)| kind.ends_with(ending)).map(|(_, role)| *role);
    let role = by_class.unwrap_or(if tag.is("checkable") { "checkbox" } else { "" });
    // An empty field gives its hint as its text.
    let text = Some(tag.text("text")).filter(|text| role != "textbox" || *text != tag.text("hint"));
    Widget {
        depth: tag.depth - 1,
        kind: kind.into(),
        role,
        id: tag.text("resource-id").into(),
        text: text.unwrap_or_default().into(),
        label: tag.text("content-desc").into(),
        hint: tag.text("hint").into(),
        bounds: bounds(tag.text("bounds")).unwrap_or_default(),
        layer: tag.text("drawing-order").parse().unwrap_or_default(),
        visible: true,
        enabled: tag.is("enabled"),
        clickable: tag.is("clickable") || tag.is("long-clickable"),
        scrollable: tag.is("scrollable"),
        focused: tag.is("focused"),
        selected: tag.is("selected"),
        password: tag.is("password"),
        checked: tag.is("checkable").then(|| tag.is("checked")),
    }
}

/// From `[0,63][1080,210]`.
fn bounds(text: &str) -> Option<Bounds> {
    let mut numbers = text.split(['[', ']', ',']).filter(|part| !part.is_empty()).map(str::parse);
    let mut next = || numbers.next()?.ok();
    Some(Bounds { left: next()?, top: next()?, right: next()?, bottom: next()? })
}

/// Where the keyboard is, from `dumpsys window displays`. Android says so from version 11.
pub(super) fn keyboard(displays: &str) -> Option<Bounds> {
    let line = displays.lines().find(|line| line.contains("type=ime ") || line.contains("type=ITYPE_IME "))?;
    let frame = line.split(' ').find_map(|word| word.strip_prefix("frame="))?;
    bounds(frame).filter(|frame| line.contains(" visible=true") && frame.bottom > frame.top)
}

/// From `wm size`, whose last line is the size in force.
pub(super) fn size(answer: &str) -> Option<(u32, u32)> {
    let (width, height) = answer.rsplit(' ').next()?.split_once('x')?;
    width.parse().ok().zip(height.parse().ok()).filter(|(width, height)| *width > 0 && *height > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_is_read_back_and_no_part_of_a_dump_passes_for_the_whole(text in "\\PC*", cut in 0.0..1.0) {
            let escaped = quick_xml::escape::escape(&text);
            let xml = format!(r#"<hierarchy rotation="1"><node bounds="[0,-5][9,9]"><node text="{escaped}" /></node></hierarchy>"#);
            let whole = hierarchy(&xml, (10, 20)).unwrap();
            proptest::prop_assert_eq!((whole.width, whole.widgets[0].bounds.top, &whole.widgets[1].text), (20, -5, &text));
            let part = &xml[..xml.floor_char_boundary((xml.len() as f64 * cut) as usize)];
            proptest::prop_assert!(hierarchy(part, (10, 20)).is_err());
        }
    }
}
