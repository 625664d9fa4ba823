//! The one adapter for agents that are programs. Their tool calls come back through the MCP bridge.

use std::path::Path;
use std::process::Stdio;

use base64::prelude::*;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin};
use tokio_util::sync::CancellationToken;

use super::dialect::{Launch, Program, claude_message};
use super::journal::Item;
use super::stream::Heard;
use super::turn::{Turn, instructions};
use crate::ai::{Part, Usage};
use crate::config::files::cannot;
use crate::payload::places;
use crate::privacy;
use crate::studio::bridge::Endpoint;
use crate::studio::{Result, StudioError};

const MAX_COMPLAINT_LINES: usize = 8;

/// Ends the program and all that it started.
struct Group(Child, Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        self.1.iter().for_each(|id| _ = killpg(Pid::from_raw(id.cast_signed()), Signal::SIGKILL));
    }
}

/// Runs the program once, going on with its session if it has one.
pub async fn talk(turn: &Turn<'_>, program: Program) -> Result<()> {
    let failed = |problem: String| StudioError::Program { program: program.command(), problem };
    let session = turn.chat.state().journal.context.session.clone();
    let mail = turn.mail(session.is_none());
    let mut parts = masked(turn, &mail.parts).await?;
    if session.is_none() {
        let note = if turn.choice.masks { privacy::NOTE } else { "" };
        parts.insert(0, Part::Text(format!("{}\n{note}\n\nThe user's messages follow.", instructions())));
    }

    // An empty folder of its own, so that what it reads by itself is none of the project's.
    let folder = turn.chat.folder.join("programs");
    places::create_private(&folder).map_err(cannot("write", &folder))?;
    let pictures = tempfile::Builder::new().prefix("images").tempdir_in(&folder).map_err(cannot("write", &folder))?;
    let endpoint = Endpoint::open(turn.studio, Some(turn.toolbox.clone())).await?;
    let launch = Launch {
        folder: &folder,
        url: &endpoint.url,
        token: &endpoint.token,
        session: session.as_deref(),
        model: turn.choice.ai.model.as_deref(),
        key: turn.choice.key.as_deref(),
        effort: turn.effort,
        images: save_images(&parts, pictures.path())?,
    };
    let (mut command, notice) = program.prepare(&launch)?;
    notice.into_iter().for_each(|text| _ = turn.chat.state().add(Item::Notice { text }));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    // SAFETY: the call is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGTERM)?)) };
    let mut child = command.spawn().map_err(|error| failed(format!("cannot be started: {error}")))?;
    let (input, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let id = child.id();
    let mut group = Group(child, id);
    turn.delivered(mail);

    let complaint = tokio::spawn(async move {
        let (mut lines, mut last) = (BufReader::new(errors?).lines(), Vec::new());
        while let Ok(Some(line)) = lines.next_line().await {
            last.push(line);
            last.drain(..last.len().saturating_sub(MAX_COMPLAINT_LINES));
        }
        Some(last.join("\n"))
    });
    let ended = CancellationToken::new();
    let listening = async {
        let hearing = listen(turn, program, output.expect("it is piped"), &ended).await;
        ended.cancel();
        hearing
    };
    let (fed, hearing) = tokio::join!(feed(turn, program, input, program.spell(&parts, &launch), &ended), listening);
    let status = group.0.wait().await.map_err(|error| failed(error.to_string()))?;
    drop(group);
    fed?;
    if hearing.has_ended && hearing.fault.is_none() && status.success() {
        return Ok(());
    }
    // The session may be what it lacks. The next turn starts a new one, from the feed.
    if !hearing.has_spoken {
        turn.chat.state().change_context(|context| (context.session, context.counted) = Default::default());
    }
    let complaint = complaint.await.ok().flatten().filter(|text| !text.trim().is_empty());
    let cause = hearing.fault.or(complaint).unwrap_or_else(|| format!("it ended without an answer ({status})"));
    Err(failed(format!("failed: {}\n{}", turn.toolbox.veil.restore(cause.trim()), program.advice())))
}

async fn masked(turn: &Turn<'_>, parts: &[Part]) -> Result<Vec<Part>> {
    let mut parts = parts.to_vec();
    for part in &mut parts {
        if let Part::Text(text) = part {
            *text = turn.toolbox.veil.hide(text).await?;
        }
    }
    Ok(parts)
}

fn save_images(parts: &[Part], folder: &Path) -> Result<Vec<std::path::PathBuf>> {
    let mut paths = Vec::new();
    for part in parts {
        if let Part::Image { media_type, base64 } = part {
            let path = folder.join(format!("{}.{}", paths.len() + 1, media_type.trim_start_matches("image/")));
            std::fs::write(&path, BASE64_STANDARD.decode(base64).unwrap_or_default())
                .map_err(cannot("write", &path))?;
            paths.push(path);
        }
    }
    Ok(paths)
}

/// Writes the prompt and, to a program that takes them, the messages that come before its answer ends.
async fn feed(
    turn: &Turn<'_>,
    program: Program,
    input: Option<ChildStdin>,
    prompt: String,
    ended: &CancellationToken,
) -> Result<()> {
    let mut input = input.expect("it is piped");
    // A program that has quit says why by itself.
    let mut is_open = input.write_all(prompt.as_bytes()).await.is_ok() && program == Program::ClaudeCode;
    while is_open && ended.run_until_cancelled(turn.chat.until(|state| !state.queued().is_empty())).await.is_some() {
        let mail = turn.mail(false);
        is_open = input.write_all(claude_message(&masked(turn, &mail.parts).await?).as_bytes()).await.is_ok();
        if is_open {
            turn.delivered(mail);
        }
    }
    Ok(())
}

#[derive(Default)]
struct Hearing {
    has_spoken: bool,
    has_ended: bool,
    fault: Option<String>,
}

async fn listen(
    turn: &Turn<'_>,
    program: Program,
    output: tokio::process::ChildStdout,
    ended: &CancellationToken,
) -> Hearing {
    let (mut lines, mut hearing) = (BufReader::new(output).split(b'\n'), Hearing::default());
    let mut restorer = None;
    let flush = |restorer: &mut Option<privacy::Restorer>| {
        let mut state = turn.chat.state();
        restorer.take().into_iter().for_each(|rest| state.write(&rest.finish()));
        state.open_text = None;
    };
    while let Ok(Some(line)) = lines.next_segment().await {
        for heard in serde_json::from_slice(&line).map(|event| program.hear(&event)).unwrap_or_default() {
            match heard {
                Heard::Session(id) => turn.chat.state().change_context(|context| context.session = Some(id)),
                Heard::Text(piece) => {
                    hearing.has_spoken = true;
                    let piece = match turn.toolbox.veil.masker() {
                        Some(masker) => restorer.get_or_insert_with(|| masker.restorer()).push(&piece),
                        None => piece,
                    };
                    turn.chat.state().write(&piece);
                }
                Heard::Pause => flush(&mut restorer),
                Heard::Usage(usage) => turn.chat.state().count(usage),
                Heard::TotalUsage(total) => {
                    let mut state = turn.chat.state();
                    let known = state.journal.context.counted;
                    state.count(Usage {
                        input: total.input.saturating_sub(known.input),
                        cached: total.cached.saturating_sub(known.cached),
                        output: total.output.saturating_sub(known.output),
                    });
                    state.change_context(|context| context.counted = total);
                }
                Heard::Fault(cause) => hearing.fault = Some(cause),
                Heard::End { is_whole } => {
                    hearing.has_ended = is_whole;
                    hearing.fault.take_if(|_| is_whole);
                    ended.cancel();
                }
            }
        }
    }
    flush(&mut restorer);
    hearing
}
