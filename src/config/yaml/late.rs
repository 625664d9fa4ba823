//! Values that hold `${…}`, and so are known only while the flow runs.

use std::sync::Arc;

use serde_json::Value as Json;

use super::shape::Shape;
use super::{Diagnostics, Form, Node, Reader, Source};

#[derive(Clone, Debug)]
pub enum Late<T> {
    Ready(T),
    /// Checked as far as it can be. Fill the node in, then read it again with [`Pending::read`].
    Pending(Pending<T>),
}

pub type Read<T> = fn(&Node, &mut Reader) -> Option<T>;

#[derive(Clone, Debug)]
pub struct Pending<T> {
    pub node: Node,
    read: Read<T>,
    pub source: Arc<Source>,
    pub form: Form,
    pub command: &'static str,
    key: &'static str,
}

impl<T> Pending<T> {
    /// Reads a copy of the node in which each `${…}` has given way to its value.
    pub fn read(&self, filled: &Node) -> Result<T, Diagnostics> {
        let mut reader = Reader::new(&self.source, self.form);
        (reader.templates, reader.command, reader.key) = (false, self.command, self.key);
        let value = (self.read)(filled, &mut reader);
        reader.finish(value)
    }
}

impl<T> Late<T> {
    pub fn read_with(read: Read<T>, node: &Node, reader: &mut Reader) -> Option<Self> {
        let outer = std::mem::take(&mut reader.pending);
        let value = read(node, reader);
        if !std::mem::replace(&mut reader.pending, outer) {
            return value.map(Self::Ready);
        }
        let Reader { form, command, key, .. } = *reader;
        Some(Self::Pending(Pending { node: node.clone(), read, source: reader.source.clone(), form, command, key }))
    }

    /// With each `${…}` left as text. `None` if one stands where no text can.
    pub fn as_written(&self) -> Option<T>
    where
        T: Clone,
    {
        match self {
            Self::Ready(value) => Some(value.clone()),
            Self::Pending(pending) => pending.read(&pending.node).ok(),
        }
    }

    pub fn ready(&self) -> Option<&T> {
        match self {
            Self::Ready(value) => Some(value),
            Self::Pending(_) => None,
        }
    }
}

impl<T: PartialEq> PartialEq for Late<T> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Pending(own), Self::Pending(other)) => own.node.to_json() == other.node.to_json(),
            _ => self.ready() == other.ready(),
        }
    }
}

impl<T, S: Shape<T>> Shape<Late<T>> for Late<S> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Late<T>> {
        Late::read_with(S::read, node, reader)
    }

    fn write(value: &Late<T>) -> Node {
        match value {
            Late::Ready(value) => S::write(value),
            Late::Pending(pending) => pending.node.clone(),
        }
    }

    fn schema() -> Json {
        S::schema()
    }

    fn absent() -> Option<Late<T>> {
        S::absent().map(Late::Ready)
    }
}
