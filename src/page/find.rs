//! The one wait loop: look at the page until a query gives what the step needs.

use std::fmt;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::state::Frame;
use super::{Candidate, Miss, Page, PageError, Point, Rect, Shortfall};
use crate::flow::{AssertThat, Form, Selector};

/// The longest that one look waits inside the page, so that Rust soon hears of other frames and tabs.
const LOOK_BUDGET: Duration = Duration::from_millis(250);
/// A change of style or layout raises no event, so a look is repeated at least this often.
const LOOK_PAUSE_MS: u64 = 50;
/// A frame whose scripts are barred never answers.
const FRAME_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default, Serialize)]
pub struct Query {
    pub selector: Selector,
    /// An element from an earlier answer. It overrides the selector.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<u64>,
    pub maestro: bool,
    /// Also match elements that are not shown.
    pub hidden: bool,
    /// What must hold, in place of what the step needs of one element.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<Box<AssertThat>>,
}

/// What a step needs of its element. From `One` on, exactly one must match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Seen,
    Gone,
    One,
    /// Enabled.
    Usable,
    /// At rest and under the pointer.
    Hover,
    /// Enabled, at rest and under the pointer.
    Tap,
    /// As `Tap`, or through its label.
    Toggle,
}

/// How much of the page's pending work to wait for. `js/activity.js` has the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Settle {
    None,
    /// Before a check that something is there, which must not miss a spinner.
    Brief,
    /// Before an action.
    Act,
    /// Before telling an agent what happened.
    Receipt,
    /// Before a check that something is not there.
    Full,
}

#[derive(Clone, Deserialize)]
pub struct Found {
    #[serde(rename = "ref")]
    pub reference: u64,
    /// Such as `button "Save" $save`.
    pub line: String,
    pub tag: String,
    pub rect: Rect,
    pub checked: Option<bool>,
    /// Where to point, in the tab's viewport.
    pub point: Option<Point>,
    /// The frame of another origin that holds the element.
    #[serde(skip)]
    pub(super) frame: Option<Frame>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Sight {
    pending: Option<String>,
    count: usize,
    pub found: Option<Found>,
    print: Option<super::snapshot::Print>,
    blocker: Option<String>,
    doubt: Option<String>,
    foreign_frames: usize,
}

#[derive(Default, Deserialize)]
struct Explanation {
    doubt: Option<String>,
    candidates: Vec<Candidate>,
}

#[derive(Deserialize)]
struct FramePosition {
    index: i64,
    foreign: bool,
}

#[derive(Deserialize)]
struct Passage {
    point: Option<Point>,
    blocker: Option<String>,
    doubt: Option<String>,
}

impl Query {
    pub fn new(selector: &Selector, form: Form) -> Self {
        Self { selector: selector.clone(), maestro: form == Form::Maestro, ..Self::default() }
    }

    pub fn by_ref(reference: u64) -> Self {
        Self { reference: Some(reference), ..Self::default() }
    }
}

impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.reference, &self.selector.text) {
            (Some(reference), _) => write!(formatter, "e{reference}"),
            (None, Some(text)) if self.selector == Selector::text(text) => write!(formatter, "{}", json!(text)),
            _ => self.selector.fmt(formatter),
        }
    }
}

/// A page or a device, as the wait loop sees it.
pub(crate) trait Lookout: Send {
    /// One look, with the arguments of the script's `look`. `left` is the time until the deadline.
    fn sight(
        &mut self,
        args: Value,
        level: Settle,
        left: Duration,
    ) -> impl Future<Output = Result<Sight, PageError>> + Send;

    /// Looks until the need is met, and explains a miss.
    fn wait(
        &mut self,
        query: &Query,
        need: Need,
        level: Settle,
        timeout: Duration,
    ) -> impl Future<Output = Result<Option<Found>, PageError>> + Send;

    /// Waits for exactly one match that meets the need.
    fn find(
        &mut self,
        query: &Query,
        need: Need,
        timeout: Duration,
    ) -> impl Future<Output = Result<Found, PageError>> + Send {
        async move {
            let found = self.wait(query, need, Settle::Act, timeout).await?;
            found.ok_or_else(|| PageError::Script("it described no element".into()))
        }
    }

    /// Waits for any match, or for none to be left once the screen has finished reacting.
    fn expect(
        &mut self,
        query: &Query,
        visible: bool,
        timeout: Duration,
    ) -> impl Future<Output = Result<(), PageError>> + Send {
        let (need, level) = if visible { (Need::Seen, Settle::Brief) } else { (Need::Gone, Settle::Full) };
        async move { self.wait(query, need, level, timeout).await.map(drop) }
    }
}

