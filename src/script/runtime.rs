//! The thread that owns a QuickJS runtime.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rquickjs::context::EvalOptions;
use rquickjs::{Coerced, Context, Ctx, Exception, FromJs, Function, Object, Runtime};
use tokio::sync::mpsc::UnboundedSender;

use super::{Faker, Job, MEMORY_LIMIT, Progress, ScriptError, Value};

const SCRIPT_STACK: usize = 2 << 20;
pub const THREAD_STACK: usize = 2 * SCRIPT_STACK;
/// Ends a script that loops around `http`, which uses little time of its own.
const WALL_LIMIT: Duration = Duration::from_secs(600);
const PRELUDE: &str = include_str!("prelude.js");

/// The job that is running.
struct Current {
    variables: Arc<HashMap<String, String>>,
    progress: UnboundedSender<Progress>,
    started: Instant,
    waited: Duration,
    /// Why each promise that nothing handles was rejected.
    rejections: Vec<String>,
}

impl Current {
    fn passed_limit(&self, limit: Duration) -> Option<Duration> {
        let elapsed = self.started.elapsed();
        (elapsed > self.waited + limit).then_some(limit).or((elapsed > WALL_LIMIT).then_some(WALL_LIMIT))
    }
}

type Shared = Rc<RefCell<Option<Current>>>;

pub fn serve(queue: &mpsc::Receiver<(Job, UnboundedSender<Progress>)>, limit: Duration, faker: Faker) {
    let current = Shared::default();
    let context = context(&current, limit, faker);
    for (job, progress) in queue {
        let (variables, started) = (job.variables.clone(), Instant::now());
        current.replace(Some(Current { variables, progress, started, waited: Duration::ZERO, rejections: Vec::new() }));
        let result = match &context {
            Ok(context) => context.with(|ctx| run(&ctx, &job).map_err(|error| thrown(&ctx, &error))),
            Err(error) => Err(ScriptError::Broken(error.to_string())),
        };
        let Some(mut done) = current.take() else { return };
        let result = match (done.passed_limit(limit), done.rejections.pop()) {
            (Some(limit), _) => Err(ScriptError::TooSlow(limit)),
            (None, Some(reason)) => result.and(Err(ScriptError::Threw(reason))),
            (None, None) => result,
        };
        // No one listens once the flow has been cancelled.
        let _ = done.progress.send(Progress::Done(result));
    }
}

fn context(current: &Shared, limit: Duration, faker: Faker) -> rquickjs::Result<Context> {
    let runtime = Runtime::new()?;
    runtime.set_memory_limit(MEMORY_LIMIT);
    runtime.set_max_stack_size(SCRIPT_STACK);
    let shared = current.clone();
    runtime.set_interrupt_handler(Some(Box::new(move || {
        shared.borrow().as_ref().is_some_and(|job| job.progress.is_closed() || job.passed_limit(limit).is_some())
    })));
    let shared = current.clone();
    runtime.set_host_promise_rejection_tracker(Some(Box::new(move |ctx, _, reason, is_handled| {
        let reason = describe(&ctx, reason);
        let mut current = shared.borrow_mut();
        let Some(Current { rejections, .. }) = current.as_mut() else { return };
        if !is_handled {
            rejections.push(reason);
        } else if let Some(index) = rejections.iter().position(|own| *own == reason) {
            rejections.remove(index);
        }
    })));
    let context = Context::full(&runtime)?;
    context.with(|ctx| install(&ctx, current, faker))?;
    Ok(context)
}

fn install<'js>(ctx: &Ctx<'js>, current: &Shared, faker: Faker) -> rquickjs::Result<()> {
    let host = Object::new(ctx.clone())?;
    let shared = current.clone();
    let variable = move |name: String| shared.borrow().as_ref().and_then(|job| job.variables.get(&name).cloned());
    host.set("variable", Function::new(ctx.clone(), variable))?;
    let shared = current.clone();
    let asking = move |ctx: Ctx<'js>, question: String| {
        ask(&shared, &question).map_err(|message| Exception::throw_message(&ctx, &message))
    };
    host.set("ask", Function::new(ctx.clone(), asking))?;
    let shared = faker.clone();
    host.set("random", Function::new(ctx.clone(), move || shared.fraction()))?;
    host.set("fake", Function::new(ctx.clone(), move |name: String| faker.fake(&name)))?;
    let setup: Function = evaluate(ctx, &format!("(() => {{{PRELUDE}; return setUp }})()"), "airstep")?;
    setup.call((host,))
}

fn ask(current: &Shared, question: &str) -> Result<String, String> {
    let question =
        serde_json::from_str(question).map_err(|error| format!("these arguments are not understood: {error}"))?;
    let (sender, answer) = mpsc::channel();
    let mut current = current.borrow_mut();
    let job = current.as_mut().ok_or("no script is running")?;
    let asked = Instant::now();
    let answer = job.progress.send(Progress::Asks(question, sender)).ok().and_then(|()| answer.recv().ok());
    job.waited += asked.elapsed();
    answer.ok_or("the flow has ended")?.map(|answer| answer.to_string())
}

fn run<'js>(ctx: &Ctx<'js>, job: &Job) -> rquickjs::Result<Value> {
    let hooks: Object = ctx.globals().get("__airstep")?;
    hooks.get::<_, Function>("begin")?.call::<_, ()>(())?;
    // The wrappers open on the first line, so that line numbers stay true.
    let mut value: rquickjs::Value = match &job.file {
        Some(path) => evaluate(ctx, &format!("void function () {{{}\n}}()", job.code), &path.to_string_lossy())?,
        None => evaluate(ctx, &format!("{{{}\n}}", job.code), EXPRESSION)?,
    };
    ctx.drain_jobs().map_err(|error| error.into_value(ctx).map_or_else(|error| error, |value| ctx.throw(value)))?;
    if let Some(promise) = value.as_promise() {
        value = promise.finish()?;
    }
    let ended: Object = hooks.get::<_, Function>("end")?.call((value,))?;
    Ok(Value { text: ended.get("text")?, unset: ended.get("unset")? })
}

/// The file name of code that stands in a flow.
const EXPRESSION: &str = "expression";

fn evaluate<'js, T: FromJs<'js>>(ctx: &Ctx<'js>, code: &str, file: &str) -> rquickjs::Result<T> {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(file.into()));
    ctx.eval_with_options(code, options)
}

fn thrown(ctx: &Ctx, error: &rquickjs::Error) -> ScriptError {
    let message = if error.is_exception() { describe(ctx, ctx.catch()) } else { error.to_string() };
    if message.starts_with("InternalError: out of memory") {
        ScriptError::TooLarge
    } else {
        ScriptError::Threw(message)
    }
}

/// What was thrown, with the line if it is in a script file.
fn describe<'js>(ctx: &Ctx<'js>, value: rquickjs::Value<'js>) -> String {
    let stack = value.as_exception().and_then(Exception::stack).unwrap_or_default();
    let places = stack
        .lines()
        .filter_map(|frame| Some(frame.rsplit_once('(').or(frame.split_once("at "))?.1.trim_end_matches(')')));
    let place = places
        .filter_map(|place| Some(place.rsplit_once(':')?.0))
        .find(|place| !place.starts_with("airstep:") && !place.starts_with(EXPRESSION));
    let text = Coerced::<String>::from_js(ctx, value).map_or_else(|_| "the script threw".into(), |text| text.0);
    place.map_or_else(|| text.clone(), |place| format!("{text} ({place})"))
}
