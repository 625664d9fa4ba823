//! Weighs each element of a page against the one that a step meant.

use std::collections::{HashMap, HashSet};

use super::refusal::{Objection, Refusal};
use super::words::{Likeness, compare_handles, compare_labels};
use crate::flow::Selector;
use crate::page::snapshot::{Digest, Print, Surveyed};

/// By how many points the best must lead.
const MARGIN: f32 = 2.0;
/// Of the five signs of an element's place, how many make a fair match, a good one and a nearly whole one.
const FAIR: f32 = 2.0;
const GOOD: f32 = 3.0;
const WHOLE: f32 = 4.5;

/// What a step does with its element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Point,
    Toggle,
    Choose,
    Upload,
    /// It checks or reads it, so only the element's id may change.
    Read,
}

/// All that is known of the element that a step meant.
pub struct Sought<'a> {
    pub selector: &'a Selector,
    pub purpose: Purpose,
    /// The text and the id by which the selector names it.
    pub label: Option<String>,
    pub handle: Option<String>,
    /// In the last passing run.
    pub was: Option<&'a Print>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Worth listing, and no more.
    Slight,
    /// To be believed only if the flow turns out to depend on it.
    Likely,
    Sure,
}

pub struct Weighed<'a> {
    pub element: &'a Surveyed,
    pub score: f32,
    pub certainty: Certainty,
    pub label: Likeness,
    pub reasons: Vec<&'static str>,
    pub objection: Option<Objection>,
}

/// What holds for the page as a whole.
struct Census<'a> {
    /// How many elements have each caption, handle and piece of wiring.
    counts: HashMap<Digest, usize>,
    captions: HashMap<(&'a str, Digest), usize>,
}

impl<'a> Census<'a> {
    fn of(elements: &'a [Surveyed]) -> Self {
        let mut census = Self { counts: HashMap::new(), captions: HashMap::new() };
        for print in elements.iter().map(|element| &element.print) {
            *census.captions.entry((&print.tag, print.caption)).or_default() += 1;
            let own: HashSet<_> = print.handles.iter().chain(&print.wiring).chain([&print.caption]).collect();
            own.into_iter().for_each(|digest| *census.counts.entry(*digest).or_default() += 1);
        }
        census
    }

    /// Whether both have one of these, and nothing else has it or had it.
    fn singles_out(&self, old: &[Digest], new: &[Digest], was: &Print) -> bool {
        old.iter().any(|one| new.contains(one) && self.counts.get(one) == Some(&1) && !was.peers.contains(one))
    }
}

/// Elements of one family can stand in for each other.
fn family(print: &Print) -> &str {
    match print.role.as_str() {
        _ if matches!(print.input.as_str(), "password" | "file") => &print.input,
        "textbox" | "searchbox" | "spinbutton" => "field",
        "combobox" if print.tag == "input" => "field",
        "combobox" | "listbox" => "choice",
        "checkbox" | "switch" => "box",
        "radio" | "slider" | "option" => &print.role,
        _ if print.control => "button",
        _ => "text",
    }
}

fn points(likeness: Likeness) -> f32 {
    match likeness {
        Likeness::Same => 4.0,
        Likeness::Equivalent => 3.0,
        Likeness::Alike => 1.5,
        Likeness::Unrelated | Likeness::Opposed => 0.0,
    }
}

/// The best likeness of `old` to any of `texts`, where opposition beats mere difference.
fn best<'a>(old: &str, texts: impl IntoIterator<Item = &'a String>, compare: fn(&str, &str) -> Likeness) -> Likeness {
    let all: Vec<_> = texts.into_iter().filter(|text| !text.is_empty()).map(|text| compare(old, text)).collect();
    match all.iter().max() {
        Some(Likeness::Unrelated) if all.contains(&Likeness::Opposed) => Likeness::Opposed,
        best => best.copied().unwrap_or(Likeness::Unrelated),
    }
}

/// The likeliest first. Those with nothing in common are left out.
pub fn rank<'a>(sought: &Sought<'_>, elements: &'a [Surveyed]) -> Vec<Weighed<'a>> {
    let census = Census::of(elements);
    let weigh = |element| match sought.was {
        Some(was) => against_record(sought, was, element, &census),
        None => against_selector(sought, element),
    };
    let mut ranked: Vec<_> = elements.iter().filter_map(weigh).filter(|weighed| !weighed.reasons.is_empty()).collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.element.shown.cmp(&a.element.shown)));
    ranked
}

