//! Dialogs, tabs, dragging, downloads, and the user's locale, time zone and clock.

use axum::routing::get;

use super::*;

#[test]
fn dialogs_tabs_drags_and_downloads_have_steps() {
    let page = "<title>Home</title><button onclick=\"setTimeout(() => out.textContent = confirm('Delete 3 files?'), 200)\">Delete</button>
        <button onclick=\"out.textContent = prompt('Name?')\">Rename</button><a href=/help target=_blank>Help</a><a href=/export>Export</a>
        <div draggable=true ondragstart=\"event.dataTransfer.setData('text', 'Card')\">Card</div>
        <div style='height: 80px' ondragover='event.preventDefault()' ondrop=\"out.textContent = 'Dropped ' + event.dataTransfer.getData('text')\">Done</div><p id=out></p>";
    let export =
        get(async || ([("content-disposition", "attachment; filename=orders-7.csv")], "\u{feff}id;name\r\n7;Ёж\r\n"));
    let server = Site::new()
        .page("/", page)
        .page("/help", "<title>Manual</title><p>How to")
        .page("/third", "<p>Third")
        .route("/export", export)
        .serve();
    let with = |steps: &[&str]| flow(&server.url(""), steps);
    let download = "assertDownload: { name: orders-*.csv, contains: ['id;name', Ёж], sameAs: orders.csv, into: text }";
    let project = Project::new()
        .file("orders.csv", "\u{feff}id;name\r\n7;Ёж\r\n")
        .file("other.csv", "id")
        .file(
            "dialogs.yaml",
            with(&[
                "tapOn: Delete",
                "acceptDialog: 3 files",
                "assertVisible: 'true'",
                "tapOn: Delete",
                "dismissDialog",
                "assertVisible: 'false'",
                "tapOn: Rename",
                "acceptDialog: { input: Ada }",
                "assertVisible: Ada",
            ]),
        )
        .file("other-dialog.yaml", with(&["tapOn: Delete", "acceptDialog: 4 files"]))
        .file("no-dialog.yaml", with(&["acceptDialog: { timeout: 100 }"]))
        .file(
            "tabs.yaml",
            with(&[
                "tapOn: Help",
                "assertVisible: How to",
                "openTab: /third",
                "assertVisible: Third",
                "switchTab: 0",
                "assertVisible: Delete",
                "switchTab: { title: Manual }",
                "assertVisible: How to",
                "closeTab",
                "assertVisible: Delete",
                "switchTab: -1",
                "assertUrl: /third",
            ]),
        )
        .file("no-tab.yaml", with(&["switchTab: { url: /help, timeout: 100 }"]))
        .file("drag.yaml", with(&["dragAndDrop: { from: Card, to: Done }", "assertVisible: Dropped Card"]))
        .file(
            "download.yaml",
            with(&[
                "tapOn: Export",
                download,
                "assertTrue: text.startsWith('id')",
                "tapOn: Export",
                "assertDownload: orders-7.csv",
            ]),
        )
        .file("once.yaml", with(&["tapOn: Export", "assertDownload", "assertDownload: { timeout: 100 }"]))
        .file("content.yaml", with(&["tapOn: Export", "assertDownload: { contains: Bob }"]))
        .file("bytes.yaml", with(&["tapOn: Export", "assertDownload: { sameAs: other.csv }"]));
    let failures = [
        ("other-dialog", 3, "says something else"),
        ("no-dialog", 2, "no dialog opened"),
        ("no-tab", 2, "no such tab"),
        ("once", 4, "no new file"),
        ("content", 3, "lacks the text"),
        ("bytes", 3, "differs from"),
    ];
    full_engines().into_iter().for_each(|engine| only_these_fail(&project.test(&["--engine", engine, "."]), &failures));
    if let Some(light) = engine("light") {
        project.test(&["--engine", light, "tabs.yaml"]).fails_at(4).says("the light engine cannot do `openTab`");
    }
}

#[test]
fn pages_and_requests_are_in_the_users_locale_and_time_zone() {
    let page = "<p id=out></p><script>const summer = new Date('2027-07-01T12:00Z');
        out.textContent = [navigator.language, (1234.5).toLocaleString(), summer.getHours(), Intl.DateTimeFormat().resolvedOptions().timeZone].join(' ')</script>";
    let server = Site::new().page("/", page).page("/api", "").serve();
    let steps = [
        &format!("request: {}", server.url("/api")),
        "assertVisible: de-DE 1.234,5 14 Europe/Berlin",
        "switchBrowser: { name: far, locale: en-US, timeZone: America/New_York }",
        "launchApp",
        "assertVisible: en-US 1,234.5 8 America/New_York",
    ];
    // A folder with no zone files shows that none is needed.
    let project = Project::new()
        .env("TZDIR", "/nonexistent")
        .env("ZONE", "europe/berlin")
        .file("config.yaml", "locale: de_de\ntimeZone: ${ZONE}")
        .file("a.yaml", flow(&server.url(""), &steps))
        .file(
            "b.yaml",
            "timeZone: Asia/Tokyo\n".to_owned()
                + &flow(&server.url(""), &["assertVisible: de-DE 1.234,5 21 Asia/Tokyo"]),
        );
    for engine in engines() {
        let before = server.requests().len();
        project.test(&["--engine", engine, "--workers", "1"]).exits(0);
        let seen = server.requests().split_off(before);
        for path in ["/", "/api"] {
            let first = seen.iter().find(|request| request.path == path).unwrap();
            assert!(first.header("accept-language").unwrap().starts_with("de-DE"), "{engine}: {first:?}");
        }
    }
    let plain =
        Project::new().env("TZ", "UTC").file("a.yaml", flow(&server.url(""), &["assertVisible: en-US 1,234.5 12 UTC"]));
    full_engines().into_iter().for_each(|engine| _ = plain.test(&["--engine", engine, "a.yaml"]).exits(0));
    project.write("b.yaml", "timeZone: Europe/Berln\nlocale: German\ncommands: [back]");
    project.run(&["validate"]).exits(1).says("did you mean `Europe/Berlin`").says("`German` is not a locale");
}

#[test]
fn the_clock_can_be_set_and_stopped() {
    let page = "<p id=out></p><button onclick=show()>Show</button><script>let last;
        const show = () => { out.textContent = [new Date().toISOString().slice(0, 15), new Intl.DateTimeFormat('en', { year: 'numeric' }).format(),
          new Date(0) instanceof Date && +new Date(0), Date.now() === last ? 'still' : 'moved'].join(' '); last = Date.now() }; show()</script>";
    let server = Site::new().page("/", page).serve();
    let steps = [
        "setClock: 2031-01-31 23:50",
        "launchApp",
        "assertVisible: 2031-01-31T14:5 2031 0 moved",
        "wait: 20",
        "tapOn: Show",
        "assertVisible: 2031-01-31T14:5 2031 0 moved",
        "setClock: { time: '1999-12-31T10:00Z', frozen: true }",
        "tapOn: Show",
        "wait: 20",
        "tapOn: Show",
        "assertVisible: 1999-12-31T10:0 1999 0 still",
        "switchBrowser: other",
        "launchApp",
        "assertVisible: 1999-12-31T10:0 1999 0 moved",
    ];
    let project =
        Project::new().file("a.yaml", flow_with(&format!("appId: {}\ntimeZone: Asia/Tokyo", server.url("")), &steps));
    engines().into_iter().for_each(|engine| _ = project.test(&["--engine", engine, "a.yaml"]).exits(0));
}
