//! Types that are written as one scalar with a syntax of its own.

/// Makes a shape of a type that has `FromStr`, with a message as its error, and `Display`.
macro_rules! parsed {
    ($type:ty, $wanted:literal, $schema:tt) => {
        impl $crate::config::yaml::shape::Shape for $type {
            fn read(node: &$crate::config::yaml::Node, reader: &mut $crate::config::yaml::Reader) -> Option<Self> {
                match reader.known(node, $wanted)?.parse::<Self>() {
                    Ok(value) => Some(value),
                    Err(error) => reader.error(node.span, error.to_string()),
                }
            }

            fn write(value: &Self) -> $crate::config::yaml::Node {
                $crate::config::yaml::Node::plain(value)
            }

            fn schema() -> serde_json::Value {
                serde_json::json!($schema)
            }
        }
    };
}
pub(crate) use parsed;

/// Defines an enum that is written as one of a few words. Case and `_` are ignored.
macro_rules! choice {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $word:literal => $variant:ident,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)+
        }

        impl std::str::FromStr for $name {
            type Err = $crate::config::yaml::word::NotAChoice;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $crate::config::yaml::word::choose(text, stringify!($name), &[$(($word, Self::$variant)),+])
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(match self { $(Self::$variant => $word,)+ })
            }
        }

        $crate::config::yaml::word::parsed!(
            $name, "a word", { "anyOf": [{ "enum": [$($word),+] }, { "type": "string" }] }
        );
    };
}
pub(crate) use choice;

#[derive(Debug, thiserror::Error)]
#[error("`{typed}` is not a known {kind}; use one of: {}", words.join(", "))]
pub struct NotAChoice {
    typed: String,
    kind: String,
    words: Vec<&'static str>,
}

pub fn choose<T: Copy>(text: &str, type_name: &str, choices: &[(&'static str, T)]) -> Result<T, NotAChoice> {
    let typed = text.trim().replace('_', "");
    let chosen = choices.iter().find(|(word, _)| word.replace('_', "").eq_ignore_ascii_case(&typed));
    chosen.map(|(_, value)| *value).ok_or_else(|| {
        let spaced =
            type_name.chars().flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase()));
        let kind = spaced.skip(1).collect();
        NotAChoice { typed: text.into(), kind, words: choices.iter().map(|(word, _)| *word).collect() }
    })
}
