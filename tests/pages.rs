//! What steps do on real pages: covers, frames, dialogs, tabs, files, encodings and pages that never rest.

mod support;

use std::time::Duration;

use axum::http::header;
use axum::routing::get;
use support::*;

/// The engines with real layout.
fn renderers() -> Vec<&'static str> {
    engines_among(&["servo", "chromium"])
}

/// Opens `/` and runs the steps, which are separated by ` ; `. `launchApp` is step 1.
fn run_in(project: &Project, engine: &str, server: &Server, steps: &str) -> Run {
    let steps: String = steps.split(" ; ").map(|step| format!("  - {step}\n")).collect();
    project.write("flow.yaml", format!("appId: {}\ncommands:\n  - launchApp\n{steps}", server.url("/")));
    project.test(&["flow.yaml", "--engine", engine, "--timeout", "3000", "--test-output-dir", "out"])
}

fn run_steps(engine: &str, server: &Server, steps: &str) -> Run {
    eprintln!("{engine}: {steps}");
    run_in(&Project::new(), engine, server, steps)
}

fn files_of(project: &Project, run: &Run) -> Vec<std::path::PathBuf> {
    let steps = run.flows()[0]["steps"].as_array().unwrap().iter();
    let files = steps.filter_map(|step| step["files"].as_array()).flatten();
    files.map(|path| project.path(path.as_str().unwrap())).collect()
}