/// Gives the last look, and how it fell short of the need if it did. `level` rises if twins have to settle.
pub(crate) async fn await_sight(
    lookout: &mut impl Lookout,
    query: &Query,
    need: Need,
    level: &mut Settle,
    timeout: Duration,
) -> Result<(Option<Shortfall>, Sight), PageError> {
    let started = Instant::now();
    let mut pause = 0;
    let mut looks = 0;
    loop {
        let left = timeout.saturating_sub(started.elapsed());
        // A page that never finishes reacting is judged as it stands at the deadline.
        let last = left.is_zero();
        let level_now = if last { Settle::Brief } else { *level };
        let budget = if last { LOOK_BUDGET } else { left.min(LOOK_BUDGET) };
        let args = json!({
            "query": query, "need": need, "level": level_now, "budget": budget.as_millis(), "pause": pause,
            "offset": query.selector.point, "giveUp": last && !timeout.is_zero(),
        });
        let sight = lookout.sight(args, level_now, left).await?;
        pause = if sight.pending.is_some() { 0 } else { LOOK_PAUSE_MS };
        looks += usize::from(sight.pending.is_none());
        let shortfall = match (&sight, need) {
            (Sight { pending: Some(work), .. }, _) => Shortfall::Busy(work.clone()),
            (Sight { count: 0, .. }, Need::Gone) | (Sight { count: 1.., .. }, Need::Seen) => break Ok((None, sight)),
            (_, Need::Gone) => Shortfall::StillThere,
            (Sight { count: 0, .. }, _) => Shortfall::None,
            (Sight { count: count @ 2.., .. }, _) if !query.maestro => Shortfall::Ambiguous(*count),
            (Sight { blocker: Some(reason), .. }, _) => Shortfall::Blocked(reason.clone()),
            _ => break Ok((None, sight)),
        };
        // Twins may be an element and its replacement, but not once the page has settled.
        let twins = matches!(shortfall, Shortfall::Ambiguous(_));
        if last || (twins && *level >= Settle::Receipt && looks > 1) {
            break Ok((Some(shortfall), sight));
        }
        if twins {
            (*level, pause) = (Settle::Receipt, 0);
        }
    }
}

impl Lookout for Page {
    async fn sight(&mut self, args: Value, level: Settle, left: Duration) -> Result<Sight, PageError> {
        match self.await_resources(level, left).await? {
            Some(work) => Ok(Sight::waiting_for(work)),
            None => self.look(args, level).await,
        }
    }

    async fn wait(
        &mut self,
        query: &Query,
        need: Need,
        mut level: Settle,
        timeout: Duration,
    ) -> Result<Option<Found>, PageError> {
        let started = Instant::now();
        let mut outcome = await_sight(self, query, need, &mut level, timeout).await?;
        self.sighted = outcome.1.print.take();
        self.shared.state().acted &= level < Settle::Act;
        let absent = outcome.0.is_some() || need == Need::Gone || query.claim.as_ref().is_some_and(|claim| claim.not);
        if let Some(cause) = absent.then(|| self.lacked_api()).flatten() {
            return Err(self.undecided(cause));
        }
        match outcome {
            (_, Sight { doubt: Some(cause), .. }) => Err(self.undecided(cause)),
            (None, Sight { found, .. }) => Ok(found),
            (Some(shortfall), _) => Err(self.miss(query, shortfall, started.elapsed()).await),
        }
    }
}

impl Sight {
    pub fn waiting_for(work: String) -> Self {
        Self { pending: Some(work), ..Self::default() }
    }
}

impl Page {
    /// Waits for a claim to hold. If it never does, the miss is blocked by what was found instead.
    pub async fn judge(&mut self, claim: &AssertThat, timeout: Duration) -> Result<(), PageError> {
        let selector = Selector { locator: claim.locator.clone(), ..Selector::default() };
        let query = Query { selector, claim: Some(claim.clone().into()), ..Query::default() };
        self.wait(&query, Need::One, if claim.not { Settle::Act } else { Settle::Brief }, timeout).await.map(drop)
    }

    async fn look(&mut self, mut args: Value, level: Settle) -> Result<Sight, PageError> {
        let looking = async {
            let mut sight: Sight = self.call("look", args.clone()).await?;
            if sight.pending.is_none() && sight.foreign_frames > 0 {
                args["pause"] = 0.into();
                self.look_in_foreign_frames(&mut sight, &args).await?;
            }
            Ok(sight)
        };
        match looking.await {
            // What was seen is about to be replaced.
            Ok(sight) => Ok(Sight { pending: sight.pending.or_else(|| self.pending_resource(level)), ..sight }),
            Err(PageError::Navigated) => {
                self.pause().await;
                Ok(Sight::waiting_for("the next page".into()))
            }
            Err(error) => Err(error),
        }
    }

