//! The `request` and `sql` steps.

use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::{Instant, sleep, timeout_at};

use super::StepError;
use super::cookies::{cookie_of, jar_of};
use super::expect::{check_response, check_rows, json_of, text_of};
use super::frame::Frame;
use super::run::Run;
use crate::flow::{JsonQuery, Request, Sql};
use crate::guard::{MAX_EXCHANGES, ROUTE_HEADER, Refusal};
use crate::request::{Outgoing, RequestError, Response, Sender};
use crate::sql::{Address, Connection, SqlError, Statement};

const RETRY_INTERVAL: Duration = Duration::from_millis(500);

/// The time that a step has for all its attempts.
struct Attempts {
    timeout: Duration,
    deadline: Instant,
    made: u32,
    last_miss: Option<StepError>,
}

impl Attempts {
    fn within(timeout: Duration) -> Self {
        Self { timeout, deadline: Instant::now() + timeout, made: 0, last_miss: None }
    }

    async fn make<T>(&mut self, attempt: impl Future<Output = T>) -> Result<T, StepError> {
        timeout_at(self.deadline, attempt).await.map_err(|_| self.given_up())
    }

    /// Waits until the next attempt is due, unless there is no time for one.
    async fn missed(&mut self, miss: StepError) -> Result<(), StepError> {
        self.made += 1;
        self.last_miss = Some(miss);
        if Instant::now() + RETRY_INTERVAL >= self.deadline {
            return Err(self.given_up());
        }
        sleep(RETRY_INTERVAL).await;
        Ok(())
    }

    fn given_up(&mut self) -> StepError {
        let ms = self.timeout.as_millis();
        match self.last_miss.take() {
            Some(miss) => miss.within(&format!("`retryUntil` did not hold in {ms} ms (attempts: {})", self.made)),
            None => {
                StepError::failed(format!("there was no answer in {ms} ms; raise the step's `timeout` if it is slow"))
            }
        }
    }
}

