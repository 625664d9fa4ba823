//! How each type is written in YAML. One definition gives the parser, the printer and the JSON Schema.

use std::marker::PhantomData;
use std::ops::Deref;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{FileKind, Node, Reader, Reference, Value, template};

/// A way to write a `T`. A type with one usual spelling is its own shape; others name a marker such as [`Range`].
pub trait Shape<T = Self> {
    fn read(node: &Node, reader: &mut Reader) -> Option<T>;
    fn write(value: &T) -> Node;
    fn schema() -> Json;

    /// The value of a key that is left out. `None` makes the key required.
    fn absent() -> Option<T> {
        None
    }
}

/// The schema of a scalar that may also be computed.
fn or_template(schema: Json) -> Json {
    json!({ "anyOf": [schema, { "type": "string", "pattern": "\\$\\{" }] })
}

impl Shape for String {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.text(node, "text").map(str::to_owned)
    }

    fn write(value: &Self) -> Node {
        Node::quoted(&template::escape(value))
    }

    fn schema() -> Json {
        json!({ "type": ["string", "number", "boolean"] })
    }
}

/// Text in which `${…}` is kept as written.
pub struct Verbatim;

impl Shape<String> for Verbatim {
    fn read(node: &Node, reader: &mut Reader) -> Option<String> {
        reader.raw(node, "text").map(str::to_owned)
    }

    fn write(value: &String) -> Node {
        Node::quoted(value)
    }

    fn schema() -> Json {
        String::schema()
    }
}

impl Shape for bool {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, "true or false", |text| match text.to_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        })
    }

    fn write(value: &Self) -> Node {
        Node::plain(value)
    }

    fn schema() -> Json {
        or_template(json!({ "type": "boolean" }))
    }

    fn absent() -> Option<Self> {
        Some(false)
    }
}

/// A finite number, which may hold `_` between its digits.
pub fn number(text: &str) -> Option<f64> {
    text.trim().replace('_', "").parse().ok().filter(|number: &f64| number.is_finite())
}

/// A number from `MIN` to `MAX`.
pub struct Range<const MIN: i32, const MAX: i32>;

impl<const MIN: i32, const MAX: i32> Range<MIN, MAX> {
    fn parse(text: &str) -> Option<f64> {
        number(text).filter(|number| (f64::from(MIN)..=f64::from(MAX)).contains(number))
    }
}

impl<const MIN: i32, const MAX: i32> Shape<f64> for Range<MIN, MAX> {
    fn read(node: &Node, reader: &mut Reader) -> Option<f64> {
        reader.convert(node, &format!("a number from {MIN} to {MAX}"), Self::parse)
    }

    fn write(value: &f64) -> Node {
        Node::plain(value)
    }

    fn schema() -> Json {
        or_template(json!({ "type": "number", "minimum": MIN, "maximum": MAX }))
    }
}

macro_rules! whole_numbers {
    ($($type:ty),*) => {$(
        impl<const MIN: i32, const MAX: i32> Shape<$type> for Range<MIN, MAX> {
            fn read(node: &Node, reader: &mut Reader) -> Option<$type> {
                let whole = |text: &str| Self::parse(text).filter(|number| number.fract() == 0.0);
                reader.convert(node, &format!("a whole number from {MIN} to {MAX}"), whole).map(|number| number as $type)
            }

            fn write(value: &$type) -> Node {
                Node::plain(value)
            }

            fn schema() -> Json {
                or_template(json!({ "type": "integer", "minimum": MIN, "maximum": MAX }))
            }
        }
    )*};
}
whole_numbers!(u32, i32);

/// A count of things.
pub type Count = Range<0, 1_000_000>;

/// Milliseconds, up to a day.
impl Shape for Duration {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let wanted = "a number of milliseconds, such as 5000, and at most a day";
        reader.convert(node, wanted, Range::<0, 86_400_000>::parse).map(|ms| Self::from_micros((ms * 1000.0) as u64))
    }

    fn write(value: &Self) -> Node {
        Node::plain(value.as_millis())
    }

    fn schema() -> Json {
        or_template(json!({ "type": "number", "minimum": 0 }))
    }
}

/// A path, joined to the folder of the file that names it.
impl Shape for PathBuf {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let folder = reader.source.folder().to_owned();
        reader.convert(node, "a path", |text| (!text.is_empty()).then(|| folder.join(text).components().collect()))
    }

    fn write(value: &Self) -> Node {
        String::write(&value.to_string_lossy().into_owned())
    }

    fn schema() -> Json {
        json!({ "type": "string" })
    }
}

/// The path of a file that must exist.
pub struct Existing<const KIND: usize>;
pub type FlowFile = Existing<0>;
pub type ScriptFile = Existing<1>;
pub type InputFile = Existing<2>;
pub type DataFile = Existing<3>;

