use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::playwright::{assert_playwright_agrees, expect_failures};
use crate::site;
use crate::support::*;

const START: &str = "import { test, expect } from '@playwright/test';\n";

/// A project with a test for each chosen line of statements.txt, and whether each passes, by its title.
fn statements(is_chosen: impl Fn(&str) -> bool) -> (Project, [Server; 2], BTreeMap<String, bool>) {
    let servers = site::serve();
    let mut spec = format!(
        "{START}test.use({{ baseURL: '{}' }});\ntest.beforeEach(({{ page }}) => page.goto('/'));\n",
        servers[0].url("")
    );
    let mut verdicts = BTreeMap::new();
    for (title, passes, code) in site::cases("statements.txt").into_iter().filter(|(.., code)| is_chosen(code)) {
        let (options, code) =
            code.strip_prefix("use").and_then(|rest| rest.split_once(" => ")).unwrap_or(("({})", code.as_str()));
        let mark = if passes { "" } else { "/* fail */" };
        spec += &format!(
            "test.describe(() => {{ test.use{options}; test('{title}', async ({{ page, request }}) => {{ {mark} {code} }}); }});\n"
        );
        verdicts.insert(title, passes);
    }
    (Project::new().file("specs/all.spec.ts", spec), servers, verdicts)
}

fn assert_imports_agree(engine: &str, is_chosen: impl Fn(&str) -> bool) {
    let (project, _servers, verdicts) = statements(is_chosen);
    project.run(&["import", "playwright", "specs", "--out", "flows"]).exits(0);
    let run = project.test(&["flows", "--engine", engine, "--timeout", "1000", "--workers", "4"]);
    let wrong = verdicts
        .iter()
        .filter(|(title, passes)| run.flow(title)["status"] != if **passes { "passed" } else { "failed" });
    let wrong: Vec<_> = wrong.map(|(title, _)| format!("{title}: {}", run.flow(title)["status"])).collect();
    assert!(wrong.is_empty(), "on {engine}: {wrong:?}\n{run}");
}

/// Whether a statement needs no more than page.html, and so runs on every engine.
fn is_basic(code: &str) -> bool {
    !code.contains("'/more'") && !code.contains("'/gate'")
}

#[test]
fn imported_tests_have_playwrights_verdicts() {
    any_engine().into_iter().for_each(|engine| assert_imports_agree(engine, is_basic));
}

#[test]
fn imported_routes_events_and_options_have_playwrights_verdicts() {
    engine("chromium").into_iter().for_each(|engine| assert_imports_agree(engine, |code| !is_basic(code)));
}

#[test]
#[ignore = "slow; scripts/long.sh runs it"]
fn imported_tests_have_those_verdicts_on_every_engine() {
    for engine in engines() {
        assert_imports_agree(engine, is_basic);
    }
}

#[test]
#[ignore = "slow; scripts/long.sh runs it"]
fn those_verdicts_are_still_playwrights() {
    let (project, _servers, verdicts) = statements(|_| true);
    // A failure that Playwright expects costs it no new browser.
    project.write("specs/all.spec.ts", project.read("specs/all.spec.ts").replace("/* fail */", "test.fail();"));
    assert_playwright_agrees(&project, "specs", &verdicts, &[]);
}

#[test]
#[ignore = "slow; scripts/long.sh runs it"]
fn imported_tests_keep_their_verdicts_when_exported_again() {
    let (project, _servers, verdicts) = statements(is_basic);
    project.write("config.yaml", "timeout: 1500");
    project.run(&["import", "playwright", "specs", "--out", "flows"]).exits(0);
    project.run(&["export", "playwright"]).exits(0);
    expect_failures(&project, &verdicts);
    assert_playwright_agrees(&project, "exports", &verdicts, &[]);
}