#[test]
fn r11_a_linked_stylesheet_hides_text() {
    let server = Site::new()
        .page("/", r#"<link rel=stylesheet href=/s.css><h1>Till</h1><p class=gone>Payment accepted</p>"#)
        .file("/s.css", "text/css", ".gone { display: none }")
        .serve();
    for engine in engines() {
        let steps = "assertNotVisible: Payment accepted ; assertVisible: {text: Payment accepted, timeout: 200}";
        run_steps(engine, &server, steps).fails_at(3).says("hidden: display: none");
    }
}

#[test]
fn r13_a_covered_button_is_not_tapped_and_the_cover_is_named() {
    let page = r#"<button onclick="fetch('/order')">Buy</button><div id=consent style="position:fixed;inset:0">We use cookies</div>"#;
    let server = Site::new().page("/", page).serve();
    for engine in renderers() {
        run_steps(engine, &server, "tapOn: {text: Buy, timeout: 300}")
            .fails_at(2)
            .says(r#"covered by <div id="consent">"#);
    }
    assert!(server.requests_to("/order").is_empty());
}

#[test]
fn a_cover_that_appears_under_the_pointer_takes_no_tap() {
    let page = r#"<button onmouseover="trap.hidden = false" onclick="fetch('/buy')">Buy</button>
        <div id=trap hidden onclick="fetch('/trap')" style="position:fixed;inset:0"></div>"#;
    let server = Site::new().page("/", page).serve();
    for engine in renderers() {
        run_steps(engine, &server, "tapOn: {text: Buy, timeout: 500}").fails_at(2).says("trap");
    }
    assert!(server.requests_to("/buy").is_empty() && server.requests_to("/trap").is_empty());
}

#[test]
fn r14_a_screenshot_shows_the_page_as_it_is_now() {
    let page = r#"<input aria-label=Name style="position:absolute;left:0;top:0;width:300px;font-size:40px;border:0;outline:0">
        <button style="margin-top:100px" onclick="document.body.style.background = '#00ff00'">Paint</button>"#;
    let server = Site::new().page("/", page).serve();
    for engine in engines().into_iter().filter(|name| *name != "light" || engine("servo").is_some()) {
        let project = Project::new();
        let run =
            run_in(&project, engine, &server, "tapOn: Name ; inputText: WWWW ; tapOn: Paint ; takeScreenshot: now")
                .exits(0);
        let image = image::open(&files_of(&project, &run)[0]).unwrap().into_rgb8();
        assert_eq!((image.dimensions(), image.get_pixel(900, 600).0), ((1280, 800), [0, 255, 0]), "{engine}");
        let ink = image.enumerate_pixels().filter(|(x, y, pixel)| *x < 290 && *y < 45 && pixel.0 == [0; 3]).count();
        assert!(ink > 300, "{engine} drew {ink} pixels of the typed text");
    }
}

#[test]
fn r15_controlled_react_fields_reach_the_component_state() {
    let library = |path: &str| std::fs::read(repo("node_modules").join(path)).unwrap();
    let page = r#"<div id=root></div><script src=/react.js></script><script src=/dom.js></script><script>
        const h = React.createElement;
        function Form() {
          const [name, setName] = React.useState(''), [plan, setPlan] = React.useState('');
          return h('div', null,
            h('input', { 'aria-label': 'Name', value: name, onChange: (event) => setName(event.target.value) }),
            h('select', { value: plan, onChange: (event) => setPlan(event.target.value) },
              h('option', { value: '' }, 'None'), h('option', { value: 'team' }, 'Team')),
            h('button', { disabled: !name || !plan, onClick: () => fetch('/save?' + new URLSearchParams({ name, plan })) }, 'Submit'));
        }
        ReactDOM.createRoot(root).render(h(Form));</script>"#;
    for engine in engines() {
        let server = Site::new()
            .page("/", page)
            .file("/react.js", "text/javascript", library("react/umd/react.production.min.js"))
            .file("/dom.js", "text/javascript", library("react-dom/umd/react-dom.production.min.js"))
            .serve();
        let steps = "tapOn: Name ; inputText: Ёжик 東京 🙂 ; selectOption: {css: select, option: Team} ; tapOn: Submit";
        run_steps(engine, &server, steps).exits(0);
        let saved = &server.requests_to("/save")[0];
        assert_eq!([saved.field("name").unwrap(), saved.field("plan").unwrap()], ["Ёжик 東京 🙂", "team"], "{engine}");
    }
}

#[test]
fn r26_buttons_in_a_frame_and_a_shadow_root_are_tapped_by_text() {
    let page = r#"<iframe src=/inner style="margin:50px;padding:20px"></iframe><div id=host></div><script>
        host.attachShadow({ mode: 'open' }).innerHTML = `<button onclick="this.textContent = 'Shadow done'">Shadow</button>`</script>"#;
    let inner = r#"<button onclick="this.textContent = 'Frame done'">Frame</button>"#;
    let server = Site::new().page("/", page).page("/inner", inner).serve();
    for engine in engines() {
        run_steps(
            engine,
            &server,
            "tapOn: Frame ; tapOn: Shadow ; assertVisible: Frame done ; assertVisible: Shadow done",
        )
        .exits(0);
    }
}

#[test]
fn a_frame_of_another_site_is_searched_typed_in_and_tapped() {
    let form = r#"<input id=card aria-label=Card><button onclick="parent.postMessage(card.value, '*'); this.remove()">Pay</button>"#;
    let bank = Site::new().page("/", form).page("/hidden", "<p>Secret offer</p>").serve();
    let other = bank.url("").replace("127.0.0.1", "localhost");
    let page = format!(
        r#"<p id=out></p><div style="height:1500px"></div><iframe src="{other}/"></iframe><iframe hidden src={other}/hidden></iframe>
        <button onclick="veil.hidden = false">Veil</button><div id=veil hidden style="position:fixed;inset:0"></div>
        <script>onmessage = (event) => out.textContent = 'Paid ' + event.data</script>"#
    );
    let server = Site::new().page("/", &page).serve();
    for engine in renderers() {
        let paying = "tapOn: Card ; inputText: '4242' ; tapOn: Pay ; assertVisible: Paid 4242 ; assertNotVisible: Pay";
        let covered = "assertNotVisible: Secret offer ; tapOn: Veil ; tapOn: {text: Card, timeout: 300}";
        run_steps(engine, &server, &format!("{paying} ; {covered}")).fails_at(9).says("veil");
    }
}

#[test]
fn r30_a_hidden_file_input_takes_the_exact_name_and_bytes() {
    let page = r#"<label for=file>Attach</label><input id=file type=file style="display:none"
        onchange="fetch('/upload?name=' + encodeURIComponent(files[0].name), { method: 'POST', body: files[0] })">"#;
    let bytes: Vec<u8> = (0..=255).collect();
    for engine in engines() {
        let server = Site::new().page("/", page).serve();
        let project = Project::new().file("отчёт 1.bin", &bytes);
        run_in(&project, engine, &server, "uploadFile: {text: Attach, files: отчёт 1.bin}").exits(0);
        let upload = &server.requests_to("/upload")[0];
        assert_eq!((upload.field("name").unwrap().as_str(), &*upload.body), ("отчёт 1.bin", &*bytes), "{engine}");
        let missing =
            run_in(&project, engine, &server, "uploadFile: {id: file, files: nowhere.txt}").says("nowhere.txt");
        assert_ne!(missing.code, Some(0));
    }
}

#[test]
fn r45_windows_1251_pages_are_read_and_submitted_in_their_charset() {
    let body = "<h1>Корзина</h1><form action=/sent><input name=q aria-label=Имя></form>";
    let encoded = |html: String| encoding_rs::WINDOWS_1251.encode(&html).0.into_owned();
    for engine in engines() {
        let server = Site::new()
            .file("/", "text/html; charset=windows-1251", encoded(body.into()))
            .file("/meta", "text/html", encoded(format!("<meta charset=windows-1251>{body}")))
            .page("/sent", "Sent")
            .serve();
        let steps = "assertVisible: Корзина ; tapOn: Имя ; inputText: Ёж ; pressKey: Enter ; assertVisible: Sent";
        run_steps(engine, &server, &format!("{steps} ; openLink: /meta ; {steps}")).exits(0);
        let queries: Vec<_> = server.requests_to("/sent").into_iter().map(|request| request.query).collect();
        assert_eq!(queries, ["q=%A8%E6"; 2], "{engine}");
    }
}

#[test]
fn not_visible_waits_for_the_page_to_react() {
    let page = r#"<p id=out></p><button onclick="setTimeout(() => out.textContent = 'Error', 600)">Timer</button>
        <button onclick="fetch('/slow').then((answer) => answer.text()).then((text) => out.textContent = text)">Request</button>"#;
    let slow = get(async || {
        tokio::time::sleep(Duration::from_millis(1200)).await;
        "Error"
    });
    let server = Site::new().page("/", page).route("/slow", slow).serve();
    for engine in engines() {
        for button in ["Timer", "Request"] {
            run_steps(engine, &server, &format!("tapOn: {button} ; assertNotVisible: Error"))
                .fails_at(3)
                .says("still visible");
        }
    }
}

#[test]
fn a_page_that_polls_streams_and_animates_for_ever_is_usable() {
    let page = r#"<style>@keyframes spin { to { rotate: 1turn } } i { display: inline-block; animation: spin 1s infinite }</style>
        <i>*</i><p id=clock></p><button onclick="this.textContent = 'Done'">Go</button><script>
        setInterval(() => clock.textContent = Date.now(), 10);
        (function poll() { fetch('/poll').then(() => setTimeout(poll, 20)) })();
        (function draw() { requestAnimationFrame(draw) })();
        new EventSource('/never');</script>"#;
    let server = Site::new().page("/", page).page("/poll", "").stall("/never").serve();
    for engine in engines() {
        run_steps(engine, &server, "assertNotVisible: Done ; tapOn: Go ; assertVisible: Done ; assertNotVisible: Go")
            .exits(0);
    }
}

#[test]
fn dialogs_are_read_answered_or_dismissed() {
    let page = r#"<p id=out></p><script>alert('Welcome')</script>
        <button onclick="setTimeout(() => out.textContent = 'Confirmed ' + confirm('Sure?'))">Ask</button>
        <button onclick="out.textContent = 'Hello ' + prompt('Name?', 'guest')">Greet</button>"#;
    let server = Site::new().page("/", page).serve();
    for engine in renderers() {
        let accepted = "assertVisible: Welcome ; tapOn: OK ; tapOn: Ask ; assertVisible: Sure? ; tapOn: OK ; assertVisible: Confirmed true";
        let ignored = "tapOn: Ask ; assertVisible: Confirmed false";
        let typed = "tapOn: Greet ; inputText: Ada ; pressKey: Enter ; assertVisible: Hello Ada";
        run_steps(engine, &server, &format!("{accepted} ; {ignored} ; {typed}")).exits(0);
    }
}

#[test]
fn steps_follow_a_new_tab_and_return_to_an_opener_that_kept_its_state() {
    let page = r#"<input aria-label=Note><a href=/other target=_blank>Link</a><button onclick="window.open('/other')">Popup</button>"#;
    let server = Site::new()
        .page("/", page)
        .page("/other", r#"<h1>Other</h1><button onclick="window.close()">Close</button>"#)
        .serve();
    for engine in renderers() {
        let linked = "tapOn: Note ; inputText: kept ; tapOn: Link ; assertVisible: Other ; assertUrl: /other ; back";
        let opened = "tapOn: Popup ; assertNotVisible: Popup ; tapOn: Close ; assertVisible: {css: input, value: kept}";
        run_steps(engine, &server, &format!("{linked} ; {opened}")).exits(0);
    }
}

#[test]
fn downloads_land_in_the_output_folder_and_overwrite_nothing() {
    let page = r#"<a href=/report>Attachment</a><button onclick="Object.assign(document.createElement('a'),
        { href: window.URL.createObjectURL(new Blob(['made here'])), download: 'report.csv' }).click()">Blob</button>"#;
    let report = get(async || ([(header::CONTENT_DISPOSITION, "attachment; filename=report.csv")], "served"));
    let server = Site::new().page("/", page).route("/report", report).serve();
    for engine in renderers() {
        let project = Project::new();
        let run = run_in(&project, engine, &server, "tapOn: Attachment ; tapOn: Blob").exits(0);
        let files = files_of(&project, &run);
        let found: Vec<_> = files
            .iter()
            .map(|path| (path.file_name().unwrap().to_str().unwrap(), std::fs::read_to_string(path).unwrap()))
            .collect();
        assert_eq!(found, [("report.csv", "served".into()), ("report-2.csv", "made here".into())], "{engine}");
    }
}

#[test]
fn an_engines_error_page_never_passes_for_the_app() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let server = Site::new().page("/", &format!("<a href=http://{closed}/ >Away</a>")).serve();
    for engine in engines() {
        run_steps(engine, &server, "tapOn: Away ; assertNotVisible: Error")
            .exits(1)
            .says(&format!("cannot load http://{closed}/"));
    }
}

#[test]
fn clear_state_drops_cookies_and_storage_and_a_relaunch_keeps_them() {
    let page = r#"<p id=out></p><script>
        out.textContent = `cookie ${document.cookie || 'none'}, visits ${localStorage.visits = Number(localStorage.visits ?? 0) + 1}`;
        document.cookie = 'seen=1'</script>"#;
    let server = Site::new().page("/", page).serve();
    for engine in engines() {
        let kept = "launchApp ; assertVisible: 'cookie seen=1, visits 2'";
        let cleared = "launchApp: {clearState: true} ; assertVisible: 'cookie none, visits 1'";
        run_steps(engine, &server, &format!("{kept} ; {cleared} ; {kept}")).exits(0);
    }
}

#[test]
fn a_running_chromium_is_driven_through_its_debugging_address() {
    let Some(engine) = engine("chromium") else { return };
    let project = Project::new();
    let status = project.run(&["engines", "status", "--json"]).json();
    let program = status.as_array().unwrap().iter().find(|entry| entry["name"] == engine).unwrap()["path"].clone();
    let mut chromium = std::process::Command::new(program.as_str().unwrap());
    chromium.args([
        "--headless",
        "--remote-debugging-port=0",
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    chromium.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", project.path("profile").display())).stderr(std::process::Stdio::null());
    let mut chromium = std::os::unix::process::CommandExt::process_group(&mut chromium, 0).spawn().unwrap();
    let port = || {
        std::fs::read_to_string(project.path("profile/DevToolsActivePort"))
            .ok()?
            .split_once('\n')?
            .0
            .parse::<u16>()
            .ok()
    };
    wait_until("Chromium listens", || port().is_some());

    let server = Site::new().page("/", "<button onclick=this.remove()>Go</button>").serve();
    let address = format!("http://127.0.0.1:{}", port().unwrap());
    let run =
        run_in(&Project::new().env("RUNNER_CDP_URL", &address), "auto", &server, "tapOn: Go ; assertNotVisible: Go");
    nix::sys::signal::killpg(nix::unistd::Pid::from_raw(chromium.id().cast_signed()), nix::sys::signal::SIGKILL)
        .unwrap();
    chromium.wait().unwrap();
    assert_eq!(run.exits(0).flows()[0]["engine"], "chromium");
    run_in(&Project::new().env("RUNNER_CDP_URL", &address), "auto", &server, "back")
        .exits(2)
        .says("cannot connect to the browser");
}

#[test]
fn a_tap_on_slotted_text_reaches_the_button_around_the_slot() {
    let page = r#"<x-button id=host>Book</x-button><p id=out></p><script>
        host.attachShadow({ mode: 'open' }).innerHTML = '<button><slot></slot></button>';
        host.shadowRoot.firstChild.onclick = (event) => out.textContent = `Booked on ${event.target.localName}`;
    </script>"#;
    let server = Site::new().page("/", page).serve();
    for engine in renderers() {
        run_steps(engine, &server, "tapOn: Book ; assertVisible: Booked on slot").exits(0);
    }
}

#[test]
fn a_lax_cookie_goes_with_a_link_from_another_site_but_not_with_its_form_or_frame() {
    let page = r#"<script>document.cookie = 'session=1; SameSite=Lax'</script>
        <a onclick="location = `http://localhost:${location.port}/other`">Leave</a>"#;
    let other = r#"<script>const home = `http://127.0.0.1:${location.port}`;
        document.write(`<iframe src=${home}/framed></iframe><a href=${home}/linked>Link</a>
            <form method=post action=${home}/posted><button>Post</button></form>`)</script>"#;
    for engine in renderers() {
        let site = Site::new().page("/", page).page("/other", other);
        let server = site.page("/framed", "Framed").page("/linked", "Linked").page("/posted", "Posted").serve();
        let steps = "tapOn: Leave ; assertVisible: Framed ; tapOn: Link ; assertVisible: Linked ; back ; tapOn: Post ; assertVisible: Posted";
        run_steps(engine, &server, steps).exits(0);
        let has_cookie = |path| server.requests_to(path)[0].headers.contains_key(header::COOKIE);
        assert_eq!(["/framed", "/linked", "/posted"].map(has_cookie), [false, true, false], "{engine}");
    }
}

#[test]
fn a_module_that_awaits_is_an_error_only_if_it_then_throws() {
    for (ending, code) in [("", 0), ("throw new Error('No settings')", 1)] {
        let page = format!(
            "<script type=module>await new Promise((go) => setTimeout(go));
            setTimeout(() => document.body.append('Ready'), 50); {ending}</script><body>"
        );
        let server = Site::new().page("/", &page).serve();
        for engine in renderers() {
            run_steps(engine, &server, "assertVisible: Ready ; assertNoErrors").exits(code);
        }
    }
}

#[test]
fn going_back_to_a_page_that_may_not_be_stored_asks_the_server_again() {
    let account = async |headers: axum::http::HeaderMap| {
        let page = if headers.contains_key(header::COOKIE) { "Please sign in" } else { "<a href=/out>Sign out</a>" };
        ([(header::CACHE_CONTROL, "no-store"), (header::CONTENT_TYPE, "text/html")], page)
    };
    let site = Site::new().route("/", get(account));
    let server = site.page("/out", "<script>document.cookie = 'left=1'</script>Goodbye").serve();
    for engine in renderers() {
        let steps = "tapOn: Sign out ; assertVisible: Goodbye ; back ; assertVisible: Please sign in";
        run_steps(engine, &server, steps).exits(0);
    }
}

/// Answers one request on each connection, and hangs up on the next. Gives the server's address.
fn serve_once_per_connection(page: &'static str) -> String {
    use std::io::{Read, Write};
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    let answer = move |mut stream: std::net::TcpStream| {
        let mut request = [0; 8192];
        let length = stream.read(&mut request)?;
        let body = if request[..length].starts_with(b"POST") { "Saved" } else { page };
        let head = "HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length";
        stream.write_all(format!("{head}: {}\r\n\r\n{body}", body.len()).as_bytes())?;
        stream.read(&mut request)
    };
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(std::thread::spawn(move || answer(stream))))
    });
    address
}

