//! SQLite.

use std::path::Path;
use std::time::Instant;

use serde_json::Value as Json;
use sqlx::sqlite::{SqliteConnectOptions, SqliteQueryResult, SqliteRow};
use sqlx::{
    AssertSqlSafe, Column, ConnectOptions, Either, Executor, Row, SqlSafeStr, SqliteConnection, Statement as _,
    TypeInfo, ValueRef,
};

use super::{Outcome, SqlError, Statement, collect, param_text};

pub async fn open(path: Option<&Path>, may_create: bool) -> Result<SqliteConnection, SqlError> {
    if let Some(path) = path.filter(|path| !may_create && !path.exists()) {
        return Err(SqlError::NoFile(path.into()));
    }
    let options =
        SqliteConnectOptions::new().filename(path.unwrap_or(":memory:".as_ref())).create_if_missing(may_create);
    options.connect().await.map_err(SqlError::Connect)
}

pub async fn run(connection: &mut SqliteConnection, statement: &Statement<'_>) -> Result<Outcome, SqlError> {
    let deadline = statement.deadline;
    connection.lock_handle().await?.set_progress_handler(10_000, move || Instant::now() < deadline);
    let wait = statement.millis_left(Instant::now());
    let settings = format!("PRAGMA query_only = {}; PRAGMA busy_timeout = {wait}", statement.read_only);
    connection.execute(AssertSqlSafe(settings)).await?;

    let text = AssertSqlSafe(statement.text).into_sql_str();
    // SQLite takes a missing parameter for NULL. Several statements cannot be counted, as one may depend on another.
    if !statement.text.trim_end().trim_end_matches(';').contains(';')
        && let Some(Either::Right(wanted)) = connection.prepare(text.clone()).await?.parameters()
        && wanted != statement.params.len()
    {
        return Err(SqlError::ParamCount { wanted, given: statement.params.len() });
    }
    let mut query = sqlx::query(text);
    for param in statement.params {
        query = match param.literal().and_then(|literal| serde_json::from_str(literal).ok()) {
            Some(Json::Bool(flag)) => query.bind(flag),
            Some(Json::Number(number)) if number.is_i64() => query.bind(number.as_i64()),
            // Bound as a number, `1.10` would reach a text column as `1.1`.
            Some(Json::Number(number)) if param.key() == number.to_string() => query.bind(number.as_f64()),
            _ => query.bind(param_text(param)),
        };
    }
    let before = total_changes(connection).await?;
    let outcome = collect(connection.fetch_many(query), SqliteQueryResult::rows_affected, value).await?;
    // A statement that changes no rows, such as CREATE TABLE, repeats the count of the one before it.
    let affected = outcome.affected.min(total_changes(connection).await? - before);
    Ok(Outcome { affected, ..outcome })
}

async fn total_changes(connection: &mut SqliteConnection) -> Result<u64, sqlx::Error> {
    sqlx::query_scalar("SELECT total_changes()").fetch_one(connection).await
}

fn value(row: &SqliteRow, index: usize) -> Result<Json, sqlx::Error> {
    let raw = row.try_get_raw(index)?;
    if raw.is_null() {
        return Ok(Json::Null);
    }
    Ok(match raw.type_info().name() {
        "INTEGER" if row.column(index).type_info().name() == "BOOLEAN" => {
            row.try_get_unchecked::<bool, _>(index)?.into()
        }
        "INTEGER" => row.try_get_unchecked::<i64, _>(index)?.into(),
        "REAL" => row.try_get_unchecked::<f64, _>(index)?.into(),
        "BLOB" => format!("\\x{}", hex::encode(row.try_get_unchecked::<&[u8], _>(index)?)).into(),
        _ => String::from_utf8_lossy(row.try_get_unchecked(index)?).into(),
    })
}
