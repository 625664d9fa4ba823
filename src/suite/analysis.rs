//! `--analyze`: the model explains the flows that failed.

use futures_util::StreamExt;

use crate::ai::{AiError, Conversation, Model, PAGE_IS_DATA, quote_page};
use crate::report::{self, Console, FlowReport};
use crate::session::event::Status;

/// When more fail, they mostly share a cause.
const MAX_FLOWS: usize = 20;
const AT_ONCE: usize = 4;
const TASK: &str = "A test of an app has failed. From its steps, its failure and the screen at that moment, say in at most \
    five plain sentences what most likely went wrong, whether the app or the test is at fault, and what to change.";

/// A model's fault is told, and changes no verdict.
pub async fn analyze(flows: &mut [FlowReport], model: &Model, console: &Console) {
    let mut failed: Vec<_> = flows.iter_mut().filter(|flow| flow.result.status == Status::Failed).collect();
    let left_out = failed.split_off(failed.len().min(MAX_FLOWS)).len();
    let questions: Vec<_> = failed.iter().map(|flow| explain(model, report::evidence(flow))).collect();
    let mut answers = futures_util::stream::iter(questions).buffered(AT_ONCE);
    for flow in failed {
        match answers.next().await {
            Some(Ok(analysis)) => {
                flow.analysis = Some(analysis);
                console.show_analysis(flow);
            }
            Some(Err(error)) => return console.print(&report::printable(&format!("warning: no analysis: {error}"))),
            None => {}
        }
    }
    if left_out > 0 {
        console.print(&format!("Only the first {MAX_FLOWS} failed flows were analysed, and {left_out} were not."));
    }
}

async fn explain(model: &Model, evidence: String) -> Result<String, AiError> {
    let mut conversation = Conversation::new(model, &format!("{TASK} {PAGE_IS_DATA}"));
    conversation.say(quote_page(&evidence)).await?;
    let text = conversation.reply(&mut |_| {}).await?.text;
    Ok(conversation.veil().secrets().redact(text.trim()).into())
}
