//! The layers of docs/architecture.md, held against the code.

use std::fs;
use std::path::Path;

use regex::Regex;

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The modules, from the top down.
fn layers(root: &Path) -> Vec<String> {
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Layer")).take_while(|line| line.starts_with('|'));
    rows.flat_map(|row| captures(r"`(\w+)`", row.split('|').nth(2).unwrap())).collect()
}

#[test]
fn every_module_has_its_layer_and_imports_only_from_below() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let layers = layers(root);
    let declared = captures(r"(?m)^(?:pub )?mod (\w+);", &fs::read_to_string(root.join("src/lib.rs")).unwrap());
    assert_eq!(declared, layers, "src/lib.rs and the table list the modules alike");

    // A path from the crate's root, or a group of them, which may hold groups.
    let from_root = Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap();
    let first_names = Regex::new(r"^(\w+)|[{,]\s*(\w+)").unwrap();
    let mut upward = Vec::new();
    for (rank, module) in layers.iter().enumerate() {
        let files = walkdir::WalkDir::new(root.join("src").join(module)).into_iter().map(Result::unwrap);
        for file in files.filter(|file| file.path().extension().is_some_and(|extension| extension == "rs")) {
            let code = fs::read_to_string(file.path()).unwrap();
            for path in from_root.captures_iter(&code) {
                let names =
                    first_names.find_iter(&path[1]).map(|name| name.as_str().trim_start_matches(['{', ',']).trim());
                let above = names.filter(|name| layers[..rank].iter().any(|above| above == name));
                upward.extend(above.map(|name| format!("{} imports {name}", file.path().display())));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}
