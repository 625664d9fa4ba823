//! How each engine is started. All of an engine's traffic goes through `proxy`.

use std::path::PathBuf;

use super::Region;
use super::host::{HostError, Launch};
use crate::config::EngineKind;
use crate::guard::{Network, issuer_pin};

/// Chromium would otherwise reach loopback addresses directly.
pub const NO_BYPASS: &str = "<-loopback>";

const CHROMIUM: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--password-store=basic",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-breakpad",
    "--disable-extensions",
    "--mute-audio",
    // Nothing but the page's own requests leaves the browser, and all of those meet the proxy.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--disable-quic",
    "--no-pings",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    // Every tab runs as if it were in front, on a desktop with a mouse.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-back-forward-cache",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    "--hide-scrollbars",
    "--force-color-profile=srgb",
    // Frames of other sites stay in the tab's process, where its session reaches them.
    "--disable-site-isolation-trials",
    concat!(
        "--disable-features=IsolateOrigins,site-per-process,IsolateSandboxedIframes,PaintHolding,HttpsUpgrades,",
        "Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying"
    ),
];

#[rustfmt::skip]
const LIGHT: &[&str] = &[
    "--load-resources", "stylesheet", "--load-resources", "iframe", "--load-resources", "worker",
    "--cdp-max-connections", "1024", "--cdp-max-message-size", "536870912",
    "--http-max-concurrent", "250", "--http-max-host-open", "250", "--ws-max-concurrent", "250",
    // airstep owns the deadlines, and a stream may stay open for ever.
    "--http-timeout", "0", "--http-connect-timeout", "0",
    // Pages are short-lived: background threads and mid-tier compiles cost more than they save, and the next page runs the same code.
    "--v8-flags-unsafe", "--no-incremental-marking --single-threaded --no-maglev --no-flush-bytecode",
    "--disable-metrics", "--log-level", "error",
];

pub fn light_socket(launch_folder: &std::path::Path) -> PathBuf {
    launch_folder.join("cdp")
}

pub fn launch(kind: EngineKind, network: &Network, proxy: &str, region: &Region) -> Result<Launch, HostError> {
    let mut launch = Launch::new()?;
    let folder = launch.scratch().to_owned();
    let roots = launch.roots(network)?;
    // The engines carry their own zone and locale data, and take only the names from here.
    if let Some(zone) = &region.time_zone {
        launch.env("TZ", zone.to_string());
    }
    // Servo would otherwise tell pages that the user's language is `C`.
    let locale = region.locale.as_ref().map_or("en-US".into(), ToString::to_string);
    if kind == EngineKind::Servo {
        launch.env("LANG", format!("{}.UTF-8", locale.replace('-', "_")));
    }
    match kind {
        // Huge pages would quadruple the heap of a small page, and save no time.
        EngineKind::Servo => launch.env("MIMALLOC_ALLOW_THP", "0").control_pipe().arg(folder).arg(proxy),
        EngineKind::Light => {
            // Each session has a thread, and a heap for each would keep what the others have freed.
            launch.env("MALLOC_ARENA_MAX", "1");
            launch.args(["serve", "--http-proxy", proxy, "--unix-socket"]).arg(light_socket(&folder));
            launch.args(region.locale.iter().flat_map(|locale| ["--locale".into(), locale.to_string()]));
            launch.args(region.time_zone.iter().flat_map(|zone| ["--timezone".into(), zone.to_string()]));
            launch.arg("--ca-cert").arg(roots).args(LIGHT)
        }
        EngineKind::Chromium => {
            // Chromium refuses to start its sandbox as root.
            launch.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
            launch.arg(format!("--user-data-dir={}", folder.join("profile").display()));
            launch.arg(format!("--lang={locale}"));
            launch.args(region.locale.iter().map(|locale| format!("--accept-lang={locale}")));
            launch.arg(format!("--ignore-certificate-errors-spki-list={}", issuer_pin()));
            launch.arg(format!("--proxy-bypass-list={NO_BYPASS}"));
            launch.control_pipe().arg(format!("--proxy-server={proxy}")).args(CHROMIUM)
        }
    };
    Ok(launch)
}