    /// Adds what the frames of other origins hold, since no script can see into them.
    async fn look_in_foreign_frames(&mut self, sight: &mut Sight, args: &Value) -> Result<(), PageError> {
        let frames = self.foreign_frames().await;
        let reached = frames.len();
        for frame in frames {
            let mut inner: Sight = self.call_in(Some(&frame), "look", args.clone()).await?;
            sight.foreign_frames += inner.foreign_frames;
            if (inner.count == 0 && inner.doubt.is_none() && inner.pending.is_none())
                || !self.bring_out(&frame, &mut inner).await?
            {
                continue;
            }
            // A frame that is still loading delays only the verdict that nothing matches.
            sight.pending = sight.pending.take().or(inner.pending.filter(|_| args["need"] == "gone"));
            sight.doubt = sight.doubt.take().or(inner.doubt);
            if sight.count == 0 {
                sight.found = inner.found.map(|found| Found { frame: Some(frame), ..found });
                (sight.blocker, sight.print) = (inner.blocker, inner.print);
            } else if inner.count > 0 && !args["query"]["selector"]["index"].is_null() {
                sight.doubt = Some("`index` cannot order matches in frames of different origins".into());
            }
            sight.count += inner.count;
        }
        if reached < sight.foreign_frames && sight.count == 0 {
            sight.doubt = Some("the page has a frame of another origin that it cannot look into".into());
        }
        Ok(())
    }

    /// The frames that their parents' scripts cannot see into.
    pub(super) async fn foreign_frames(&mut self) -> Vec<Frame> {
        let mut foreign = Vec::new();
        for frame in self.child_frames() {
            if let Ok(Ok(FramePosition { foreign: true, .. })) = timeout(FRAME_PATIENCE, self.position(&frame)).await {
                foreign.push(frame);
            }
        }
        foreign
    }

    /// Checks that the frames around a match show it, and carries its point out to the tab.
    async fn bring_out(&mut self, frame: &Frame, sight: &mut Sight) -> Result<bool, PageError> {
        let frames = self.shared.state().tab().map(|tab| tab.frames.clone()).unwrap_or_default();
        let mut inner = frame;
        while let Some(outer) = frames.iter().find(|outer| inner.parent.as_ref() == Some(&outer.id)) {
            let index = self.position(inner).await?.index;
            let within = Some(outer).filter(|outer| outer.parent.is_some());
            if !self.call_in::<bool>(within, "frameShown", json!({ "index": index })).await? {
                return Ok(false);
            }
            if let Some(found) = sight.found.as_mut().filter(|found| found.point.is_some()) {
                let passage: Passage =
                    self.call_in(within, "throughFrame", json!({ "index": index, "point": found.point })).await?;
                if let Some((before, after)) = found.point.zip(passage.point) {
                    (found.rect.x, found.rect.y) =
                        (found.rect.x + after.x - before.x, found.rect.y + after.y - before.y);
                }
                (found.point, sight.blocker) = (passage.point, passage.blocker);
                sight.doubt = sight.doubt.take().or(passage.doubt);
            }
            inner = outer;
        }
        Ok(true)
    }

    async fn position(&mut self, frame: &Frame) -> Result<FramePosition, PageError> {
        self.call_in(Some(frame), "frameIndex", json!({})).await
    }

    pub(super) fn child_frames(&self) -> Vec<Frame> {
        self.shared.state().tab().map(|tab| tab.frames[1..].to_vec()).unwrap_or_default()
    }

    /// The child of `parent` that the page script knows by its position.
    pub(super) async fn child_frame(&mut self, parent: Option<&Frame>, index: i64) -> Result<Option<Frame>, PageError> {
        let parent = parent.map(|frame| frame.id.clone()).or_else(|| self.shared.state().used.last().cloned());
        for frame in self.child_frames().into_iter().filter(|frame| frame.parent == parent) {
            if self.position(&frame).await?.index == index {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }

    pub(crate) async fn miss(&mut self, query: &Query, shortfall: Shortfall, waited: Duration) -> PageError {
        let explanation = match shortfall {
            Shortfall::Busy(_) => Ok(Explanation::default()),
            _ => self.call("explain", json!({ "query": query })).await.or_else(PageError::unless_interrupted),
        };
        match explanation {
            Err(error) => error,
            Ok(Explanation { doubt: Some(cause), .. }) => self.undecided(cause),
            Ok(Explanation { candidates, .. }) => PageError::Missed(Box::new(Miss {
                target: query.to_string(),
                shortfall,
                waited,
                candidates,
                trouble: self.trouble(),
            })),
        }
    }
}
