//! What a person does on the live screen, and the steps that record it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Result, Studio};
use crate::device::Driver;
use crate::flow::Step;
use crate::page::Point;
use crate::session::live::{Action, Manner, Target};

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Gesture {
    Open {
        address: String,
    },
    /// A `select` is not tapped, but tells its options.
    Tap {
        x: f64,
        y: f64,
    },
    Choose {
        x: f64,
        y: f64,
        option: String,
    },
    Assert {
        x: f64,
        y: f64,
    },
    Type {
        text: String,
    },
    Step {
        yaml: String,
    },
    Answer {
        accept: bool,
    },
}

#[derive(Default, Serialize)]
pub struct Recorded {
    lines: Vec<String>,
    options: Vec<String>,
}

impl Gesture {
    pub async fn perform(self, studio: &Arc<Studio>) -> Result<Recorded> {
        studio.chat.refuse_if_busy()?;
        let desk = studio.desk().await?;
        // Only an AI step needs it, and says so if it is missing.
        _ = studio.connect(&desk);
        let workspace = &desk.workspace;
        let id = workspace.screen_session(matches!(self, Self::Open { .. }).then_some(Driver::Web), false).await?;
        let mut turn = workspace.sessions.enter(&id, &studio.stop.child_token()).await?;
        let action = match self {
            Self::Open { address } => Action::Open(workspace.address(address.trim(), false).await?),
            Self::Tap { x, y } if turn.driver().is_phone() => {
                let size = turn.view().await?.size().await?;
                let [x, y] = [x / f64::from(size.width), y / f64::from(size.height)].map(|part| (part * 100.0).floor());
                Action::Step(Step::parse(&format!("tapOn: {{point: \"{x}%,{y}%\"}}"))?.into(), None)
            }
            Self::Tap { x, y } => match turn.page().await?.pointed_at(Point { x, y }).await? {
                pointed if pointed.options.is_empty() => Action::Click(Target::Ref(pointed.reference)),
                pointed => return Ok(Recorded { options: pointed.options, ..Recorded::default() }),
            },
            Self::Choose { x, y, option } => Action::Select(
                Target::Ref(turn.page().await?.pointed_at(Point { x, y }).await?.reference),
                vec![option],
            ),
            Self::Assert { x, y } => {
                let pointed = turn.page().await?.pointed_at(Point { x, y }).await?;
                Action::Step(Step::parse("assertVisible: it")?.into(), Some(pointed.reference))
            }
            Self::Type { text } => Action::Type(None, text),
            Self::Step { yaml } => {
                let step = Step::parse(&yaml)?;
                workspace.serve_for(&step).await?;
                Action::Step(step.into(), None)
            }
            Self::Answer { accept } => Action::Answer { accept, text: None },
        };
        studio.screen.stir();
        let receipt = turn.act(&action, Manner::RECORDING).await;
        studio.screen.stir();
        Ok(Recorded {
            lines: receipt?.flow_lines().map(|line| studio.bench.redact(&line)).collect(),
            options: Vec::new(),
        })
    }
}