#[test]
fn helpers_page_objects_fixtures_and_loops_become_plain_steps() {
    let project = Project::new()
        .file("playwright.config.ts", "export default require('@playwright/test').defineConfig({ retries: os.cpus(), use: { baseURL: 'http://app.test/shop/', testIdAttribute: 'data-qa' } });")
        .file("tsconfig.json", "{ // Aliases.\n \"compilerOptions\": { \"paths\": { \"@pages/*\": [\"pages/*\"] } } }")
        .file("users.json", r#"[{ "name": "Ada" }, { "name": "Bo ${x}" }]"#)
        .file("pages/base.js", "exports.Base = class { constructor(page) { this.page = page; } open(path = '') { return this.page.goto(path); } };")
        .file(
            "pages/login.ts",
            "import { Base } from './base';
             export default class Login extends Base {
               readonly unused = this.page.locator(':near(b)');
               get user() { return this.page.getByTestId('user'); }
               async signIn({ name }: { name: string }) { await super.open('login'); await this.user.fill(name + process.env.SUFFIX); }
             }",
        )
        .file(
            "tests/fixtures.ts",
            "import { test as base } from '@playwright/test';
             import Login from '@pages/login';
             export const test = base.extend<{ login: Login }>({
               login: async ({ page }, use) => { await use(new Login(page)); await page.getByText('Leave').click(); },
             });",
        )
        .file(
            "tests/sign-in.spec.ts",
            "\u{feff}import { test } from './fixtures';\r\nimport users from '../users.json';
             test.describe('Sign in', { tag: '@auth' }, () => {
               test.afterEach(async ({ page }) => page.reload());
               for (let i = 0; i < users.length; i++) test(`user ${i}`, async ({ login }) => { await login.signIn(users[i]); });
               test.skip('later', async () => {});
               test('elsewhere', async ({ browserName }) => { test.skip(browserName !== 'webkit'); });
             });",
        );
    project
        .run(&["import", "playwright", "tests", "--out", "flows"])
        .exits(0)
        .says("`Sign in › later` is skipped")
        .says("2 of 2 flows are whole");
    let flow = r#"# From sign-in.spec.ts:5
name: Sign in › user 1
tags: [auth]
params: { BASE: { default: http://app.test/shop } }
appId: ${BASE}
viewport: 1280x720
commands:
  - openLink: ${BASE}/login
  - fill: { locator: "[data-qa=\"user\"]", with: "Bo \\${x}${SUFFIX}" }
after:
  - reload
  - tapOn: { locator: { text: Leave } }
"#;
    assert_eq!(project.read("flows/sign-in/sign-in-user-1.flow.yaml"), flow);
    assert!(project.read("flows/sign-in/sign-in-user-0.flow.yaml").contains("Ada${SUFFIX}"));
    project.run(&["validate", "flows"]).exits(0);
}

#[test]
fn what_is_not_translated_is_listed_with_its_line_and_fails_the_flow() {
    let in_test = |code: &str| format!("test('t', async ({{ page, context }}) => {{\n{code}\n}});");
    let around = |code: &str| format!("\n{code}\ntest('t', async () => {{}});");
    let specs = [
        in_test("await expect(page.locator('p')).toHaveScreenshot();"),
        in_test("if (await page.locator('p').isVisible()) await page.click('p');"),
        in_test("await page.locator('p').click({ button: 'right' });"),
        in_test("await page.locator('p').click().catch(() => {});"),
        in_test("await page.locator('li:nth-match(a, 2)').click();"),
        in_test("try { await page.click('p'); } catch {}"),
        in_test("await Promise.all([page.waitForURL('/a'), page.click('p')]);"),
        in_test("const later = page.waitForURL('http://a/');"),
        in_test("await context.clearCookies();"),
        in_test("await missing(page);"),
        in_test("await expect.poll(() => 1).toBe(2);"),
        in_test("await page.setInputFiles('input', 'absent.txt');"),
        in_test("await page.keyboard.press('NoSuchKey');"),
        in_test("const loop = () => loop(); loop();"),
        in_test("for (;;) {}"),
        in_test("test.fail();"),
        in_test("await page.waitForEvent('popup');"),
        in_test("let hit = false; await page.route('**/a', (route) => { hit = true; route.abort(); });"),
        in_test("await page.route('**/a', (route) => route.continue());"),
        in_test("await page.route(/a/, (route) => route.abort());"),
        in_test("page.on('dialog', (dialog) => console.log(dialog.message()));"),
        in_test("await page.clock.fastForward(1000);"),
        around("test.use({ storageState: 'absent.json' });"),
        in_test("await context.newPage();"),
        in_test("await new (class { @retry async go() {} })().go();"),
        around("startServer();"),
        around("import './hooks';"),
        around("test.use({ page: async ({ page }, use) => { await use(page); throw new Error(); } });"),
        "const own = test.extend({ guard: [require('guards').strict(), { auto: true }] });\nown('t', async () => {});"
            .into(),
        around("test.beforeAll(async ({ browser }) => { await browser.newPage(); });"),
        "\nfor (const row of require('csv').read()) test(row, async () => {});".into(),
    ];
    let project = Project::new();
    for (at, spec) in specs.iter().enumerate() {
        project.write(&format!("specs/{at}.spec.ts"), format!("{START}{spec}"));
    }
    let mut import =
        project.run(&["import", "playwright", "specs", "--out", "flows"]).exits(1).says("0 of 31 flows are whole");
    for at in 0..specs.len() {
        import = import.says(&format!("not translated: specs/{at}.spec.ts:3: "));
    }
    let run = project.test(&["flows"]).exits(1);
    assert!(run.flows().len() == specs.len() && run.flows().iter().all(|flow| flow["status"] == "failed"), "{run}");

    let stale =
        in_test("const before = await page.locator('p').count(); await page.click('p');\nexpect(before).toBe(1);");
    project.write("stale.spec.ts", format!("{START}{stale}"));
    project
        .run(&["import", "playwright", "stale.spec.ts"])
        .exits(1)
        .says("stale.spec.ts:4: this checks what the page showed before");
}

#[test]
fn a_negated_comparison_fails_on_what_is_no_number() {
    let spec = |json| format!("{START}test('t', () => expect(JSON.parse('{json}').n).not.toBeGreaterThan(5));");
    let project = Project::new().file("specs/low.spec.ts", spec(r#"{"n":1}"#)).file("specs/NONE.SPEC.TS", spec("{}"));
    project.run(&["import", "playwright", "specs", "--out", "flows"]).exits(0).says("2 of 2 flows");
    project.test(&["flows/low.flow.yaml"]).exits(0);
    project.test(&["flows/NONE.SPEC.flow.yaml"]).fails_at(1);
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_its_line() {
    let project = Project::new()
        .file("a.spec.ts", format!("{START}test('t', () => {{ await await }});"))
        .file("deep.spec.ts", "(".repeat(200_000))
        .file("none.spec.ts", "");
    project.run(&["import", "playwright", "a.spec.ts"]).exits(2).says("a.spec.ts:2:");
    project.run(&["import", "playwright", "deep.spec.ts"]).exits(2).says("nest more than");
    project.run(&["import", "playwright", "none.spec.ts"]).exits(2).says("found no test");
    project.run(&["import", "playwright", "absent"]).exits(2).says("cannot read absent");
}

#[test]
#[ignore = "needs a checkout of microsoft/playwright, named by AIRSTEP_TEST_PLAYWRIGHT; scripts/long.sh runs it"]
fn nine_tenths_of_playwrights_todomvc_example_are_translated() {
    let Some(checkout) = std::env::var_os("AIRSTEP_TEST_PLAYWRIGHT").map(PathBuf::from) else {
        return skip("AIRSTEP_TEST_PLAYWRIGHT names no checkout of microsoft/playwright");
    };
    let project = Project::new();
    let run = project.run(&[
        "import",
        "playwright",
        checkout.join("examples/todomvc/tests").to_str().unwrap(),
        "--out",
        "flows",
    ]);
    let summary = run.stderr.lines().find(|line| line.contains("statements translated")).unwrap();
    let numbers: Vec<usize> = summary.split(' ').filter_map(|word| word.parse().ok()).collect();
    eprintln!("{summary}");
    assert!(numbers[1] >= 100 && numbers[0] * 10 >= numbers[1] * 9, "{run}");
    assert_eq!(run.stderr.matches("not translated: ").count(), numbers[1] - numbers[0], "{run}");
    project.run(&["validate", "flows"]).exits(0);
}
