//! `airstep agent`: a model observes the page, thinks and acts, until it can show that an objective holds or fails.

mod bounds;
mod tools;

use serde::Serialize;

use crate::ai::{AiError, Conversation, Model, PAGE_IS_DATA, Part, ToolCall, Usage, quote_page};
use crate::device::Driver;
use crate::flow::{Command, LaunchApp};
use crate::page::RefStyle;
use crate::session::StepError;
use crate::session::live::{Action, Detail, Live, LiveError, Manner, Receipt};
pub use bounds::Bounds;
use tools::{Finish, Order};

const UNPROVEN: &str = "A pass needs proof. Since your last action, no assertion has passed: `try` an assertVisible, \
    assertNotVisible or assertUrl that shows the objective is met, then finish.";
const NO_CALL: &str = "Go on by calling a tool. To end, call `finish`.";

pub struct Task {
    pub objective: String,
    /// Opened before the first step.
    pub url: Option<String>,
    /// Launched instead, on a phone.
    pub app: Option<String>,
    pub max_steps: usize,
    pub bounds: Bounds,
    /// What the model is told of the snapshot's notation.
    pub legend: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Timeout,
}

#[derive(Debug, Serialize)]
pub struct Outcome {
    pub status: Verdict,
    pub reason: String,
    pub steps: usize,
    /// The assertions that passed after the last action.
    pub proof: Vec<String>,
    /// The steps that worked, as items of a flow's `commands`.
    pub flow: Vec<String>,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Thought(&'a str),
    /// What was asked for and what came of it, with the step's number from 1.
    Step(usize, &'a str, &'a str),
}

#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error(transparent)]
    Model(#[from] AiError),
    #[error(transparent)]
    Page(#[from] LiveError),
}

/// What the model is told of one call.
enum Answer {
    Done(String),
    /// It did not work, and the account may quote the page.
    Failed(String),
    /// It was not tried, for a reason in airstep's own words.
    Refused(String),
}

impl Answer {
    fn text(&self) -> &str {
        let (Self::Done(text) | Self::Failed(text) | Self::Refused(text)) = self;
        text
    }
}

struct Agent<'a> {
    live: &'a mut Live,
    conversation: Conversation,
    bounds: Bounds,
    proof: Vec<String>,
    flow: Vec<String>,
}

pub async fn run(
    task: Task,
    model: &Model,
    live: &mut Live,
    tell: &mut (dyn FnMut(Progress) + Send),
) -> Result<Outcome, AgentError> {
    let system = format!("{}\n{PAGE_IS_DATA}\n\n{}", include_str!("prompt.md"), task.legend);
    let mut conversation = Conversation::new(model, &system);
    conversation.tools = tools::listed();
    let mut agent = Agent { live, conversation, bounds: task.bounds, proof: Vec::new(), flow: Vec::new() };
    let launch = task.app.map(|app| Action::Step(Box::new(Command::LaunchApp(LaunchApp::of(Some(app))).into()), None));
    agent.begin(&task.objective, launch.or(task.url.map(Action::Open)), task.max_steps).await?;

    let mut steps = 0;
    while steps < task.max_steps {
        let reply = agent.conversation.reply(&mut |_| {}).await?;
        if !reply.text.trim().is_empty() {
            tell(Progress::Thought(reply.text.trim()));
        }
        if reply.calls.is_empty() {
            steps += 1;
            agent.conversation.say(NO_CALL).await?;
        }
        let mut has_stumbled = false;
        // Each call gets a result unless the steps have run out, or the server would refuse the next request.
        for call in reply.calls {
            if steps == task.max_steps {
                break;
            }
            let order = Order::read(&call, agent.conversation.veil());
            let title = order.as_ref().map_or(call.name.clone(), ToString::to_string);
            let answer = match order {
                // Calls sent together were planned on each other's success.
                _ if has_stumbled => Answer::Refused("not run, since an earlier call failed".into()),
                Ok(Order::Finish(Finish { verdict, reason }))
                    if verdict == Verdict::Fail || !agent.proof.is_empty() =>
                {
                    return Ok(agent.conclude(verdict, reason, steps + 1));
                }
                Ok(order) => agent.carry_out(order).await?,
                Err(fault) => Answer::Refused(fault),
            };
            if !has_stumbled {
                steps += 1;
                tell(Progress::Step(steps, &title, answer.text()));
            }
            has_stumbled = !matches!(answer, Answer::Done(_));
            agent.report(call, answer).await?;
        }
    }
    Ok(agent.conclude(Verdict::Timeout, format!("no verdict within {steps} steps; raise --max-steps"), steps))
}

impl Agent<'_> {
    async fn begin(&mut self, objective: &str, start: Option<Action>, max_steps: usize) -> Result<(), AgentError> {
        let mut opening = format!("Objective: {objective}\n\nYou have {max_steps} calls, `finish` included.");
        let mut screen = "No page is open yet; start with `openLink`.".into();
        if let Some(start) = &start {
            self.flow.extend(self.live.act(start, Manner::RECORDING).await?.flow_lines());
        }
        if start.is_some() || self.live.driver() != Driver::Web {
            // Where the app itself sends a visitor, such as its sign-on server, is part of the app.
            self.bounds.admit(&self.live.address().await?);
            screen = quote_page(&self.live.snapshot(Detail::Full, None, 1, RefStyle::Short).await?);
        }
        opening += &self.bounds.variables_note();
        self.conversation.say(opening).await?;
        Ok(self.conversation.say(screen).await?)
    }

