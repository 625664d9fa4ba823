//! Each web command and selector key, on each engine that lays pages out, shown to pass and to fail.
//!
//! A script has one step on each line. `! STEP # REASON` must fail with that reason, and every other step must pass.

mod support;

use airstep::flow::Step;
use support::*;

const T: &str = "appId: ${SITE}\nbefore: [launchApp]\ncommands:";
const M: &str = "url: ${SITE}\nonFlowStart: [launchApp]\n---";
/// `say` shows what the page saw, for a step to assert.
const PAGE: &str =
    "<style>body { margin: 0; font: 16px sans-serif } #said { position: fixed; top: 0; right: 0 }</style>
    <div id=said>quiet</div><script>const say = (...words) => { said.textContent = words.join(' ') }</script>";

/// What one engine made of a script.
struct Played {
    project: Project,
    server: Server,
    run: Run,
}

impl Played {
    /// The files that the steps wrote.
    fn files(&self) -> Vec<std::path::PathBuf> {
        let steps = self.run.flows()[0]["steps"].as_array().unwrap().iter();
        let files = steps.flat_map(|step| step["files"].as_array().into_iter().flatten());
        files.map(|file| self.project.path(file.as_str().unwrap())).collect()
    }
}

/// The step as one that may fail, and soon.
fn softened(step: &str) -> String {
    let optional = match step.split_once(": { ") {
        Some((name, params)) => format!("{name}: {{ optional: true, {params}"),
        None => format!("{step}: {{ optional: true }}"),
    };
    let brief = optional.replacen("{ ", "{ timeout: 300, ", 1);
    if Step::parse(&brief).is_ok() { brief } else { optional }
}

#[track_caller]
fn play(header: &str, html: &str, script: &str) -> Vec<Played> {
    play_with(&[], header, html, script)
}

#[track_caller]
fn play_with(flags: &[&str], header: &str, html: &str, script: &str) -> Vec<Played> {
    let lines = script.lines().map(str::trim).filter(|line| !line.is_empty());
    let steps: Vec<_> = lines
        .map(|line| match line.strip_prefix("! ").map(|line| line.rsplit_once(" # ").unwrap_or((line, ""))) {
            Some((step, reason)) => (softened(step), Some(reason)),
            None => (line.to_owned(), None),
        })
        .collect();
    let flow: String = steps.iter().map(|(step, _)| format!("\n- {step}")).collect();
    let mut played = Vec::new();
    for engine in engines_among(&["servo", "chromium"]) {
        let server = Site::new().page("/", &format!("{PAGE}{html}")).page("/next", "<h1>Next</h1>").serve();
        let project = Project::new().file("a.yaml", format!("{header}{flow}")).file("note.txt", "Milk");
        let site = format!("SITE={}", server.url("/"));
        let run = project
            .test(&[&["a.yaml", "--engine", engine, "--viewport", "800x600", "-e", &site], flags].concat())
            .exits(0);
        let results = run.flows()[0]["steps"].as_array().unwrap().iter().filter(|step| step["phase"] == "commands");
        let wrong = results.zip(&steps).filter(|(result, (_, reason))| match reason {
            Some(reason) => !result["problem"]["message"].as_str().is_some_and(|message| message.contains(reason)),
            None => result["status"] != "passed",
        });
        let wrong: Vec<_> = wrong
            .map(|(result, step)| format!("{step:?}: {} {}", result["status"], result["problem"]["message"]))
            .collect();
        assert!(wrong.is_empty(), "on {engine}:\n{}", wrong.join("\n"));
        played.push(Played { project, server, run });
    }
    played
}

#[test]
fn navigation_and_addresses() {
    let script = r#"
        assertUrl: ${SITE}
        openLink: /next?q=1
        assertVisible: Next
        assertUrl: { contains: "/next?q" }
        assertUrl: { matches: "q=\\d$" }
        ! assertUrl: { equals: "${SITE}" } # /next?q=1
        ! assertUrl: { contains: /other }
        ! assertUrl: { matches: "q=\\D" }
        back
        assertVisible: Home
        ! assertVisible: { text: Next }
        tapOn: New tab
        assertVisible: Next
        launchApp: { url: "${SITE}" }
        openLink: ${SITE}next
        pressKey: Back
        assertVisible: Home
        hideKeyboard
        ! openLink: { link: "file:///etc/hostname" } # http
        ! launchApp: { appId: com.example.app } # needs a device"#;
    play(T, "<h1>Home</h1><a href=/next target=_blank>New tab</a>", script);
}