impl<const KIND: usize> Shape<PathBuf> for Existing<KIND> {
    fn read(node: &Node, reader: &mut Reader) -> Option<PathBuf> {
        let path = PathBuf::read(node, reader)?;
        let kind = [FileKind::Flow, FileKind::Script, FileKind::Upload, FileKind::Data][KIND];
        reader.references.push(Reference { kind, path: path.clone(), span: node.span });
        Some(path)
    }

    fn write(value: &PathBuf) -> Node {
        PathBuf::write(value)
    }

    fn schema() -> Json {
        PathBuf::schema()
    }
}

/// Any YAML value.
impl Shape for Node {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let written = node.scalars().into_iter().filter(|scalar| !scalar.is_blank());
        all(written.map(|scalar| reader.text(scalar, "text"))).map(|_| node.clone())
    }

    fn write(value: &Self) -> Node {
        value.fill(&mut |text| template::is_template(text).then(|| template::escape(text)))
    }

    fn schema() -> Json {
        json!({})
    }
}

impl<T, S: Shape<T>> Shape<Option<T>> for Option<S> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Option<T>> {
        S::read(node, reader).map(Some)
    }

    fn write(value: &Option<T>) -> Node {
        value.as_ref().map_or_else(|| Node::plain(""), S::write)
    }

    fn schema() -> Json {
        S::schema()
    }

    fn absent() -> Option<Option<T>> {
        Some(None)
    }
}

/// Collects reads without stopping at a failed one, so that every problem is listed.
pub fn all<T>(reads: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    let reads: Vec<_> = reads.collect();
    reads.into_iter().collect()
}

impl<T, S: Shape<T>> Shape<Vec<T>> for Vec<S> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Vec<T>> {
        match node.items() {
            Some(items) => all(items.iter().map(|item| if reader.is_full() { None } else { S::read(item, reader) })),
            None if node.is_null() => Some(Vec::new()),
            None => reader.mismatch(node, "a list"),
        }
    }

    fn write(value: &Vec<T>) -> Node {
        Value::List(value.iter().map(S::write).collect()).into()
    }

    fn schema() -> Json {
        json!({ "type": "array", "items": S::schema() })
    }

    fn absent() -> Option<Vec<T>> {
        Some(Vec::new())
    }
}

/// A list that is required and not empty.
pub struct Several<S>(PhantomData<S>);

impl<T, S: Shape<Vec<T>>> Shape<Vec<T>> for Several<S> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Vec<T>> {
        let items = S::read(node, reader)?;
        if items.is_empty() { reader.error(node.span, format!("`{}` is empty", reader.key)) } else { Some(items) }
    }

    fn write(value: &Vec<T>) -> Node {
        S::write(value)
    }

    fn schema() -> Json {
        S::schema()
    }
}

/// A list, or its only item.
pub struct OneOrList<S>(PhantomData<S>);

impl<T, S: Shape<T>> Shape<Vec<T>> for OneOrList<S> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Vec<T>> {
        if node.items().is_some() || node.is_blank() {
            return Vec::<S>::read(node, reader);
        }
        S::read(node, reader).map(|item| vec![item])
    }

    fn write(value: &Vec<T>) -> Node {
        Vec::<S>::write(value)
    }

    fn schema() -> Json {
        json!({ "anyOf": [S::schema(), <Vec<S> as Shape<Vec<T>>>::schema()] })
    }

    fn absent() -> Option<Vec<T>> {
        Some(Vec::new())
    }
}

/// A mapping whose keys the user chooses, in the order written.
#[derive(Clone, Debug, PartialEq)]
pub struct Entries<K, V>(pub Vec<(K, V)>);

impl<K, V> Default for Entries<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K, V> Deref for Entries<K, V> {
    type Target = [(K, V)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K, V, KeyShape: Shape<K>, ValueShape: Shape<V>> Shape<Entries<K, V>> for Entries<KeyShape, ValueShape> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Entries<K, V>> {
        let read = |(key, value): &(Node, Node)| KeyShape::read(key, reader).zip(ValueShape::read(value, reader));
        match node.entries() {
            Some(entries) => all(entries.iter().map(read)).map(Entries),
            None if node.is_null() => Some(Entries::default()),
            None => reader.mismatch(node, "a mapping of names to values"),
        }
    }

    fn write(value: &Entries<K, V>) -> Node {
        Value::Map(value.iter().map(|(key, value)| (KeyShape::write(key), ValueShape::write(value))).collect()).into()
    }

    fn schema() -> Json {
        json!({ "type": "object", "additionalProperties": ValueShape::schema() })
    }

    fn absent() -> Option<Entries<K, V>> {
        Some(Entries::default())
    }
}