impl Run<'_> {
    /// The outer error is the browser's, whose cookies could not be read or set.
    pub async fn send(
        &mut self,
        outgoing: Outgoing,
        keeps_cookies: bool,
    ) -> Result<Result<Response, RequestError>, StepError> {
        let shared =
            if keeps_cookies && self.state.shares_cookies { Some(jar_of(&self.screen.cookies().await?)) } else { None };
        let (profile, state, started) = (self.screen.profile(), &mut *self.state, std::time::Instant::now());
        let jar = shared.as_ref().or(keeps_cookies.then_some(&state.jar));
        let sender = Sender {
            access: &profile.access,
            routes: &self.screen.routes,
            locale: profile.region.locale.as_ref(),
            cookies: jar,
        };
        let sent = state.client.send(outgoing, sender).await;
        let own = state.client.exchanges.iter().rev().take_while(|exchange| exchange.started >= started);
        own.for_each(|exchange| state.scope.hider.note_exchange(exchange));
        match &sent {
            Ok(response) => {
                self.options.secrets.learn(&response.body);
                if shared.is_some() {
                    self.screen.set_cookies(response.set_cookies.iter().filter_map(cookie_of).collect()).await?;
                } else if keeps_cookies && state.set_cookies.len() < MAX_EXCHANGES {
                    state.set_cookies.extend_from_slice(&response.set_cookies);
                }
            }
            Err(RequestError::Refused(Refusal::NotAllowed(host))) => _ = self.screen.blocked.insert(host.clone()),
            Err(_) => {}
        }
        Ok(sent)
    }

    pub async fn request(&mut self, request: &Request, frame: Frame<'_>) -> Result<(), StepError> {
        // Evaluated each time, so that a default header can carry a token that an earlier step extracted.
        let defaults = frame.flows().find_map(|flow| flow.header.http.as_ref());
        let defaults = match defaults {
            Some(defaults) => self.resolve(defaults).await?,
            None => Default::default(),
        };
        for (name, value) in defaults.headers.iter().chain(request.headers.iter()) {
            self.state.scope.hider.note_header(name, value);
        }
        self.state.response = None;
        let mut attempts = Attempts::within(request.timeout);
        let response = loop {
            let outgoing = Outgoing::of_step(request, &defaults)?;
            self.state.scope.hider.note_address(outgoing.url.as_str());
            self.log.truncate(self.log.len() - usize::from(attempts.made > 0));
            self.log.push(format!("{} {}", outgoing.method, outgoing.url));
            let sent = attempts.make(self.send(outgoing, true)).await??;
            match (sent, &request.retry_until) {
                (Ok(response), None) => break response,
                (Ok(response), Some(until)) => match check_response(until, &response) {
                    Ok(()) => break response,
                    Err(miss) => attempts.missed(miss).await?,
                },
                // The server may be what the step is waiting for.
                (Err(error @ (RequestError::Transport(_) | RequestError::Aborted)), Some(_)) => {
                    attempts.missed(error.into()).await?
                }
                (Err(error), _) => return Err(error.into()),
            }
        };
        let source = if response.headers.get(ROUTE_HEADER).is_some() { ", from a route" } else { "" };
        self.log.last_mut().into_iter().for_each(|line| *line += &format!(" → {}{source}", response.status));
        let checked = request.assert.as_ref().map_or(Ok(()), |check| check_response(check, &response));
        let mut outcome = match checked {
            Ok(()) if !request.extract.is_empty() => {
                json_of(&response).and_then(|body| self.extract(&request.extract, &body))
            }
            checked => checked,
        };
        match (&mut outcome, &response.challenge) {
            (Err(error), Some(challenge)) => error.problem_mut().message += &format!("; {challenge}"),
            (_, challenge) => self.log.extend(challenge.clone()),
        }
        self.state.response = Some(response);
        outcome
    }

    pub async fn sql(&mut self, sql: &Sql, frame: Frame<'_>) -> Result<(), StepError> {
        let address = self.database(frame).await?;
        let mut attempts = Attempts::within(sql.timeout);
        let statement = Statement {
            text: sql.query.as_ref().or(sql.exec.as_ref()).map_or("", String::as_str),
            params: &sql.params,
            read_only: sql.read_only,
            deadline: attempts.deadline.into_std(),
        };
        let (rows, count) = loop {
            // Out of the map while in use, so that one that failed or was abandoned is never used again.
            let mut connection = match self.state.databases.remove(&address) {
                Some(connection) => connection,
                None => attempts.make(Connection::open(&address, sql.exec.is_some(), &self.options.network)).await??,
            };
            let outcome = match attempts.make(connection.run(&statement)).await? {
                Err(_) if Instant::now() >= attempts.deadline => return Err(attempts.given_up()),
                outcome => outcome,
            };
            if outcome.is_ok() || connection.survives_errors() {
                self.state.databases.insert(address.clone(), connection);
            }
            let outcome = outcome?;
            let count = if sql.exec.is_some() { outcome.affected } else { outcome.rows.len() as u64 };
            let rows = Json::from(outcome.rows);
            match sql.retry_until.as_ref().map_or(Ok(()), |until| check_rows(until, &rows, count)) {
                Ok(()) => break (rows, count),
                Err(miss) => attempts.missed(miss).await?,
            }
        };
        self.log.push(format!("rows: {count}"));
        sql.assert.as_ref().map_or(Ok(()), |check| check_rows(check, &rows, count))?;
        self.extract(&sql.extract, &rows)
    }

    async fn database(&mut self, frame: Frame<'_>) -> Result<Address, StepError> {
        let nearest = frame.flows().find_map(|flow| Some((flow.header.db.as_ref()?, flow.source.folder())));
        let (db, folder) = nearest.ok_or_else(|| StepError::failed("`sql` needs a database; set the header's `db`"))?;
        let db = self.resolve(db).await?;
        self.state.scope.hider.note_address(&db);
        let address = Address::parse(&db, folder)?;
        // ATTACH and VACUUM INTO reach any file.
        if self.options.fence.is_set() && matches!(address, Address::Sqlite(_)) {
            return Err(StepError::failed(
                "SQLite is not available here, since this session may use only some folders",
            ));
        }
        Ok(address)
    }

    fn extract(&mut self, wanted: &[(String, JsonQuery)], document: &Json) -> Result<(), StepError> {
        for (name, query) in wanted {
            let value = query.find(document).ok_or_else(|| {
                StepError::mismatch(
                    format!("{query} matches nothing, so {name} cannot be set"),
                    query.to_string(),
                    document.to_string(),
                )
            })?;
            self.state.scope.store(name, text_of(&value));
        }
        Ok(())
    }
}

impl From<RequestError> for StepError {
    fn from(error: RequestError) -> Self {
        Self::failed(error.to_string())
    }
}

impl From<SqlError> for StepError {
    fn from(error: SqlError) -> Self {
        Self::failed(error.to_string())
    }
}