#[test]
fn launching_stopping_and_clearing() {
    let html = "<script>
        localStorage.visits = Number(localStorage.visits ?? 0) + 1;
        say('visit', localStorage.visits, document.cookie || 'none', window.level === 4 ? 'level' : '');
        document.cookie = 'seen=1';
    </script>";
    let script = "
        assertVisible: visit 1 none
        launchApp: { stopApp: false }
        assertVisible: visit 1 none
        launchApp: { arguments: { level: 4 } }
        assertVisible: visit 2 seen=1 level
        stopApp
        ! assertVisible: { contains: visit }
        launchApp
        assertVisible: visit 3 seen=1
        killApp
        assertNotVisible: { contains: visit }
        clearState
        launchApp
        assertVisible: visit 1 none
        launchApp: { clearState: true }
        assertVisible: visit 1 none
        ! clearState: { appId: com.example.app } # needs a device";
    play(T, html, script);
}

#[test]
fn taps_and_hovering() {
    let html = "<style>button { display: block; width: 200px; height: 40px } #menu b { display: none } #menu:hover b { display: inline }</style>
        <button onclick=\"say('at', Math.round(event.offsetX / 50))\">Wide</button>
        <button onclick=\"say('count', window.n = (window.n ?? 0) + 1)\">Count</button>
        <button ondblclick=\"say('double')\">Twice</button>
        <button onmousedown='window.down = Date.now()' onmouseup=\"say(Date.now() - down > 2500 ? 'long' : 'short')\">Hold</button>
        <button onclick=\"if (window.woken) say('awake'); window.woken = true\" style='outline: none'>Sleepy</button>
        <button disabled>Off</button>
        <div style='position: relative'><button>Under</button><div id=cover style='position: absolute; inset: 0'></div></div>
        <div id=menu>Menu <b>Item</b></div>";
    let script = "
        tapOn: Wide
        assertVisible: at 2
        tapOn: { text: Wide, point: '25%,50%' }
        assertVisible: at 1
        tapOn: { point: '150,20' }
        assertVisible: at 3
        tapOn: { point: '1%,1%' }
        assertVisible: at 0
        tapOn: { text: Count, repeat: 3, delay: 10, waitToSettleTimeoutMs: 100 }
        assertVisible: count 3
        tapOn: Twice
        ! assertVisible: { text: double }
        doubleTapOn: Twice
        assertVisible: double
        tapOn: Hold
        assertVisible: short
        longPressOn: Hold
        assertVisible: long
        tapOn: { text: Sleepy, retryTapIfNoChange: true }
        assertVisible: awake
        ! assertVisible: { text: Item }
        hover: { id: menu }
        assertVisible: Item
        ! tapOn: { text: 'Off' } # disabled
        ! tapOn: { text: Under } # cover
        ! doubleTapOn: { text: Nothing }
        ! longPressOn: { text: Nothing }
        ! hover: { text: Nothing }";
    play(T, html, script);
}

