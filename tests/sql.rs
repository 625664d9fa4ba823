//! The `sql` step on SQLite, and on the PostgreSQL that `AIRSTEP_TEST_POSTGRES` names.

mod support;

use support::*;

const SQLITE: &str = "sqlite:data.db";
/// Temporary, so that tests on one server do not meet.
const TABLE: &str = "- sql: { exec: 'create temporary table notes (id integer primary key, title text, price double precision, done boolean)' }\n";

fn postgres() -> Option<String> {
    let url = std::env::var("AIRSTEP_TEST_POSTGRES").ok();
    if url.is_none() {
        skip("AIRSTEP_TEST_POSTGRES names no PostgreSQL server");
    }
    url
}

fn databases() -> impl Iterator<Item = String> {
    [SQLITE.to_owned()].into_iter().chain(postgres())
}

fn project(db: &str, steps: &str) -> Project {
    Project::new().file("a.yaml", format!("device: none\ndb: ${{DB}}\ncommands:\n{}", steps.trim_start())).env("DB", db)
}

fn test(db: &str, steps: &str) -> Run {
    project(db, steps).test(&["a.yaml"])
}

#[test]
fn params_are_coerced_and_values_keep_their_types() {
    let steps = r#"- sql:
    exec: insert into notes values ($1, $2, $3, $4), (2, $5, null, false)
    params: ["${'1'}", 007, "${2.5}", true, 1.10]
    assert: { rows: 2 }
- sql:
    query: select * from notes where id >= $1 order by id
    params: ["${1}"]
    assert: { rows: 2, first: { id: 1, title: 007, price: 2.5, done: true } }
    extract: { second: "$[1]", ids: "$[*].id" }
- assertTrue: { equals: ["${second} ${ids}", '{"id":2,"title":"1.10","price":null,"done":false} [1,2]'] }
- sql: { query: "select title from notes where price is null or price = $1", params: [null], assert: { rows: 1 } }"#;
    for db in databases() {
        test(&db, &format!("{TABLE}{steps}")).exits(0);
    }
}

#[test]
fn text_stays_text() {
    let text = r"\'); drop table notes; -- $2 é🙂 \\ '' $$";
    let steps = r#"- sql: { exec: "insert into notes (id, title) values (1, $1)", params: ["${TEXT}"] }
- sql: { query: select title from notes, assert: { first: { title: "${TEXT}" } } }
- sql:
    query: |
      select '<${TEXT}>' as "it's", -- that's all
        '${TEXT.replaceAll("'", "''")}' as doubled, ${"'whole'"} as code
    assert: { first: { "it's": "<${TEXT}>", doubled: "${TEXT}", code: whole } }"#;
    for db in databases() {
        project(&db, &format!("{TABLE}{steps}")).env("TEXT", text).test(&["a.yaml"]).exits(0);
    }
}

#[test]
fn each_wrong_expectation_and_statement_fails_with_its_reason() {
    let cases = [
        ("query: select 1 as n, assert: { rows: 2 }", "the row count is 1, not 2"),
        ("query: select 1 as n, assert: { first: { n: '1' } }", "the column n is not as expected"),
        ("query: select 1 as n, assert: { first: { m: null } }", "has no column m"),
        ("query: select * from notes, assert: { first: { id: 1 } }", "gave no rows"),
        ("query: select * from notes, extract: { id: '$[0].id' }", "matches nothing"),
        ("query: 'select 1 as n, 2 as n'", "two columns named `n`"),
        ("exec: delete from notes, assert: { rows: 1 }", "the row count is 0"),
        ("query: select * from nothing_here", "nothing_here"),
        ("query: select * from notes where id = $1 or id = $2, params: [1]", "parameters"),
        ("query: select * from notes where id = $1", "parameter"),
        ("query: select * from notes, retryUntil: { rows: 1 }, timeout: 900", "`retryUntil` did not hold"),
    ];
    for db in databases() {
        for (step, reason) in cases {
            test(&db, &format!("{TABLE}- sql: {{ {step} }}")).fails_at(2).says(reason);
        }
    }
}

#[test]
fn read_only_refuses_a_write_and_later_steps_still_work() {
    let table = format!("read_only_{}", std::process::id());
    let steps = format!(
        "- sql: {{ exec: create table {table} (n integer) }}
- sql: {{ exec: insert into {table} values (1), readOnly: true, optional: true }}
- sql: {{ query: select * from {table}, readOnly: true, assert: {{ rows: 0 }} }}
- sql: {{ exec: insert into {table} values (1), assert: {{ rows: 1 }} }}
- sql: {{ exec: drop table {table}, assert: {{ rows: 0 }} }}"
    );
    for db in databases() {
        assert_eq!(test(&db, &steps).exits(0).flows()[0]["steps"][1]["status"], "warned");
    }
}

#[test]
fn an_endless_query_times_out() {
    let query = "with recursive up(n) as (select 1 union all select n + 1 from up) select max(n) from up";
    for db in databases() {
        test(&db, &format!("{TABLE}- sql: {{ query: '{query}', timeout: 300 }}"))
            .fails_at(2)
            .says("no answer in 300 ms");
    }
}

#[test]
fn postgres_types_without_a_json_twin_are_text() {
    let Some(db) = postgres() else { return };
    let steps = r#"- sql:
    query: >
      select $1::uuid as id, $2::date + 1 as day, $3::jsonb as doc, 9.50::numeric as price, count(*) as n,
             12345678901234567890.12 as exact, array[1, null] as list, array['a,b'] as words
    params: [A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11, 2027-01-02, { a: [1] }]
    assert:
      first:
        { id: a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11, day: 2027-01-03, doc: { a: [1] }, price: 9.5, n: 1,
          exact: "12345678901234567890.12", list: [1, null], words: ["a,b"] }"#;
    test(&db, steps).exits(0);
}

#[test]
fn a_database_that_cannot_be_opened_is_named_without_its_password() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let steps = "- evalScript: console.log(DB)\n- sql: { query: select 1 }";
    let run =
        test(&format!("postgres://ada:hunter%402x@{closed}/app"), steps).fails_at(2).says("cannot open the database");
    assert!(!format!("{run}{}", run.report).contains("hunter"));
    test("mysql://localhost/app", steps).fails_at(2).says("`db` must be");

    let project = project(SQLITE, steps);
    project.test(&["a.yaml"]).fails_at(2).says("data.db does not exist");
    assert!(!project.path("data.db").exists());
}