    async fn carry_out(&mut self, order: Order) -> Result<Answer, AgentError> {
        let outcome = match order {
            Order::Finish(_) => return Ok(Answer::Refused(UNPROVEN.into())),
            Order::Snapshot { page } => self.live.snapshot(Detail::Full, None, page, RefStyle::Short).await,
            Order::Try { step, reference } => {
                if let Err(refusal) = self.bounds.check(&step, &self.live.address().await?) {
                    return Ok(Answer::Refused(refusal.to_string()));
                }
                let proves = step.name.starts_with("assert");
                let outcome = self.live.act(&Action::Step(step, reference), Manner::RECORDING).await;
                match &outcome {
                    Ok(receipt) if proves => self.proof.extend(receipt.flow.clone()),
                    _ => self.proof.clear(),
                }
                self.observe(outcome).await
            }
        };
        match outcome {
            Err(error @ (LiveError::Lost | LiveError::Step(StepError::Error(_)))) => Err(error.into()),
            outcome => Ok(outcome.map_or_else(|error| Answer::Failed(error.to_string()), Answer::Done)),
        }
    }

    /// A receipt, and what the page shows now: all of a new one, and the changes to the same one.
    async fn observe(&mut self, outcome: Result<Receipt, LiveError>) -> Result<String, LiveError> {
        let receipt = outcome?;
        self.flow.extend(receipt.flow_lines());
        let has_moved = receipt.events.iter().any(|event| event.starts_with("went "));
        let changes = if has_moved { None } else { self.live.diff().await.ok() };
        let screen = match changes {
            Some(changes) => changes,
            None => self.live.snapshot(Detail::Full, None, 1, RefStyle::Short).await?,
        };
        Ok(format!("{receipt}\n{screen}"))
    }

    async fn report(&mut self, call: ToolCall, answer: Answer) -> Result<(), AiError> {
        let is_error = !matches!(answer, Answer::Done(_));
        let text = if let Answer::Refused(reason) = answer { reason } else { quote_page(answer.text()) };
        self.conversation.add(Part::Result { call: call.id, text, is_error }).await
    }

    fn conclude(self, status: Verdict, reason: String, steps: usize) -> Outcome {
        let proof = if status == Verdict::Pass { self.proof } else { Vec::new() };
        Outcome { status, reason, steps, proof, flow: self.flow, usage: self.conversation.usage }
    }
}