#[test]
fn boxes_selects_and_files() {
    let html = "<label><input type=checkbox id=agree onchange='say(++changes)'> Agree</label><script>let changes = 0</script>
        <input type=checkbox id=stuck onclick='return false'><input type=file>
        <select id=size oninput='window.typed = 1' onchange='say(value, window.typed)'><option value=s>Small<option value=l>Large</select>
        <input type=file id=file hidden onchange='files[0].text().then((text) => say(files[0].name, text))'>";
    let script = "
        check: Agree
        check: Agree
        assertVisible: { id: agree, checked: true }
        uncheck: Agree
        uncheck: Agree
        assertVisible: '2'
        ! assertVisible: { id: agree, checked: true }
        ! check: { id: stuck }
        ! uncheck: { id: size }
        selectOption: { id: size, option: Large }
        assertVisible: l 1
        assertVisible: { id: size, value: Large }
        selectOption: { id: size, optionValue: s }
        assertVisible: { id: size, value: s }
        ! selectOption: { id: size, option: Medium } # Medium
        uploadFile: { id: file, files: note.txt }
        assertVisible: note.txt Milk
        ! uploadFile: { id: file, files: \"${'none.txt'}\" } # none.txt does not exist
        ! uploadFile: { id: size, files: [note.txt] } # not a file input";
    play(T, html, script);
}

#[test]
fn typing_erasing_and_keys() {
    let html = "<input id=first onkeydown=\"if (event.ctrlKey) { say('ctrl', event.key); event.preventDefault() }\">
        <form onsubmit=\"say('sent', second.value); return false\"><input id=second></form>";
    let script = "
        tapOn: { id: first }
        inputText: 007
        inputText: ' Ёжик 🙂 1.10'
        eraseText: 2
        assertVisible: { id: first, value: '007 Ёжик 🙂 1.' }
        pressKey: backspace
        ! assertVisible: { id: first, value: '007 Ёжик 🙂 1.' }
        pressKey: Ctrl+K
        assertVisible: ctrl k
        inputText: ${'x'.repeat(60)}
        eraseText
        assertVisible: { id: first, value: '', focused: true }
        pressKey: Tab
        ! assertVisible: { id: first, focused: true }
        inputText: no
        pressKey: Enter
        assertVisible: sent no";
    play(T, html, script);
}

#[test]
fn random_input_and_the_stored_text() {
    let random = [
        ("inputRandomText", "^[a-z]{8}$"),
        ("inputRandomNumber: { length: 3 }", "^[0-9]{3}$"),
        ("inputRandomEmail", "^[a-z.]+@example.com$"),
        ("inputRandomPersonName", "^[A-Z].* [A-Z]"),
        ("inputRandomCityName", "^[A-Z]"),
        ("inputRandomCountryName", "^[A-Z]"),
        ("inputRandomColorName", "^[a-z]+$"),
    ];
    let typed = random
        .map(|(step, pattern)| {
            format!("{step}\ncopyText: {{ id: field, into: got }}\nassertTrue: /{pattern}/.test(got)\neraseText\n")
        })
        .concat();
    let script = format!(
        "tapOn: {{ id: field }}
        ! pasteText # nothing to paste
        {typed}
        copyTextFrom: {{ id: code }}
        pasteText
        setClipboard: '-2'
        pasteText
        assertVisible: {{ value: A17-2 }}
        ! copyText: {{ id: nothing }}"
    );
    play(T, "<input id=field><p id=code>A17</p>", &script);
}

#[test]
fn typing_fails_when_nothing_has_the_focus() {
    let kinds = ["Text", "Number", "Email", "PersonName", "CityName", "CountryName", "ColorName"];
    let random = kinds.map(|kind| format!("! inputRandom{kind} # focus\n")).concat();
    let script = format!(
        "setClipboard: a\n! pasteText # focus\n! inputText: {{ text: a }} # focus\n! eraseText # focus\n{random}"
    );
    play_with(&["--timeout", "200"], T, "<input>", &script);
}

#[test]
fn scrolling_and_swiping() {
    let html = "<div style='width: 3000px; height: 3000px' onmousedown='window.from = event.clientX' onmouseup=\"say('drag', from, event.clientX)\">
          <div id=box style='height: 100px; width: 100px; overflow: auto' onscroll=\"say('box', scrollTop > 0)\"><p style='height: 900px'></p></div>
        </div><p style='width: 99px'>Footer</p><div style='height: 2000px'></div>
        <script>onscroll = () => say('at', Math.round(scrollX / 100), Math.round(scrollY / 100))</script>";
    let script = "
        swipe: { start: '300,200', end: '50%,50%', duration: 50 }
        assertVisible: drag 300 400
        swipe: { direction: UP, from: { id: box } }
        assertVisible: box true
        ! swipe: { direction: up, from: { id: nothing } }
        scroll
        assertVisible: at 0 3
        swipe: { direction: UP }
        assertVisible: at 0 6
        scroll: right
        assertVisible: at 4 6
        swipe: { direction: RIGHT }
        scroll: up
        assertVisible: at 0 3
        ! assertVisible: { text: Footer }
        ! scrollUntilVisible: { element: Footer, direction: UP, timeout: 500 }
        scrollUntilVisible: { element: Footer, centerElement: true }
        assertVisible: Footer
        assertVisible: at 0 2[78]";
    play(M, html, script);
}

#[test]
fn waiting() {
    let html = "<p id=spinner>Loading</p><div id=box style='width: 10px; height: 10px; transition: width 0.6s' ontransitionend=\"say('ended')\"></div>
        <button onclick=\"setTimeout(() => { spinner.textContent = spinner.textContent === 'Loading' ? 'Ready' : 'Loading' }, 400)\">Flip</button>
        <button onclick=\"box.style.width = '200px'\">Grow</button>";
    let script = "
        ! waitForVisible: { text: Ready }
        ! assertNotVisible: { text: Loading }
        ! extendedWaitUntil: { visible: Ready }
        ! extendedWaitUntil: { visible: Flip, notVisible: Loading }
        tapOn: Flip
        waitForVisible: Ready
        tapOn: Flip
        assertNotVisible: Ready
        tapOn: Flip
        extendedWaitUntil: { visible: Ready, notVisible: Loading, timeout: 20000 }
        tapOn: Grow
        waitForAnimationToEnd
        runFlow: { when: { visible: ended }, commands: [evalScript: output.still = true] }
        assertTrue: output.still";
    play(T, html, script);
}

#[test]
fn conditions_read_the_screen() {
    let script = "
        repeat: { while: { notVisible: count 3 }, commands: [tapOn: Count] }
        runFlow: { commands: [runFlow: { when: { visible: count 4 }, commands: [tapOn: Count] }] }
        assertVisible: count 3
        runFlow: { when: { visible: count 3 }, commands: [tapOn: Count] }
        assertVisible: count 4
        retry: { maxRetries: 3, commands: [tapOn: Count, assertVisible: { text: count 6, timeout: 500 }] }
        assertVisible: count 6";
    play(T, "<button onclick=\"say('count', window.n = (window.n ?? 0) + 1)\">Count</button>", script);
}

#[test]
fn screenshots_and_recordings() {
    let html = "<div id=tile style='width: 400px; height: 300px; background: #00f' onclick=\"style.background = '#0f0'\"></div>";
    let script = "
        startRecording: film
        takeScreenshot: whole
        takeScreenshot: { path: shots/tile, cropOn: { id: tile } }
        assertScreenshot: whole
        assertScreenshot: { path: shots/tile.png, cropOn: { id: tile } }
        ! assertScreenshot: { path: shots/tile } # pixels
        tapOn: { id: tile }
        ! assertScreenshot: { path: whole } # 75.00% alike
        assertScreenshot: { path: whole, thresholdPercentage: 70 }
        stopRecording
        ! stopRecording
        ! assertScreenshot: { path: none } # there is no image
        ! takeScreenshot: { path: x, cropOn: Nothing }
        startRecording: unfinished
        tapOn: { id: tile }";
    for played in play(T, html, script) {
        let files = played.files();
        let file = |name: &str| {
            files.iter().find(|file| file.ends_with(name)).unwrap_or_else(|| panic!("no {name} in {files:?}"))
        };
        let image = |name| image::open(file(name)).unwrap().into_rgb8();
        assert_eq!((image("whole.png").dimensions(), image("shots/tile.png").dimensions()), ((800, 600), (400, 300)));
        assert_eq!(image("shots/tile.png").get_pixel(200, 150).0, [0, 0, 255]);
        assert_ne!(image("whole_diff.png").get_pixel(200, 150), image("whole_diff.png").get_pixel(600, 500));
        for film in ["film.gif", "unfinished.gif"] {
            assert!(std::fs::read(file(film)).unwrap().starts_with(b"GIF8"));
        }
    }
}

#[test]
fn the_colour_scheme() {
    let html =
        "<style>p { display: none } @media (prefers-color-scheme: dark) { p { display: block } }</style><p>Night</p>";
    let script = "
        assertLightMode
        ! assertDarkMode # light mode
        setDarkMode: enabled
        assertVisible: Night
        assertDarkMode
        ! assertLightMode # dark mode
        toggleDarkMode
        assertNotVisible: Night
        toggleDarkMode
        assertVisible: Night
        setDarkMode: disabled
        assertNotVisible: Night";
    play(T, html, script);
}

#[test]
fn location_and_permissions() {
    let html = "<button onclick=\"navigator.geolocation.getCurrentPosition(
            ({ coords }) => say('at', coords.latitude, coords.longitude), () => say('refused'))\">Locate</button>
        <button onclick=\"navigator.permissions.query({ name: 'camera' }).then(({ state }) => say(state))\">Camera</button>";
    let script = "
        launchApp: { permissions: { all: allow } }
        setLocation: { latitude: 48.85, longitude: 2.35 }
        tapOn: Locate
        assertVisible: at 48.85 2.35
        travel: { points: ['48.85,2.35', '48.86,2.36'], speed: 9000 }
        tapOn: Locate
        assertVisible: at 48.86 2.36
        setPermissions: { permissions: { location: deny } }
        tapOn: Locate
        assertVisible: refused
        tapOn: Camera
        assertVisible: granted
        ! setLocation: { latitude: '${91}', longitude: 0 } # from -90 to 90";
    play(T, html, script);
}

