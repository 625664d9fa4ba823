use std::process::Command;

use airstep::config::yaml::Source;
use airstep::convert::curl::to_steps;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::support::*;

const TEXT: &str =
    r#"([a-z0-9 ]{1,4}|[!-/:-@\[-`{-~]|\$\{x\}|\\n|[\n\t\r\x01\x7f]|[é€Ж🙂\u{85}\u{2028}\u{feff}]){0,8}"#;

fn imported(command: &str) -> String {
    let conversion = to_steps(&Source::new("curl".as_ref(), command).unwrap(), &Default::default()).unwrap();
    assert_eq!(conversion.gaps, [], "{command}");
    conversion.text()
}

/// As browsers write a word for a POSIX shell.
fn quoted(word: &str) -> String {
    let is_special = |c: char| c.is_control() || "!'\u{feff}".contains(c);
    let escape = |c: char| if is_special(c) || c == '\\' { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    if word.contains(is_special) {
        format!("$'{}'", word.chars().map(escape).collect::<String>())
    } else {
        format!("'{word}'")
    }
}

fn json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        TEXT.prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "true|1|null|<<|~|".prop_map(Value::from),
        Just(Value::Null)
    ];
    leaf.prop_recursive(3, 12, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((TEXT, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// The arguments of curl after the address, and a query.
fn arguments() -> impl Strategy<Value = (Vec<String>, String)> {
    let pair = |option: &'static str| move |value: String| vec![option.to_owned(), value];
    let method = prop_oneof![Just(vec![]), "POST|PUT|PATCH|DELETE|OPTIONS".prop_map(pair("-X"))];
    let header = prop_oneof![
        "X-[A-Z][a-z]{6}(: [!-~]([ -~é]{0,9}[!-~])?|;)".prop_map(pair("-H")),
        "[a-z]{1,5}=[a-z0-9%]{1,5}".prop_map(pair("-b")),
        "[a-z]{1,5}:[ -~]{0,8}".prop_map(pair("-u")),
        "[A-Z][a-z/0-9]{1,8}".prop_map(pair("-A")),
    ];
    let body = prop_oneof![
        Just(vec![]),
        TEXT.prop_map(pair("--data-raw")),
        (TEXT, TEXT).prop_map(|(a, b)| vec![
            "-d".into(),
            format!("a={a}"),
            "--data-urlencode".into(),
            format!("b={b}c")
        ]),
        json().prop_map(|json| json.to_string()).prop_map(pair("--json")),
        json().prop_map(|json| vec![
            "-H".into(),
            "content-type: application/json".into(),
            "--data-binary".into(),
            format!("{json:#}")
        ]),
        TEXT.prop_map(|text| vec!["-G".into(), "--data-urlencode".into(), format!("q={text}c")]),
    ];
    let headers = prop::collection::vec(header, 0..4).prop_map(|mut headers| {
        headers.sort();
        headers.dedup_by(|left, right| left[0] == right[0] && left[0] != "-H");
        headers.concat()
    });
    (
        (method, headers, body).prop_map(|(method, headers, body)| [method, headers, body].concat()),
        "(\\?[a-z]=[a-z0-9$+,]{0,4}(%2F)?(&b\\[\\]=1)?)?",
    )
}

/// What the server saw, less what each client says of itself.
fn seen(request: &Request) -> (String, String, Vec<(String, String)>, String) {
    let own = |name: &str, value: &str| {
        name == "accept-encoding"
            || (name, value) == ("content-length", "0")
            || value.starts_with("curl/")
            || value.starts_with("airstep/")
    };
    let headers = request
        .headers
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()));
    let mut headers: Vec<_> = headers.filter(|(name, value)| !own(name, value)).collect();
    headers.sort();
    (request.method.clone(), request.query.to_lowercase(), headers, request.text())
}

fn bash(project: &Project, script: &str) -> Run {
    project.write("script.sh", script);
    let mut bash = Command::new("bash");
    bash.arg("script.sh")
        .current_dir(project.path(""))
        .env_clear()
        .env("LC_ALL", "C.UTF-8")
        .env("PATH", std::env::var("PATH").unwrap());
    run(bash.env("API_TOKEN", "t0k en"))
}

#[test]
fn curl_its_request_and_the_curl_of_that_all_send_the_same() {
    let (server, mut runner) = (Site::new().page("/echo", "").serve(), TestRunner::deterministic());
    let commands: Vec<_> = (0..200)
        .map(|_| {
            let (arguments, query) = arguments().new_tree(&mut runner).unwrap().current();
            let words = [server.url(&format!("/echo{query}"))].into_iter().chain(arguments).map(|word| quoted(&word));
            format!("curl -sSg {}", words.collect::<Vec<_>>().join(" \\\n  "))
        })
        .collect();
    let project = Project::new().file("all.txt", commands.join("\n"));
    bash(&project, &commands.join(" &&\n")).exits(0);
    project.write("all.flow.yaml", project.run(&["import", "curl", "all.txt"]).exits(0).stdout);
    project.run(&["test", "all.flow.yaml"]).exits(0);
    let again = project.run(&["export", "curl", "all.flow.yaml"]).exits(0).stdout;
    bash(&project, &again).exits(0);
    assert_eq!(imported(&again).matches("request:").count(), commands.len());

    let requests: Vec<_> = server.requests().iter().map(seen).collect();
    assert_eq!(requests.len(), 3 * commands.len());
    for (at, command) in commands.iter().enumerate() {
        assert_eq!(requests[at], requests[at + commands.len()], "as a flow: {command}");
        assert_eq!(requests[at], requests[at + 2 * commands.len()], "as curl again: {command}");
    }
}

#[test]
fn what_chrome_and_firefox_copy_gives_one_step_on_every_system() {
    let copies = [
        // Chrome, POSIX.
        "curl 'http://a.test/s?q=5%25&t\\[\\]=1' \\\n  -H 'content-type: application/json' \\\n  -b 'id=1; x=$y' \\\n  --data-raw $'{\"say\":\"it\\'s é 🙂\\u0021 \\\\\"hi\\\\\" & ^go\"}' \\\n  --compressed",
        // Firefox, POSIX.
        "curl 'http://a.test/s?q=5%25&t[]=1' --globoff -X POST -H 'content-type: application/json' -H 'Accept-Encoding: gzip, deflate, br, zstd' -H 'Cookie: id=1; x=$y' --data-raw $'{\"say\":\"it\\'s \\xe9 \\ud83d\\ude42\\041 \\\\\"hi\\\\\" & ^go\"}'",
        // Chrome, cmd.
        "curl ^\"http://a.test/s?q=5^%^25^&t^\\[^\\]=1^\" ^\r\n  -H ^\"content-type: application/json^\" ^\r\n  -b ^\"id=1; x=^$y^\" ^\r\n  --data-raw ^\"^{^\\^\"say^\\^\":^\\^\"it's ^é ^🙂^! ^\\^\\^\\^\"hi^\\^\\^\\^\" ^& ^^go^\\^\"^}^\"",
        // Older Chrome, cmd.
        "curl \"http://a.test/s?q=5^%^25&t^\\[^\\]=1\" ^\n  -H \"content-type: application/json\" ^\n  -H \"Cookie: id=1; x=^$y\" ^\n  --data-raw \"^{^\\^\"say^\\^\":^\\^\"it's ^é ^🙂^! ^\\^\\^\\^\"hi^\\^\\^\\^\" & ^^go^\\^\"^}\"",
        // Firefox, cmd.
        "curl.exe ^\"http://a.test/s?q=5^%^25&t^[^]=1^\" ^\n  --globoff ^\n  -X POST ^\n  -H ^\"content-type: application/json^\" ^\n  -H ^\"Cookie: id=1; x=\\$y^\" ^\n  --data-raw ^\"{\\\"say\\\":\\\"it's ^é ^🙂^! \\\\\\\"hi\\\\\\\" & ^^go\\\"}^\"",
    ];
    let step = "- request:\n    method: POST\n    url: http://a.test/s?q=5%25&t[]=1\n    headers: { Cookie: id=1; x=$y }\n    json: { say: it's é 🙂! \"hi\" & ^go }\n";
    for copy in copies {
        assert_eq!(imported(copy), step, "{copy}");
    }
    assert!(
        imported("curl ^\"http://a.test^\" --data-raw ^\"a^\n\nb^\" &\ncurl ^\"http://b.test^\"")
            .contains("body: \"a\\nb\"\n- request: { url: http://b.test }")
    );
}

#[test]
fn variables_stay_variables_in_both_directions() {
    let server = Site::new().page("/api/me", "").serve();
    assert!(imported("curl $HOST/me -H \"X-Key: ${API_TOKEN}\" -d '${not}'").contains("url: ${HOST}/me"));
    let flow = format!(
        "env: {{ API_TOKEN: written-secret, WHO: \"a'b $(touch x)\" }}\nhttp: {{ baseUrl: '{}', headers: {{ X-Key: '${{API_TOKEN}}' }} }}\ncommands:\n  - request: {{ url: /me, query: {{ t: '${{API_TOKEN}}' }}, json: {{ who: '${{WHO}}' }} }}",
        server.url("/api")
    );
    let project = Project::new().file("me.flow.yaml", flow);
    bash(
        &project,
        &project
            .run(&["export", "curl", "me.flow.yaml"])
            .exits(0)
            .never_says("written-secret")
            .says("API_TOKEN")
            .stdout,
    )
    .exits(0);
    let request = &server.requests()[0];
    assert_eq!((request.header("x-key"), request.field("t").as_deref()), (Some("t0k en"), Some("t0k en")));
    assert_eq!((&*request.method, &*request.text()), ("GET", r#"{"who":"a'b $(touch x)"}"#));
}

#[test]
fn a_variable_of_the_shell_stays_text_inside_json() {
    let server = Site::new().page("/", "").serve();
    let flow = format!("- request: {{ url: '{}', json: {{ say: 'is ${{SAY}}' }} }}", server.url("/"));
    let project = Project::new().file("a.flow.yaml", flow);
    let script = project.run(&["export", "curl", "a.flow.yaml"]).exits(0).stdout;
    let say = "a\",\"admin\":\"\\n & \t\r\n";
    bash(&project, &format!("SAY={}\n{script}", quoted(say))).exits(0);
    let sent: Value = serde_json::from_str(&server.requests()[0].text()).unwrap();
    assert_eq!(sent, serde_json::json!({ "say": format!("is {say}") }));
}

#[test]
fn what_pasting_adds_to_a_command_changes_nothing() {
    let step = imported("curl http://a.test -d a=1");
    for pasted in
        ["curl http://a.test ^  \n -d a=1", "curl http://a.test \\ \n -d a=1", "```sh\ncurl http://a.test -d a=1\n```"]
    {
        assert_eq!(imported(pasted), step, "{pasted}");
    }
    let project = Project::new();
    project.run(&["import", "curl", "curl http://a.test -b id=1"]).exits(0).says("the header Cookie is written out");
    project.run(&["import", "curl", &format!("curl{}", " a.test".repeat(1000))]).exits(2).says("more than 1000 words");
}

#[test]
fn what_origins_shows_is_sent_to_that_origin_alone_or_listed() {
    let [site, other] = crate::site::serve();
    let flow = |entrance: &str, urls: &[String]| {
        let steps: String = urls.iter().map(|url| format!("- request: {url}\n")).collect();
        format!("origins: {{ '{}': {entrance} }}\ncommands:\n{steps}", site.url(""))
    };
    let entrance = "{ basicAuth: { username: ada, password: hunter2 }, headers: { X-Tenant: north } }";
    let project = Project::new()
        .file("a.flow.yaml", flow(entrance, &[site.url("/gate"), site.url("/away"), other.url("/")]))
        .file("b.flow.yaml", flow("{ clientCertificate: a.pem }", &[site.url("/")]))
        .file("c.flow.yaml", flow(entrance, &["${BASE}/gate".into()]));
    let script = project.run(&["export", "curl", "a.flow.yaml"]).exits(0).never_says("hunter2").stdout;
    bash(&project, &format!("BASIC_AUTH_PASSWORD=hunter2\n{script}")).exits(0).says("Inside north");
    assert_eq!(other.requests().len(), 1);
    assert_eq!((other.requests()[0].header("x-tenant"), other.requests()[0].header("authorization")), (None, None));
    project.run(&["export", "curl", "b.flow.yaml"]).exits(1).says("`clientCertificate`");
    project.run(&["export", "curl", "c.flow.yaml"]).exits(1).says("cannot tell whether");
}

#[test]
fn a_form_arrives_as_curl_sends_it() {
    let server = Site::new().page("/", "").serve();
    let command = format!("curl -s {} -F 'a=b c' -F 'f=@note.txt' -F 'g=\"x;y\";type=text/csv'", server.url("/"));
    let project = Project::new().file("note.txt", "one\ntwo\n");
    bash(&project, &command).exits(0);
    project.write("form.flow.yaml", project.run(&["import", "curl", &command]).exits(0).stdout);
    project.run(&["test", "form.flow.yaml"]).exits(0);
    let body = |request: &Request| {
        request.text().replace(request.header("content-type").unwrap().split_once('=').unwrap().1, "")
    };
    assert_eq!(body(&server.requests()[0]), body(&server.requests()[1]));
}

#[test]
fn what_a_request_cannot_do_is_listed_and_stops_the_flow_before_it_sends() {
    let (server, project) = (Site::new().page("/", "").serve(), Project::new());
    for (more, reason) in [
        ("--digest", "--digest has no"),
        ("-d @absent", "cannot read absent"),
        ("-b jar.txt", "file of cookies"),
        ("-X purge", "in capitals"),
    ] {
        let run = project
            .run(&["import", "curl", &format!("\ncurl {} {more}", server.url("/"))])
            .exits(1)
            .says("command:2:")
            .says(reason);
        project.write("a.flow.yaml", run.stdout);
        project.test(&["a.flow.yaml"]).fails_at(1);
    }
    assert!(server.requests().is_empty());
    project.run(&["import", "curl", "curl 'http://a.test"]).exits(2).says("never closed");
    project.run(&["import", "curl", "curl http://a.test -d \"$(date)\""]).exits(2).says("cannot run a command");
    project.run(&["import", "curl", "wget http://a.test"]).exits(2).says("found no curl command");
    project.write("b.flow.yaml", "- request: http://a.test/${1 + 1}");
    bash(&project, &project.run(&["export", "curl", "b.flow.yaml"]).exits(1).says("b.flow.yaml:1:").stdout).exits(1);
}

#[test]
fn any_pasted_text_gives_valid_steps_or_an_error() {
    let pieces =
        r#"curl ( |\n|\^|"|'|\\|\$'?|\$\{?A\}?|%ABC%|-[dHFbGu]|--json|--url-query|[xu07{}\[\]:;=@&>#é]|a\.test){0,14}"#;
    TestRunner::deterministic()
        .run(&pieces, |text| {
            let fence = airstep::config::Fence::around(Vec::<&str>::new());
            if let Ok(conversion) = to_steps(&Source::new("curl".as_ref(), &text).unwrap(), &fence) {
                let mut loader = airstep::flow::Loader::default();
                let flow = loader.load_text("flow".as_ref(), &conversion.text());
                prop_assert!(flow.is_some(), "{}", loader.diagnostics);
            }
            Ok(())
        })
        .unwrap();
}
