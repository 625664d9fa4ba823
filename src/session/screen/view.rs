//! A page or a device, for the steps and calls that mean the same on both.

use std::time::Duration;

use crate::config::Viewport;
use crate::device::Device;
use crate::flow::Selector;
use crate::page::{
    Dialog, Facts, Focus, Found, Lookout, Matches, Need, Page, PageError, Point, Query, ReadMode, Rect, Settle,
    Shortfall, Snapshot, Tap, Watch,
};

pub enum View<'a> {
    Page(&'a mut Page),
    Device(&'a mut Device),
}

/// Methods that both have under the same name. A device's are boxed, so that a page's step carries none of their state.
macro_rules! on_either {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)+) => {
        $(pub async fn $name(&mut self, $($argument: $type),*) -> Result<$output, PageError> {
            match self {
                Self::Page(page) => page.$name($($argument),*).await,
                Self::Device(device) => Box::pin(device.$name($($argument),*)).await,
            }
        })+
    };
}

impl View<'_> {
    on_either! {
        fn settle(level: Settle, timeout: Duration) -> Option<String>;
        fn await_change() -> ();
        fn await_stillness(timeout: Duration) -> bool;
        fn find(query: &Query, need: Need, timeout: Duration) -> Found;
        fn expect(query: &Query, visible: bool, timeout: Duration) -> ();
        fn matches(query: &Query, limit: usize) -> Matches;
        fn facts(found: &Found, attribute: Option<&str>) -> Facts;
        fn read(query: Option<&Query>, mode: ReadMode) -> Vec<String>;
        fn text_of(query: &Query, timeout: Duration) -> (Found, String);
        fn selector_for(found: &Found) -> Option<Selector>;
        fn snapshot(scope: Option<&Found>) -> Snapshot;
        fn watch() -> Watch;
        fn changes(watch: Option<&Watch>, acted: Option<u64>) -> Vec<String>;
        fn fingerprint() -> String;
        fn tap(query: &Query, tap: Tap, timeout: Duration) -> Found;
        fn tap_at(point: Point, tap: Tap, timeout: Duration) -> ();
        fn drag_between(start: Point, end: Point, duration: Duration, timeout: Duration) -> ();
        fn set_checked(query: &Query, checked: bool, timeout: Duration) -> Found;
        fn focus_on(query: &Query, timeout: Duration) -> Found;
        fn type_text(text: &str, timeout: Duration) -> Focus;
        fn erase(count: Option<u32>, timeout: Duration) -> ();
        fn fill(query: &Query, text: &str, timeout: Duration) -> Found;
    }

    /// For what only a browser has.
    pub fn page(&mut self) -> Option<&mut Page> {
        if let Self::Page(page) = self { Some(page) } else { None }
    }

    /// A device's dialogs are part of its hierarchy.
    pub fn dialog(&mut self) -> Option<Dialog> {
        self.page()?.dialog()
    }

    pub fn is_showing_a_page(&self) -> bool {
        match self {
            Self::Page(page) => page.is_showing_a_page(),
            Self::Device(device) => device.can_be_read(),
        }
    }

    /// The size that points refer to.
    pub async fn size(&mut self) -> Result<Viewport, PageError> {
        match self {
            Self::Page(page) => Ok(page.viewport()),
            Self::Device(device) => Box::pin(device.size()).await,
        }
    }

    /// Where an element lies in a screenshot. A page scrolls it into view first.
    pub async fn frame(&mut self, query: &Query, wait: Duration) -> Result<Rect, PageError> {
        match self {
            Self::Page(page) => {
                page.reveal(query, false, wait).await?;
                Ok(page.reveal(query, false, wait).await?.rect)
            }
            Self::Device(device) => Box::pin(device.frame(query, wait)).await,
        }
    }

    pub async fn miss(&mut self, query: &Query, shortfall: Shortfall, waited: Duration) -> PageError {
        match self {
            Self::Page(page) => page.miss(query, shortfall, waited).await,
            Self::Device(device) => Box::pin(device.miss(query, shortfall, waited)).await,
        }
    }

    pub async fn doubt_or(&mut self, message: String) -> PageError {
        match self.page() {
            Some(page) => page.doubt_or(message).await,
            None => PageError::Failed(message),
        }
    }
}
