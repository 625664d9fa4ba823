//! The overview: a line for each container, then the controls that none holds.

use std::collections::BTreeMap;

use super::lines::{Writer, counted, elements, shortened};
use super::{Element, Quoted, RefStyle, Snapshot};

const MAX_LINES: usize = 24;
/// Containers leave this many lines to the controls outside them, if there are so many.
const LOOSE_SHARE: usize = 8;
const MAX_FIELD_NAMES: usize = 4;

impl Snapshot {
    pub fn regions(&self, style: RefStyle) -> Vec<String> {
        let (mut regions, mut loose, mut rows) = (Vec::new(), Vec::new(), 0);
        for element in elements(&self.nodes) {
            if element.is_row() {
                rows += 1;
            } else if !element.children.is_empty() {
                add_region(element, &mut regions);
            } else if !matches!(&*element.role, "text" | "img") {
                loose.push(element);
            }
        }
        regions.extend((rows > 0).then(|| format!("cards: {}", counted(rows, "row"))));
        let room = MAX_LINES - loose.len().min(LOOSE_SHARE);
        if regions.len() > room {
            let left_out = regions.split_off(room - 1).len();
            regions.push(format!("… and {left_out} more containers"));
        }

        let room = MAX_LINES - regions.len();
        if loose.len() > room {
            // The first heading says what the page is. The others give way to controls.
            let mut headings = 0;
            loose.retain(|element| element.role != "heading" || std::mem::replace(&mut headings, 1) == 0);
        }
        let rest = if loose.len() > room { loose.split_off(room - 1) } else { Vec::new() };
        let writer = Writer::new(self, style);
        regions.extend(loose.iter().map(|element| writer.line(element, None)));
        regions.extend((!rest.is_empty()).then(|| format!("… and {}", tally(rest.into_iter()).join(", "))));
        regions
    }
}

fn add_region(container: &Element, regions: &mut Vec<String>) {
    let rows = container.row_count();
    let mut holds: Vec<_> = (rows > 0 || container.holds_rows()).then(|| counted(rows, "row")).into_iter().collect();
    holds.extend(tally(elements(&container.children).filter(|one| one.children.is_empty() && !one.is_passive())));
    let inner: Vec<_> = elements(&container.children).filter(|one| !one.children.is_empty() && !one.is_row()).collect();
    if !holds.is_empty() || inner.is_empty() || container.role == "dialog" {
        let holds = if holds.is_empty() { "text".into() } else { holds.join(", ") };
        let reference = container.reference.map(|reference| format!(" (e{reference})")).unwrap_or_default();
        regions.push(format!("{}: {holds}{reference}", container.caption()));
    }
    inner.into_iter().for_each(|container| add_region(container, regions));
}

/// Such as `2 buttons` and `1 link "Log in"`. A few fields are named too, since a step needs their names.
fn tally<'a>(controls: impl Iterator<Item = &'a Element>) -> Vec<String> {
    let mut by_role = BTreeMap::<&str, Vec<&str>>::new();
    controls.for_each(|control| by_role.entry(&control.role).or_default().push(&control.name));
    let describe = |(role, names): (&str, Vec<&str>)| {
        let most = if matches!(role, "textbox" | "combobox") { MAX_FIELD_NAMES } else { 1 };
        let shown = names.iter().filter(|name| names.len() <= most && !name.is_empty());
        shown.fold(counted(names.len(), role), |text, name| format!("{text} {}", Quoted(&shortened(name))))
    };
    by_role.into_iter().map(describe).collect()
}
