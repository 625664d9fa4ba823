//! PostgreSQL.
//!
//! sqlx binds and reads values in binary, which needs a Rust type for each SQL type. So parameters go through the
//! server's own PREPARE and EXECUTE: it then coerces each to the type that the statement expects, and answers in text.

use std::time::Instant;

use serde_json::{Number, Value as Json};
use sqlx::postgres::{PgConnectOptions, PgQueryResult, PgRow, PgSslMode};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Executor, PgConnection, Row, TypeInfo};
use url::Url;

use super::{Outcome, SqlError, Statement, collect, param_text};
use crate::config::yaml::Node;
use crate::guard::{Cause, Network};

pub async fn open(url: &str, network: &Network) -> Result<PgConnection, SqlError> {
    let mut options: PgConnectOptions = url.parse().map_err(SqlError::Connect)?;
    let verifies = matches!(options.get_ssl_mode(), PgSslMode::VerifyCa | PgSslMode::VerifyFull);
    if verifies && setting(url, &["sslrootcert", "ssl-root-cert", "ssl-ca"], "PGSSLROOTCERT").is_none() {
        options = options.ssl_root_cert_from_pem(network.roots_pem().to_vec());
    }
    if options.get_socket().is_some() || options.get_host().starts_with('/') {
        return options.connect().await.map_err(SqlError::Connect);
    }
    let host = setting(url, &["hostaddr"], "PGHOSTADDR").unwrap_or_else(|| options.get_host().into());
    let mut unreached = None;
    for address in network.addresses_of(&host).await.map_err(|cause| SqlError::Host(host.clone(), cause))? {
        match options.clone().hostaddr(address).connect().await {
            Err(sqlx::Error::Io(error)) => match Cause::of_tls(&error.to_string()) {
                Some(cause @ Cause::UnknownAuthority) => return Err(SqlError::Host(host, cause)),
                _ => _ = unreached.get_or_insert(error),
            },
            connected => return connected.map_err(SqlError::Connect),
        }
    }
    Err(SqlError::Connect(unreached.unwrap_or_else(|| std::io::ErrorKind::NotFound.into()).into()))
}

/// One that sqlx reads from the address or the environment, and does not give back.
fn setting(url: &str, keys: &[&str], variable: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let written = url.query_pairs().find(|(key, _)| keys.contains(&&**key));
    written.map(|(_, value)| value.into_owned()).or_else(|| std::env::var(variable).ok())
}

pub async fn run(connection: &mut PgConnection, statement: &Statement<'_>) -> Result<Outcome, SqlError> {
    let timeout = statement.millis_left(Instant::now());
    connection.execute(AssertSqlSafe(format!("SET statement_timeout = {timeout}"))).await?;
    if statement.read_only {
        connection.execute("BEGIN READ ONLY").await?;
    }
    let text = match statement.params {
        [] => statement.text.to_owned(),
        params => {
            let values = params.iter().map(literal).collect::<Result<Vec<_>, _>>()?.join(", ");
            // `query` takes one statement only, so nothing after a semicolon can run before the first.
            let prepare = sqlx::query(AssertSqlSafe(format!("PREPARE airstep AS {}", statement.text)));
            prepare.persistent(false).execute(&mut *connection).await?;
            format!("EXECUTE airstep({values}); DEALLOCATE airstep")
        }
    };
    let outcome = collect(connection.fetch_many(AssertSqlSafe(text)), PgQueryResult::rows_affected, value).await?;
    if statement.read_only {
        connection.execute("ROLLBACK").await?;
    }
    Ok(outcome)
}

/// An escape string, which means the same whatever the server's settings.
fn literal(param: &Node) -> Result<String, SqlError> {
    match param_text(param) {
        None => Ok("NULL".into()),
        Some(text) if text.contains('\0') => Err(SqlError::Nul),
        Some(text) => Ok(format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))),
    }
}

fn value(row: &PgRow, index: usize) -> Result<Json, sqlx::Error> {
    let type_name = row.column(index).type_info().name();
    // An array of several dimensions cannot be read as a list, and stays text.
    if let Some(item_type) = type_name.strip_suffix("[]")
        && let Ok(items) = row.try_get_unchecked::<Vec<Option<String>>, _>(index)
    {
        return Ok(items.iter().map(|item| typed(item.as_deref(), item_type)).collect());
    }
    Ok(typed(row.try_get_unchecked(index)?, type_name))
}

fn typed(text: Option<&str>, type_name: &str) -> Json {
    /// What a 64-bit float holds exactly.
    const EXACT_DIGITS: usize = 15;
    let Some(text) = text else { return Json::Null };
    let is_exact =
        |number: &Number| !number.is_f64() || text.trim_matches(['-', '0', '.']).replace('.', "").len() <= EXACT_DIGITS;
    let value = match type_name {
        "BOOL" => Some((text == "t").into()),
        "INT2" | "INT4" | "INT8" | "OID" | "FLOAT4" | "FLOAT8" | "JSON" | "JSONB" => serde_json::from_str(text).ok(),
        "NUMERIC" => text.parse().ok().filter(is_exact).map(Json::Number),
        _ => None,
    };
    value.unwrap_or_else(|| text.into())
}
