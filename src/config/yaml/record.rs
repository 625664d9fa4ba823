//! Mappings with fixed keys. [`record!`] defines the struct, its parser, its printer and its schema at once.

use serde_json::{Map, Value as Json, json};

use super::shape::Shape;
use super::{Diagnostic, Form, MAX_DIAGNOSTICS, Node, Reader, Severity, Span, Value, suggest};

/// What is wrong with a record as a whole, such as two keys that exclude each other.
pub type Check = Result<(), &'static str>;

pub struct Field {
    /// The key, then its other spellings.
    pub keys: &'static [&'static str],
    pub required: bool,
    pub doc: &'static str,
    pub schema: fn() -> Json,
}

pub trait Record: Sized {
    /// The key that a single value or a list fills.
    const SHORTHAND: Option<&'static str> = None;
    /// The name under which the schema defines this record, if it may hold itself.
    const DEFINITION: Option<&'static str> = None;

    fn fields() -> Vec<Field>;
    fn read_fields(fields: &mut Fields, reader: &mut Reader) -> Option<Self>;
    fn write_fields(&self, entries: &mut Vec<(Node, Node)>);
}

/// The parameters of a command that has none.
impl Record for () {
    fn fields() -> Vec<Field> {
        Vec::new()
    }

    fn read_fields(_: &mut Fields, _: &mut Reader) -> Option<Self> {
        Some(())
    }

    fn write_fields(&self, _: &mut Vec<(Node, Node)>) {}
}

/// A mapping that is being read.
pub struct Fields<'a> {
    pub span: Span,
    /// The key or command that this mapping is the value of.
    owner: &'static str,
    unread: Vec<&'a (Node, Node)>,
    missing: Vec<Diagnostic>,
}

impl<'a> Fields<'a> {
    pub fn has(&self, key: &str) -> bool {
        self.unread.iter().any(|(name, _)| name.key() == key)
    }

    pub fn take(&mut self, key: &str) -> Option<&'a Node> {
        let index = self.unread.iter().position(|(name, _)| name.key() == key)?;
        Some(&self.unread.remove(index).1)
    }

    pub fn read<T, S: Shape<T>>(
        &mut self,
        keys: &[&'static str],
        default: Option<T>,
        reader: &mut Reader,
    ) -> Option<T> {
        let mut given = keys.iter().filter_map(|key| Some((*key, self.take(key)?)));
        let Some((key, node)) = given.next() else {
            if default.is_none() {
                self.missing.push(Diagnostic::error(format!("`{}` needs `{}`", self.owner, keys[0])));
            }
            return default;
        };
        if let Some((other, node)) = given.next() {
            return reader.error(node.span, format!("`{other}` and `{key}` mean the same; keep one of the two"));
        }
        let outer = std::mem::replace(&mut reader.key, key);
        let value = S::read(node, reader);
        reader.key = outer;
        value
    }

    pub fn check<T>(
        &mut self,
        mut value: T,
        check: fn(&mut T, &mut Reader) -> Check,
        reader: &mut Reader,
    ) -> Option<T> {
        match check(&mut value, reader) {
            Ok(()) => Some(value),
            Err(fault) => {
                self.missing.push(Diagnostic::error(format!("`{}` {fault}", self.owner)));
                None
            }
        }
    }

    /// Reports the keys that nothing read. A misspelt key is reported once, and not as missing too.
    fn finish(self, known: fn() -> Vec<Field>, reader: &mut Reader) {
        let mut is_explained = false;
        for (key, _) in self.unread.into_iter().take(MAX_DIAGNOSTICS + 1) {
            // Maestro lets any selector have these.
            if reader.form == Form::Maestro && matches!(key.key(), "label" | "optional") && !reader.command.is_empty() {
                let help = format!("move it to the parameters of `{}`", reader.command);
                reader.warn(key.span, format!("`{}` has no effect inside `{}`", key.key(), self.owner), help);
                continue;
            }
            let keys: Vec<_> = known().iter().flat_map(|field| field.keys).copied().collect();
            let common = if self.owner == reader.command { &["label", "optional"][..] } else { &[] };
            let close = suggest(key.key(), keys.iter().chain(common).copied());
            is_explained |= close.is_some() && reader.unknown_keys == Severity::Error;
            let help = close.unwrap_or_else(|| format!("it takes: {}", [&keys[..], common].concat().join(", ")));
            let message = format!("`{}` has no key `{}`", self.owner, key.key());
            let severity = reader.unknown_keys;
            reader.report::<()>(key.span, Diagnostic { severity, ..Diagnostic::error(message).help(help) });
        }
        for diagnostic in self.missing.into_iter().filter(|_| !is_explained) {
            reader.report::<()>(self.span, diagnostic);
        }
    }
}

impl<R: Record> Shape for R {
    fn read(node: &Node, reader: &mut Reader) -> Option<R> {
        let shorthand;
        let entries = match (node.entries(), R::SHORTHAND) {
            (Some(entries), _) => entries,
            _ if node.is_blank() => &[],
            (None, Some(key)) => {
                shorthand = [(Node { span: node.span, ..Node::plain(key) }, node.clone())];
                &shorthand
            }
            (None, None) if R::fields().is_empty() => return reader.mismatch(node, "no value"),
            (None, None) => return reader.mismatch(node, "a mapping"),
        };
        let mut fields =
            Fields { span: node.span, owner: reader.key, unread: entries.iter().collect(), missing: vec![] };
        let record = R::read_fields(&mut fields, reader);
        fields.finish(R::fields, reader);
        record
    }