fn against_record<'a>(
    sought: &Sought<'_>,
    was: &Print,
    element: &'a Surveyed,
    census: &Census<'_>,
) -> Option<Weighed<'a>> {
    let now = &element.print;
    let became_a_button = family(was) == "text" && family(now) == "button" && was.caption == now.caption;
    if family(was) != family(now) && !became_a_button {
        return None;
    }
    let label = match &sought.label {
        _ if !was.name.is_empty() => compare_labels(&was.name, &now.name),
        _ if was.caption != 0 && was.caption == now.caption => Likeness::Same,
        Some(label) => best(label, &element.texts, compare_labels),
        None => Likeness::Unrelated,
    };
    let keeps_handle = census.singles_out(&was.handles, &now.handles, was);
    let keeps_wiring = census.singles_out(&was.wiring, &now.wiring, was);
    let handle = best(&was.id, [&now.id], compare_handles).max(best(&was.test_id, [&now.test_id], compare_handles));
    let handle = if keeps_handle { Likeness::Unrelated } else { handle };
    let signs = [
        (was.before, now.before),
        (was.after, now.after),
        (was.parents, now.parents),
        (was.holder, now.holder),
        (was.look, now.look),
    ];
    // To lack the same thing says less than to have it.
    let place: f32 =
        signs.iter().filter(|(old, new)| old == new).map(|(old, _)| if *old == 0 { 0.5 } else { 1.0 }).sum();
    let keeps_row = was.row != 0 && was.row == now.row;

    let evidence = [
        (keeps_handle, 5.0, "the same id"),
        (keeps_wiring, 3.0, "the same link, field name or handler"),
        (label == Likeness::Same, points(label), "the same name"),
        ((Likeness::Alike..Likeness::Same).contains(&label), points(label), "a similar name"),
        (handle >= Likeness::Alike, points(handle) / 2.0, "a similar id"),
        (keeps_row, 2.0, "the same row"),
        (place >= GOOD, 0.0, "the same place"),
    ];
    let held = || evidence.iter().filter(|(holds, ..)| *holds);
    let score = held().map(|(_, points, _)| points).sum::<f32>() + place + if was.tag == now.tag { 0.5 } else { 0.0 };

    let has_twins = was.twins > 0 && (was.caption != 0 || was.name.is_empty()) && !keeps_handle;
    let needs_place = has_twins && (was.row == 0 || was.caption == 0);
    let twins_now = census.captions.get(&(now.tag.as_str(), now.caption)).map_or(0, |count| count - 1);
    let is_known =
        |digest: &Digest| *digest != was.caption && !was.handles.contains(digest) && was.peers.contains(digest);
    let peers_left = was.peers.iter().filter(|peer| census.counts.contains_key(peer)).count();
    let is_unchanged = (&was.tag, &was.role, &was.name, was.content, was.look, was.dialog)
        == (&now.tag, &now.role, &now.name, now.content, now.look, now.dialog);
    let shows_the_same = is_unchanged && (was.content != 0 || !was.name.is_empty()) && handle != Likeness::Opposed;
    let objections = [
        (now.handles.iter().chain([&now.caption]).any(is_known), Objection::Bystander),
        (was.row != now.row && (was.row != 0 || has_twins), Objection::OtherRow),
        (was.page != now.page && peers_left * 3 <= was.peers.len() * 2 && !was.peers.is_empty(), Objection::OtherPage),
        (sought.purpose == Purpose::Read && !shows_the_same, Objection::OtherContent),
        (label == Likeness::Opposed || handle == Likeness::Opposed, Objection::OtherMeaning),
        (needs_place && now.caption == was.caption && twins_now < was.twins, Objection::FewerTwins),
    ];

    // The text of a link, an option or a mere element may be the app's data, which no place vouches for.
    let is_data = |print: &Print| matches!(family(print), "text" | "option" | "radio") || print.role == "link";
    let is_nameless = was.name.is_empty() && was.caption == 0 && now.caption == 0;
    let is_renamed = label < Likeness::Alike && !is_nameless;
    let (is_likely, is_sure) = match label {
        _ if sought.purpose == Purpose::Read => (place >= FAIR, place >= FAIR),
        _ if is_renamed && !was.control => (sought.label.is_none() && keeps_handle, false),
        _ if keeps_handle || keeps_wiring => (true, !is_renamed),
        Likeness::Same | Likeness::Equivalent => {
            (place >= FAIR || !was.crowded, place >= FAIR && was.before == now.before || keeps_row)
        }
        Likeness::Alike => (place >= FAIR, place >= WHOLE),
        _ if is_nameless => (place >= FAIR && (keeps_row || handle >= Likeness::Alike) || place >= GOOD, false),
        _ => (!is_data(was) && (place >= GOOD || place >= FAIR && handle >= Likeness::Alike), false),
    };
    let keeps_neighbours = (was.before, was.after) == (now.before, now.after);
    let is_at_home = (was.page, was.dialog) == (now.page, now.dialog) && !needs_place;
    let certainty =
        match (is_likely && (!needs_place || keeps_neighbours || keeps_row && place >= FAIR), is_sure && is_at_home) {
            (true, true) => Certainty::Sure,
            (true, false) => Certainty::Likely,
            (false, _) => Certainty::Slight,
        };
    Some(Weighed {
        element,
        score,
        certainty,
        label,
        reasons: held().map(|(.., reason)| *reason).collect(),
        objection: objections.into_iter().find_map(|(holds, objection)| holds.then_some(objection)),
    })
}

