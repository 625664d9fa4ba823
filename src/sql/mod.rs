//! The `sql` step's databases: PostgreSQL and SQLite.

mod postgres;
mod sqlite;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Instant;

use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use regex::Regex;
use serde_json::{Map, Value as Json};
use sqlx::{Column, Either, PgConnection, Row, SqliteConnection};

use crate::config::yaml::Node;
use crate::guard::{Cause, Network};

const MAX_ROWS: usize = 100_000;

#[derive(Debug, thiserror::Error)]
pub enum SqlError {
    #[error("`db` must be a postgres:// or postgresql:// address, or sqlite:PATH")]
    Address,
    #[error("cannot open the database: {}", reason(.0))]
    Connect(sqlx::Error),
    #[error("cannot open the database: {0}: {1}")]
    Host(String, Cause),
    #[error("the SQLite file {} does not exist", .0.display())]
    NoFile(PathBuf),
    #[error("the statement failed: {}", reason(.0))]
    Statement(#[from] sqlx::Error),
    #[error("the statement has {wanted} parameters, but `params` gives {given}")]
    ParamCount { wanted: usize, given: usize },
    #[error("PostgreSQL cannot store the NUL character that a parameter holds")]
    Nul,
    #[error("the query gave more than {MAX_ROWS} rows; use LIMIT or count(*)")]
    TooManyRows,
    #[error("the query gives two columns named `{0}`; rename one with AS")]
    RepeatedColumn(String),
}

fn reason(error: &sqlx::Error) -> String {
    error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    Postgres(String),
    /// `None` is a database in memory.
    Sqlite(Option<PathBuf>),
}

impl Address {
    /// An SQLite path is relative to `folder`.
    pub fn parse(db: &str, folder: &Path) -> Result<Self, SqlError> {
        let (scheme, rest) = db.trim().split_once(':').ok_or(SqlError::Address)?;
        match (scheme.to_lowercase().as_str(), rest.strip_prefix("//").unwrap_or(rest)) {
            ("postgres" | "postgresql", _) => Ok(Self::Postgres(db.trim().into())),
            ("sqlite", ":memory:") => Ok(Self::Sqlite(None)),
            ("sqlite", path) if !path.is_empty() => Ok(Self::Sqlite(Some(folder.join(path)))),
            _ => Err(SqlError::Address),
        }
    }
}

pub struct Statement<'a> {
    pub text: &'a str,
    pub params: &'a [Node],
    pub read_only: bool,
    /// The database itself gives up then, so that nothing is committed after the step has failed.
    pub deadline: Instant,
}

impl Statement<'_> {
    /// Rounded up, so that a database that gives up has reached the deadline. PostgreSQL takes 0 for no limit.
    fn millis_left(&self, now: Instant) -> u128 {
        self.deadline.saturating_duration_since(now).as_millis() + 1
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// One object each.
    pub rows: Vec<Json>,
    pub affected: u64,
}

pub enum Connection {
    Postgres(PgConnection),
    Sqlite(SqliteConnection),
}

impl Connection {
    /// `may_create` lets an SQLite file be made.
    pub async fn open(address: &Address, may_create: bool, network: &Network) -> Result<Self, SqlError> {
        match address {
            Address::Postgres(url) => postgres::open(url, network).await.map(Self::Postgres),
            Address::Sqlite(path) => sqlite::open(path.as_deref(), may_create).await.map(Self::Sqlite),
        }
    }

    pub async fn run(&mut self, statement: &Statement<'_>) -> Result<Outcome, SqlError> {
        match self {
            Self::Postgres(connection) => postgres::run(connection, statement).await,
            Self::Sqlite(connection) => sqlite::run(connection, statement).await,
        }
    }

    /// Whether it can be used after an error. PostgreSQL's may be inside a failed transaction.
    pub fn survives_errors(&self) -> bool {
        matches!(self, Self::Sqlite(_))
    }

    pub async fn close(self) {
        // The flow's verdict does not depend on a polite goodbye.
        let _ = match self {
            Self::Postgres(connection) => sqlx::Connection::close(connection).await,
            Self::Sqlite(connection) => sqlx::Connection::close(connection).await,
        };
    }
}

async fn collect<Done, R: Row>(
    mut results: BoxStream<'_, Result<Either<Done, R>, sqlx::Error>>,
    affected: fn(&Done) -> u64,
    value: fn(&R, usize) -> Result<Json, sqlx::Error>,
) -> Result<Outcome, SqlError> {
    let mut outcome = Outcome::default();
    while let Some(result) = results.try_next().await? {
        match result {
            Either::Left(done) => outcome.affected += affected(&done),
            Either::Right(_) if outcome.rows.len() == MAX_ROWS => return Err(SqlError::TooManyRows),
            Either::Right(row) => {
                let mut object = Map::new();
                for column in row.columns() {
                    let value = value(&row, column.ordinal())?;
                    // `select *` over a join repeats the key, with the same value.
                    if object.insert(column.name().into(), value.clone()).is_some_and(|earlier| earlier != value) {
                        return Err(SqlError::RepeatedColumn(column.name().into()));
                    }
                }
                outcome.rows.push(object.into());
            }
        }
    }
    Ok(outcome)
}

/// Whether what follows this start of a statement is part of a string.
pub fn ends_inside_string(start: &str) -> bool {
    static QUOTING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"--[^\n]*|/\*(?s:.*?)\*/|"[^"]*"|'[^']*'?"#).unwrap());
    let last = QUOTING.find_iter(start).last().map_or("", |found| found.as_str());
    last.strip_prefix('\'').is_some_and(|inside| !inside.ends_with('\''))
}

/// A scalar as typed, and a list or mapping as JSON. `None` for null.
fn param_text(param: &Node) -> Option<String> {
    (!param.is_null()).then(|| param.text().map_or_else(|| param.to_json(), str::to_owned))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_database_is_never_told_to_give_up_before_the_deadline() {
        let now = Instant::now();
        let left = |deadline| Statement { text: "", params: &[], read_only: false, deadline }.millis_left(now);
        assert_eq!(left(now + Duration::from_micros(299_900)), 300);
        assert_eq!(left(now - Duration::from_millis(5)), 1);
    }
}