    fn write(record: &R) -> Node {
        let mut entries = Vec::new();
        record.write_fields(&mut entries);
        match &entries[..] {
            [(key, value)] if Some(key.key()) == R::SHORTHAND && value.entries().is_none() => value.clone(),
            _ => Value::Map(entries.into()).into(),
        }
    }

    fn schema() -> Json {
        match R::DEFINITION {
            Some(name) => json!({ "$ref": format!("#/definitions/{name}") }),
            None => schema_of(&R::fields(), R::SHORTHAND),
        }
    }
}

pub fn schema_of(fields: &[Field], shorthand: Option<&str>) -> Json {
    let mut properties = Map::new();
    for field in fields {
        let mut schema = (field.schema)();
        if !field.doc.is_empty() {
            schema["description"] = field.doc.trim().into();
        }
        properties.extend(field.keys.iter().map(|key| (key.to_string(), schema.clone())));
    }
    let mut mapping = json!({ "type": "object", "properties": properties, "additionalProperties": false });
    let required: Vec<_> = fields.iter().filter(|field| field.required).map(|field| field.keys[0]).collect();
    if !required.is_empty() {
        mapping["required"] = required.into();
    }
    match fields.iter().find(|field| Some(field.keys[0]) == shorthand) {
        Some(field) => json!({ "anyOf": [(field.schema)(), mapping] }),
        None => mapping,
    }
}

/// Adds a field to a mapping that is being printed, unless it has its default value.
pub fn write_field<T, S: Shape<T>>(key: &str, value: &T, default: Option<T>, entries: &mut Vec<(Node, Node)>) {
    let node = S::write(value);
    if default.is_none_or(|default| S::write(&default) != node) {
        entries.push((Node::plain(key), node));
    }
}

/// Gives the first of its bracketed arguments: the one the user wrote, or else a fallback.
macro_rules! first {
    ([$($chosen:tt)*] $($rest:tt)*) => { $($chosen)* };
}
pub(crate) use first;

/// Defines a struct that is written as a mapping.
///
/// ```text
/// pub struct Name("shorthand key") where Self::check {
///     ..inline: OtherRecord,
///     /// The description in the schema.
///     "key" | "otherSpelling" field: Type as Shape = default,
/// }
/// ```
///
/// The keys of an inline record stand in the same mapping, or with `in "key"` also under that key.
macro_rules! record {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident $(($shorthand:literal))? $(as $definition:literal)? $(where $check:path)? {
            $(..$inline:ident $(in $nest:literal)?: $inline_type:ty,)?
            $($(#[doc = $doc:literal])* $($key:literal)|+ $field:ident: $type:ty $(as $shape:ty)? $(= $default:expr)?,)*
        }
    )+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $(pub $inline: $inline_type,)?
            $($(#[doc = $doc])* pub $field: $type,)*
        }

        const _: () = {
            use $crate::config::yaml::record::{Field, Fields, Record, first, write_field};
            use $crate::config::yaml::shape::Shape;
            use $crate::config::yaml::{Node, Reader};

            /// The value of each field whose key is left out.
            struct Defaults;

            impl Defaults {
                $(fn $field() -> Option<$type> {
                    first!($([Some($default)])? [<first!($([$shape])? [$type]) as Shape<$type>>::absent()])
                })*
            }

            impl Record for $name {
                $(const SHORTHAND: Option<&'static str> = Some($shorthand);)?
                $(const DEFINITION: Option<&'static str> = Some($definition);)?

                fn fields() -> Vec<Field> {
                    let own = [$(Field {
                        keys: &[$($key),+],
                        required: Defaults::$field().is_none(),
                        doc: concat!($($doc),*),
                        schema: <first!($([$shape])? [$type]) as Shape<$type>>::schema,
                    },)* $($(Field { keys: &[$nest], required: false, doc: "", schema: <$inline_type>::schema },)?)?];
                    own.into_iter()$(.chain(<$inline_type>::fields()))?.collect()
                }

                fn read_fields(fields: &mut Fields, reader: &mut Reader) -> Option<Self> {
                    $(let $field =
                        fields.read::<$type, first!($([$shape])? [$type])>(&[$($key),+], Defaults::$field(), reader);)*
                    $(let $inline = $(if fields.has($nest) {
                        fields.read::<$inline_type, $inline_type>(&[$nest], None, reader)
                    } else)? {
                        <$inline_type>::read_fields(fields, reader)
                    };)?
                    let record = Self { $($inline: $inline?,)? $($field: $field?,)* };
                    first!($([fields.check(record, $check, reader)])? [Some(record)])
                }

                fn write_fields(&self, entries: &mut Vec<(Node, Node)>) {
                    $(self.$inline.write_fields(entries);)?
                    $(write_field::<$type, first!($([$shape])? [$type])>(
                        first!($([$key])+), &self.$field, Defaults::$field(), entries,
                    );)*
                }
            }
        };
    )+};
}
pub(crate) use record;
