//! One case for each row of a file, as spreadsheets and people save them.

use super::*;

const ROWS: [&str; 2] = ["José|007|Milk, \"fresh\"", "Bob|12|"];
const STEPS: [&str; 1] = ["evalScript: ${console.log([firstName, zip, note].join('|'))}"];

fn run_on(name: &str, content: &[u8], options: &str) -> Run {
    let header = format!("data: {{ file: {name}, {options} }}");
    Project::new().file(name, content).file("a.yaml", flow_with(&header, &STEPS)).test(&["a.yaml"])
}

#[test]
fn a_table_gives_the_same_cases_however_it_was_saved() {
    let clean = "firstName,zip,note\nJosé,007,\"Milk, \"\"fresh\"\"\"\nBob,12,\n";
    let semicolons = "First Name;ZIP;Note;\r\nJosé;=\"007\";\"Milk, \"\"fresh\"\"\";\r\n;;;\r\nBob;12;;\r\n;;;";
    let tabs = "\u{feff}first_name\tzip\tnote\rJosé\t007\tMilk, \"fresh\"\rBob\t12";
    let json = r#"[{"firstName": "José", "zip": "007", "note": "Milk, \"fresh\""}, {"zip": 12, "firstName": "Bob", "note": null}]"#;
    let files: [(&str, Vec<u8>, &str); 12] = [
        ("a.csv", clean.into(), ""),
        ("a.CSV", format!("\u{feff}{semicolons}").into(), ""),
        ("a.csv", format!("sep=;\n{semicolons}").into(), ""),
        ("a.txt", tabs.encode_utf16().flat_map(u16::to_le_bytes).collect(), ""),
        ("a.csv", encoding_rs::WINDOWS_1252.encode(clean).0.into(), "encoding: windows-1252"),
        ("a.csv", "note, zip , firstName\n \n\"Milk, \"\"fresh\"\"\" , \"007\", José \n, 12, Bob".into(), ""),
        ("a.csv", format!("Customers,,\nExported,2027-01-02,\n,,\n{clean}").into(), ""),
        ("a.csv", format!("Customers\n{clean}").into(), ""),
        ("a.csv", format!("Who,Where,What\n{clean}Total,19,\n").into(), "headerLine: 2, lastLine: -2"),
        ("a.csv", clean.replace("note\n", "note\n,digits,\n").into(), "firstLine: 3"),
        ("a.json", format!("\u{feff}{json}").into(), ""),
        ("a.jsonl", json.trim_matches(['[', ']']).replace("}, {", "}\n{").into(), ""),
    ];
    for (name, content, options) in files {
        let run = run_on(name, &content, options);
        assert!(run.code == Some(0), "{}\n{run}", String::from_utf8_lossy(&content));
        assert_eq!(run.flows().iter().map(|flow| log_of(flow, 0)).collect::<Vec<_>>(), ROWS);
    }
}

#[test]
fn a_table_that_is_ambiguous_or_empty_is_refused_with_its_line() {
    let files: [(&str, &[u8], &str); 10] = [
        ("a.csv", b"firstName,zip,note\n\nAda,1,Milk, eggs\n", "a.csv:3 has a value in column 4"),
        ("a.csv", b"firstName,zip,note\nAda,1,\"Milk\nBob,2,Tea\n", "a.csv:2 has a quote that is not closed"),
        ("a.csv", b"firstName,zip,note\nAda,1,a\nBob,2,b\nTotal,3,\n", "a.csv:4 looks like a row of totals"),
        ("a.csv", b"firstName,zip,note\n,digits,\nAda,1,a\n", "a.csv:2 looks like a row of units"),
        ("a.csv", b"firstName,First Name\nAda,Bob\n", "has both the columns"),
        ("a.csv", b"firstName,zip,note\n,,\n", "has no rows"),
        ("a.csv", b"firstName\nJos\xe9\n", "encoding: windows-1252"),
        ("a.xlsx", b"PK", "CSV UTF-8"),
        ("a.json", b"[{\"zip\": 1},\n]", "a.json:2 is not a JSON list"),
        ("a.json", b"{\"rows\": [{\"zip\": 1}]}", "has its list under `rows`"),
    ];
    for (name, content, words) in files {
        run_on(name, content, "").exits(2).says(words);
    }
}

#[test]
fn each_row_is_a_case_of_its_own_in_reports_and_shards() {
    let project = Project::new()
        .file("users.csv", "password,user,age\nhunter-22,ada,36\nhunter-33,bob,17\nhunter-44,eve,50")
        .file("adult.yaml", "data: users.csv\nparams: { age: { required: true } }\ncommands:\n  - evalScript: console.log(password)\n  - assertTrue: age >= 18")
        .file("named.yaml", "appId: x\nname: Hello ${user}\ndata: users.csv\nenv: { user: nobody }\n---\n- assertTrue: ${user != 'nobody'}");
    let run = project.test(&["."]).exits(1).says("5 passed, 1 failed");
    assert!(run.flow("adult [2: bob]")["passed"] == false && run.flow("Hello eve [3]")["row"] == 3, "{run}");
    assert!(!run.report.to_string().contains("hunter-"));
    assert_eq!(project.test(&[".", "--shard", "1/2"]).flows().len(), 3);

    project.write("calls.yaml", "- runFlow: adult.yaml");
    project.test(&["calls.yaml"]).exits(2).says("a flow with `data` cannot be called");
    project.write("twin.yaml", "data: users.csv\ncommands:\n  - assertTrue: ${AGE}");
    project.test(&["twin.yaml", "-e", "AGE=1"]).exits(1).says("AGE is both a variable and");
}