#[test]
fn a_header_sets_the_viewport_for_its_own_flow() {
    for engine in engines_among(&["servo", "chromium"]) {
        let html = format!("{PAGE}<script>(onresize = () => say(innerWidth, innerHeight))()</script>");
        let server = Site::new().page("/", &html).serve();
        let steps = "\n- assertVisible: 360 640\n- runFlow: wide.helper.yaml\n- assertVisible: 360 640";
        let project = Project::new()
            .file("a.yaml", format!("viewport: 360x640\n{T}{steps}"))
            .file("wide.helper.yaml", "viewport: 900x500\ncommands: [assertVisible: 900 500]")
            .file("b.yaml", format!("{T}\n- assertVisible: 1280 800"));
        project.env("SITE", server.url("/")).test(&[".", "--engine", engine, "--workers", "1"]).exits(0);
    }
}

const SHOP: &str = "<style>.at { position: absolute; width: 100px; height: 30px }</style>
    <section id=outer><div id=inner><span>Deep</span></div><i>Beside</i></section>
    <button id='row[0]' onclick=\"say('row')\">Total (2) $9.50?</button>
    <p>Pick</p><button onclick=\"say('first')\">Pick</button><button onclick=\"say('second')\">Pick</button>
    <button data-testid=close aria-label='Close dialog' disabled>×</button>
    <input id=mail placeholder='Your e-mail'><input id=city value=Oslo>
    <div role=tab aria-selected=true>Current</div><div role=tab aria-selected=false>Other</div>
    <div id=square style='width: 60px; height: 61px'></div>
    <p id=long></p><script>long.textContent = 'word '.repeat(50)</script>
    <p style='display: none'>Hidden</p><p style='visibility: hidden'>Hidden</p>
    <div class=at style='left: 400px; top: 400px'>Anchor</div>
    <div class=at style='left: 410px; top: 410px'>Overlap</div>
    <div class=at style='left: 600px; top: 500px'>Beyond</div>
    <div class=at style='left: 0; top: 2000px'>Far down</div>";

