//! With `embedengines`, checks the payloads that scripts/fetch-engines.sh packed. It never uses the network.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

const PAYLOADS: [&str; 5] = ["servo", "lightpanda", "runtime", "fonts", "notices"];
const MODEL: &str = "privacy-filter.pack";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_EMBEDENGINES").is_some()
        && let Err(error) = embed()
    {
        println!("cargo::error={error}; run scripts/fetch-engines.sh, then build again");
    }
}

fn embed() -> Result<(), Box<dyn Error>> {
    let arch = env::var("CARGO_CFG_TARGET_ARCH")?;
    let packed = build_cache().ok_or("neither AIRSTEP_BUILD_CACHE nor HOME is set")?.join("payloads").join(&arch);
    // Only checked copies are baked in, whatever else the cache holds or does meanwhile.
    let checked = PathBuf::from(env::var("OUT_DIR")?).join("payloads");
    fs::create_dir_all(&checked)?;
    for name in PAYLOADS {
        let copy = |file: String| -> Result<Vec<u8>, Box<dyn Error>> {
            let bytes = read(&packed.join(&file))?;
            fs::write(checked.join(file), &bytes)?;
            Ok(bytes)
        };
        let manifest: toml::Value = toml::from_slice(&copy(format!("{name}.toml"))?)?;
        let digest = hex::encode(Sha256::digest(copy(format!("{name}.tar.zst"))?));
        if text(&manifest, &["archive_sha256"]) != Some(&digest) {
            return Err(format!("{name}.tar.zst in {} does not match its checksum", packed.display()).into());
        }
        if name == "lightpanda" {
            let pin: toml::Value = toml::from_slice(&read(Path::new("engines/lightpanda.toml"))?)?;
            if text(&manifest, &["files", name]) != text(&pin, &["target", &arch, "program_sha256"]) {
                return Err("the packed Lightpanda is not the one that engines/lightpanda.toml pins".into());
            }
        }
    }
    println!("cargo::rustc-env=AIRSTEP_PAYLOADS={}", checked.display());
    link_model(&packed)
}

/// The assembler and the linker take the model in seconds, where rustc needs a minute and 11 GB.
fn link_model(packed: &Path) -> Result<(), Box<dyn Error>> {
    let manifest: toml::Value = toml::from_slice(&read(&packed.join("model.toml"))?)?;
    let mut content = String::new();
    // `scripts/fetch-engines.sh --no-model` lists no file.
    if text(&manifest, &["files", MODEL]).is_some() {
        println!("cargo::rerun-if-changed={}", packed.join(MODEL).display());
        let pin: toml::Value = toml::from_slice(&read(Path::new("engines/model.toml"))?)?;
        // This script is not optimised, and would take far longer over it.
        if run(Command::new("sha256sum").arg(MODEL).current_dir(packed))?.get(..64) != text(&pin, &["pack_sha256"]) {
            return Err(format!("{MODEL} in {} is not the one that engines/model.toml pins", packed.display()).into());
        }
        content = format!(".incbin \"{MODEL}\"");
    }
    let source = PathBuf::from(env::var("OUT_DIR")?).join("model.s");
    let lines = [
        ".section .note.GNU-stack, \"\"",
        ".section .airstep_model, \"a\"",
        ".globl airstep_model, airstep_model_length",
        ".hidden airstep_model, airstep_model_length",
        ".balign 8",
        "airstep_model_length: .quad 1f - airstep_model",
        ".balign 4096",
        "airstep_model:",
        &content,
        "1:\n",
    ];
    fs::write(&source, lines.join("\n"))?;
    let object = source.with_extension("o");
    run(Command::new(env::var("CC").unwrap_or("cc".into()))
        .arg("-c")
        .arg(source)
        .arg("-o")
        .arg(&object)
        .current_dir(packed))?;
    println!("cargo::rustc-link-arg={}", object.display());
    Ok(())
}

fn run(command: &mut Command) -> Result<String, Box<dyn Error>> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(
            format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr).replace('\n', " ")).into()
        );
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn build_cache() -> Option<PathBuf> {
    let folder = |name| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
    };
    let user_cache = || folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")));
    folder("AIRSTEP_BUILD_CACHE").or_else(|| Some(user_cache()?.join("airstep-build")))
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    println!("cargo::rerun-if-changed={}", path.display());
    fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

fn text<'a>(table: &'a toml::Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().try_fold(table, |value, key| value.get(key))?.as_str()
}