/// With no record, a longer label may be another control that was always there, so only the same words count.
fn against_selector<'a>(sought: &Sought<'_>, element: &'a Surveyed) -> Option<Weighed<'a>> {
    let now = &element.print;
    let fits = match sought.purpose {
        Purpose::Toggle => matches!(family(now), "box" | "radio"),
        Purpose::Choose => family(now) == "choice",
        Purpose::Upload => family(now) == "file",
        Purpose::Point | Purpose::Read => true,
    };
    let (texts, handles) = (|| element.texts.iter().chain([&now.name]), || [&now.id, &now.test_id]);
    let compare =
        |old: &Option<String>, own: &dyn Fn(&str) -> Likeness| old.as_deref().map_or(Likeness::Unrelated, own);
    let label = compare(&sought.label, &|old| best(old, texts(), compare_labels));
    let handle = compare(&sought.handle, &|old| best(old, handles(), compare_handles));
    let across = compare(&sought.label, &|old| best(old, handles(), compare_handles))
        .max(compare(&sought.handle, &|old| best(old, texts(), compare_handles)));
    let has_role = sought.selector.role.as_ref().is_some_and(|role| role.eq_ignore_ascii_case(&now.role));
    let evidence = [
        (element.named, 5.0, "it has the name in the selector"),
        (label >= Likeness::Alike && !element.named, points(label), "a similar name"),
        (handle >= Likeness::Alike && !element.named, points(handle), "a similar id"),
        (across >= Likeness::Alike, points(across) / 2.0, "an id and a name that agree"),
    ];
    let held = || evidence.iter().filter(|(holds, ..)| *holds);
    let is_usable = now.control && sought.purpose != Purpose::Read;
    let score =
        held().map(|(_, points, _)| points).sum::<f32>() + f32::from(u8::from(is_usable) * 3 + u8::from(has_role));
    let certainty = match label.max(handle) {
        _ if sought.purpose == Purpose::Read && handle < Likeness::Same => Certainty::Slight,
        Likeness::Same if now.control || sought.purpose == Purpose::Read => Certainty::Sure,
        Likeness::Same => Certainty::Likely,
        likeness if now.control && likeness.max(across) >= Likeness::Equivalent => Certainty::Likely,
        _ => Certainty::Slight,
    };
    let objection = (label == Likeness::Opposed).then_some(Objection::OtherMeaning);
    let reasons = held().map(|(.., reason)| *reason).collect();
    (fits || element.named).then_some(Weighed { element, score, certainty, label, reasons, objection })
}

/// The one element that the step meant, if no doubt is left.
pub fn choose<'r, 'a>(sought: &Sought<'_>, ranked: &'r [Weighed<'a>]) -> Result<&'r Weighed<'a>, Refusal> {
    let nothing = if sought.was.is_some() { Refusal::Gone } else { Refusal::NoRecord };
    let Some((first, rest)) = ranked.split_first().filter(|(first, _)| first.certainty > Certainty::Slight) else {
        let objection = ranked.first().and_then(|first| first.objection);
        let is_telling = |objection: &Objection| matches!(objection, Objection::OtherMeaning | Objection::OtherContent);
        return Err(objection.filter(is_telling).map_or(nothing, Refusal::Unlike));
    };
    if let Some(objection) = first.objection {
        return Err(Refusal::Unlike(objection));
    }
    if !first.element.shown && sought.purpose != Purpose::Upload {
        return Err(Refusal::Hidden);
    }
    // An item that the app now shows twice is a fault, however well its neighbours tell the two apart.
    let is_copy = |Weighed { element, .. }: &Weighed<'_>| {
        let [one, other] = [first.element, element].map(|Surveyed { print, .. }| {
            (&print.tag, &print.name, print.content, print.row, print.parents, print.look, print.holder, &print.handles)
        });
        sought.was.is_some_and(|was| was.twins == 0 || was.row != 0) && element.shown && one == other
    };
    let is_rival = |other: &Weighed<'_>| {
        let lead = if other.element.shown { MARGIN } else { f32::MIN_POSITIVE };
        other.objection.is_none() && first.score - other.score < lead || is_copy(other)
    };
    if rest.iter().any(is_rival) { Err(Refusal::Close) } else { Ok(first) }
}