#[test]
fn selector_keys_that_both_forms_share() {
    let script = "
        assertVisible: { contains: '(2) $9' }
        ! assertVisible: { contains: '(3)' }
        assertVisible: { testId: close, enabled: false }
        ! assertVisible: { testId: clos }
        ! assertVisible: { testId: close, enabled: true }
        assertVisible: { css: 'section > i' }
        ! assertVisible: { css: 'section > span' }
        assertVisible: { role: button, name: Close dialog }
        ! assertVisible: { role: link, name: Close dialog }
        ! assertVisible: { role: button, name: Close }
        assertVisible: { value: Oslo }
        ! assertVisible: { value: Osl }
        assertVisible: { text: Current, selected: true }
        ! assertVisible: { text: Other, selected: true }
        tapOn: { css: button, text: Pick, index: -1 }
        assertVisible: second
        tapOn: { css: button, text: Pick, index: 0, of: 2 }
        assertVisible: first
        ! assertVisible: { css: button, text: Pick, index: 2 }
        ! tapOn: { css: button, text: Pick, index: 0, of: 3 }
        assertVisible: { id: outer, containsChild: Beside }
        ! assertVisible: { id: outer, containsChild: { css: span } }
        assertVisible: { id: outer, containsDescendants: [Deep, Beside] }
        ! assertVisible: { id: inner, containsDescendants: [Deep, Beside] }
        assertVisible: { id: square, width: 60, height: 60, tolerance: 1 }
        ! assertVisible: { id: square, height: 60 }
        assertVisible: { id: square, traits: square }
        ! assertVisible: { id: square, traits: square text }
        assertVisible: { id: long, traits: long-text }
        ! assertVisible: { text: Deep, traits: long-text }
        assertVisible: { text: Beyond, below: Anchor, rightOf: Anchor }
        assertVisible: { text: Anchor, above: Beyond, leftOf: Beyond }
        ! assertVisible: { text: Beyond, above: Anchor }
        ! assertVisible: { text: Beyond, leftOf: Anchor }
        ! assertVisible: { text: Anchor, below: Beyond }
        ! assertVisible: { text: Anchor, rightOf: Beyond }
        assertVisible: Your e-mail
        ! assertVisible: { text: Hidden }";
    for header in [T, M] {
        play(header, SHOP, script);
    }
}