#[test]
fn a_request_is_sent_again_when_a_kept_connection_closes_under_it() {
    let address = serve_once_per_connection("<a href=/next>Next</a><form method=post><button>Save</button></form>");
    let steps = "[launchApp, tapOn: Next, assertUrl: {contains: /next}, tapOn: Save, assertVisible: Saved]";
    for engine in engines() {
        let project = Project::new();
        project.write("flow.yaml", format!("appId: {address}\ncommands: {steps}"));
        project.test(&["flow.yaml", "--engine", engine, "--timeout", "3000"]).exits(0);
    }
}

#[test]
fn an_accent_matches_whether_it_is_stored_with_its_letter_or_after_it() {
    for (on_page, in_flow) in [("Caf\u{e9}", "Cafe\u{301}"), ("Cafe\u{301}", "Caf\u{e9}")] {
        let page = format!(
            "<meta charset=utf-8><h1>{on_page}</h1><button>{on_page} cr\u{e8}me</button><input value='{on_page} noir'>
             <select id=drink><option>Tea<option>{on_page} au lait</select>"
        );
        let server = Site::new().page("/", &page).serve();
        let both = format!(
            "- launchApp\n- assertVisible: {in_flow}\n- tapOn: {in_flow} cre\u{300}me\n- assertNotVisible: Cafe\n"
        );
        let keys = format!(
            "- assertVisible: {{ role: heading, name: {in_flow} }}
- assertVisible: {{ value: {in_flow} noir }}
- assertVisible: {{ css: \"h1:has-text('{in_flow}')\" }}
- selectOption: {{ id: drink, option: {in_flow} au lait }}
- assertVisible: {{ id: drink, value: {in_flow} au lait }}
- assertVisible: {{ locator: [{{ role: heading, name: {in_flow} }}] }}
- assertThat: {{ locator: [{{ css: h1 }}], its: text, equals: {in_flow} }}
- assertThat: {{ locator: [{{ css: input }}], its: value, contains: {in_flow} }}"
        );
        let project = Project::new()
            .file("t.yaml", format!("appId: {}\ncommands:\n{both}{keys}", server.url("/")))
            .file("m.yaml", format!("appId: {}\n---\n{both}", server.url("/")));
        for engine in engines() {
            project.test(&["t.yaml", "m.yaml", "--engine", engine, "--timeout", "3000"]).exits(0);
        }
    }
}

#[test]
fn a_button_sends_its_custom_command() {
    let page = r#"<button commandfor=out command=--Rotate>Turn</button><p id=out></p>
        <script>out.addEventListener('command', (event) => out.textContent = `Got ${event.command}`)</script>"#;
    let server = Site::new().page("/", page).serve();
    for engine in engines() {
        run_steps(engine, &server, "tapOn: Turn ; assertVisible: Got --Rotate").exits(0);
    }
}

#[test]
fn a_long_text_arrives_whole_and_a_failure_tells_the_error_and_the_requests_of_note() {
    let page = "<script src=/a.js></script><script src=/lost.js></script><textarea></textarea><p class=error>Too long";
    for engine in engines_among(&["light", "servo"]) {
        let server = Site::new().page("/", page).file("/a.js", "text/javascript", "").serve();
        let text = "${Array.from({ length: 700 }, (_, at) => at).join('.')}";
        let steps = format!(
            "tapOn: {{ role: textbox }} ; inputText: \"{text}\" ; assertVisible: {{ value: \"{text}\" }} ; \
             assertVisible: {{ text: Nope, timeout: 1 }}"
        );
        let run = run_steps(engine, &server, &steps).fails_at(5).says(r#"the page shows the error "Too long""#);
        run.says("/lost.js 404").never_says("/a.js");
    }
}
