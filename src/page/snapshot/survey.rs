//! Every element that a step might mean, and the selectors that find one of them.

use std::fmt;

use serde::Deserialize;
use serde_json::json;

use super::{Print, READING_BUDGET, SCRIPT};
use crate::flow::{Form, Selector};
use crate::page::state::Frame;
use crate::page::{Found, Page, PageError, Query, read};

/// An element, in whichever frame it is.
#[derive(Deserialize)]
pub struct Spot {
    #[serde(rename = "ref")]
    pub reference: u64,
    #[serde(skip)]
    frame: Option<Frame>,
}

#[derive(Deserialize)]
pub struct Surveyed {
    pub spot: Spot,
    pub print: Print,
    pub shown: bool,
    /// Whether the survey's query matches it.
    pub named: bool,
    /// The first few texts in it or on it.
    pub texts: Vec<String>,
}

/// What a selector goes by, from the most durable to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Basis {
    TestId,
    Id,
    Name,
    Text,
    Attribute,
    Row,
    Scope,
    Anchor,
    Role,
    Markup,
    Position,
}

/// A selector that matches one element alone.
#[derive(Clone, Debug)]
pub struct Ranked {
    pub selector: Selector,
    pub basis: Basis,
}

pub struct Naming {
    pub line: String,
    /// The most durable first.
    pub selectors: Vec<Ranked>,
    /// Slight changes to a given CSS selector that may lead it to the element.
    pub css_repairs: Vec<String>,
    /// A part of that CSS, such as `.completed`, that asks for a state which the element is not in.
    pub lost_state: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Proposals {
    line: String,
    shown: bool,
    proposals: Vec<Proposal>,
    css_repairs: Vec<String>,
    lost_state: Option<String>,
}

#[derive(Deserialize)]
struct Proposal {
    selector: read::Naming,
    basis: Basis,
    /// The text that the element is to the right of.
    anchor: Option<String>,
}

impl From<&Found> for Spot {
    fn from(found: &Found) -> Self {
        Self { reference: found.reference, frame: found.frame.clone() }
    }
}

impl Page {
    /// The controls, texts and elements with ids, shown or not, and all of the tag `also`.
    pub async fn survey(&mut self, query: &Query, also: Option<&str>) -> Result<Vec<Surveyed>, PageError> {
        let args = json!({ "query": query, "also": also, "budget": READING_BUDGET });
        let mut all: Vec<Surveyed> = self.call_late_in(None, SCRIPT, "survey", args.clone()).await?;
        for frame in self.foreign_frames().await {
            let mut inner: Vec<Surveyed> = self.call_late_in(Some(&frame), SCRIPT, "survey", args.clone()).await?;
            inner.iter_mut().for_each(|element| element.spot.frame = Some(frame.clone()));
            all.append(&mut inner);
        }
        Ok(all)
    }

    /// Each selector is checked with the meaning that it has in a flow of this form.
    pub async fn naming(&mut self, spot: &Spot, form: Form, css: Option<&str>) -> Result<Naming, PageError> {
        let args = json!({ "ref": spot.reference, "css": css, "budget": READING_BUDGET });
        let Proposals { line, shown, mut proposals, css_repairs, lost_state } =
            self.call_late_in(spot.frame.as_ref(), SCRIPT, "naming", args).await?;
        proposals.sort_by_key(|proposal| proposal.basis);
        let mut selectors: Vec<Ranked> = Vec::new();
        for Proposal { selector, basis, anchor } in proposals {
            let selector = Selector { right_of: anchor.map(|text| Selector::text(text).into()), ..selector.into() };
            // One of each kind is enough, and a selector that needs no narrowing gains nothing from it.
            let is_narrowed = matches!(basis, Basis::Row | Basis::Scope | Basis::Anchor);
            let covers = |known: &Ranked| known.basis == basis || is_narrowed && known.basis <= Basis::Text;
            if !selectors.iter().any(covers)
                && self.pinpoints(&Query { hidden: !shown, ..Query::new(&selector, form) }, spot).await?
            {
                selectors.push(Ranked { selector, basis });
            }
        }
        Ok(Naming { line, selectors, css_repairs, lost_state })
    }

    /// Whether the query matches this element and no other, in any frame.
    pub async fn pinpoints(&mut self, query: &Query, spot: &Spot) -> Result<bool, PageError> {
        let args = json!({ "query": query, "ref": spot.reference, "budget": READING_BUDGET });
        Ok(self.call_late_in::<bool>(spot.frame.as_ref(), SCRIPT, "pinpoints", args).await?
            && (self.child_frames().is_empty() || self.matches(query, 0).await?.count == 1))
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::TestId => "test id",
            Self::Id => "id",
            Self::Name => "role and name",
            Self::Text => "text",
            Self::Attribute => "attribute",
            Self::Row => "in its row",
            Self::Scope => "in its container",
            Self::Anchor => "beside a text",
            Self::Role => "the only one of its role",
            Self::Markup => "markup; may break with the next build",
            Self::Position => "position; breaks when the page is rearranged",
        })
    }
}