#[test]
fn tapsteps_selectors_are_literal_and_strict() {
    let script = "
        ! assertVisible: { text: deep }
        ! assertVisible: { text: 'De.*' }
        ! assertVisible: { id: 'out.*' }
        ! assertVisible: { id: close }
        assertVisible: Pick
        ! tapOn: { text: Pick } # 3
        assertVisible: quiet
        assertVisible: { text: Deep, childOf: { id: inner } }
        ! assertVisible: { text: Deep, childOf: { id: outer } }
        assertVisible: { id: outer, text: Deep }
        ! assertVisible: { text: Overlap, below: Anchor }
        assertVisible: Far down
        tapOn: Far down";
    play(T, SHOP, script);
}

#[test]
fn maestros_selectors_are_patterns_over_what_is_in_view() {
    let script = r"
        assertVisible: deep
        assertVisible: 'D(e)\1(?=p).'
        ! assertVisible: { text: Dee }
        assertVisible: { id: 'OUT.*' }
        assertVisible: { id: close dialog }
        tapOn: Pick
        assertVisible: first
        assertVisible: { text: Deep, childOf: { id: outer } }
        assertVisible: { text: Overlap, below: Anchor }
        ! assertVisible: { text: Far down }
        tapOn: { id: mail }
        inputText: ${'x'.repeat(53)}
        eraseText
        assertVisible: { value: xxx }";
    play(M, SHOP, script);
}

#[test]
fn r18_text_and_ids_with_punctuation_need_no_escaping() {
    let script = "
        tapOn: Total (2) $9.50?
        assertVisible: row
        launchApp
        assertVisible: quiet
        tapOn: { id: 'row[0]' }
        assertVisible: row
        ! tapOn: { text: Total (2) $9x50? }";
    for header in [T, M] {
        play(header, SHOP, script);
    }
}

#[test]
fn requests_do_not_share_the_browsers_cookies() {
    let script = "
        request: ${SITE}next
        openLink: /next";
    for played in play(T, "<script>document.cookie = 'page=1'</script>", script) {
        let cookies: Vec<_> =
            played.server.requests_to("/next").iter().map(|request| request.header("cookie").is_some()).collect();
        assert_eq!(cookies, [false, true]);
    }
}
