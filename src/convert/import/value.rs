//! What an expression of a spec file can come to.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;
use oxc_ast::ast::{Class, Expression, FormalParameters, Statement};
use serde_json::json;

use super::ScopeId;
use super::locator::Chain;
use crate::config::yaml::{Node, template};
use crate::convert::{Attempt, cannot, yaml};

pub const MAX_LENGTH: usize = 100_000;
const MAX_DATA_DEPTH: usize = 32;

#[derive(Clone, Default)]
pub enum Value<'a> {
    #[default]
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    Regex {
        source: String,
        flags: String,
    },
    List(Rc<RefCell<Vec<Value<'a>>>>),
    Object(Rc<Object<'a>>),
    Function(Rc<Closure<'a>>),
    Class(Rc<ClassValue<'a>>),
    /// Known only when the flow runs: its JavaScript there, and the same as text with `${…}`.
    Late {
        code: String,
        template: String,
    },
    /// Something built in, by its path, such as `page.keyboard.press`.
    Api(String),
    /// A method of something built in, yet to be called.
    Method(Rc<Value<'a>>, String),
    /// `test` or one of its members, with the fixtures that `extend` added.
    Test {
        fixtures: Rc<Vec<(String, Value<'a>)>>,
        path: String,
    },
    /// The `use` of a fixture, which keeps its value and how many steps came before it.
    Use(Rc<RefCell<Option<(Value<'a>, usize)>>>),
    Locator(Chain),
    /// A locator or a reading of the popup.
    InPopup(Rc<Value<'a>>),
    /// A flow's own selector, from an exported test. `is_first` is after `.first()`.
    Selector {
        node: Node,
        is_first: bool,
    },
    Expectation {
        subject: Rc<Value<'a>>,
        not: bool,
    },
    /// What the page answered, as the keys of `assertThat`. It can be checked only before the next step.
    Reading {
        claim: Vec<(&'static str, Node)>,
        moment: usize,
    },
    /// An HTTP response, by its name in the flow.
    Response(String),
    /// Why this has no value. It is a gap only when it is used.
    Unknown(String),
}

#[derive(Default)]
pub struct Object<'a> {
    pub fields: RefCell<IndexMap<String, Value<'a>>>,
    pub class: Option<Rc<ClassValue<'a>>>,
}

#[derive(Clone)]
pub struct Closure<'a> {
    pub params: &'a FormalParameters<'a>,
    pub statements: &'a [Statement<'a>],
    /// The body of an arrow function without braces.
    pub result: Option<&'a Expression<'a>>,
    pub source: &'a str,
    pub scope: ScopeId,
    pub is_arrow: bool,
    pub this: Option<Value<'a>>,
}

pub struct ClassValue<'a> {
    pub class: &'a Class<'a>,
    pub parent: Option<Rc<ClassValue<'a>>>,
    pub scope: ScopeId,
}

impl<'a> Value<'a> {
    pub fn api(path: impl Into<String>) -> Self {
        Self::Api(path.into())
    }

    pub fn late(code: String) -> Self {
        Self::Late { template: format!("${{{code}}}"), code }
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::List(Rc::new(items.into()))
    }

    pub fn object(fields: impl IntoIterator<Item = (String, Self)>) -> Self {
        Self::Object(Rc::new(Object { fields: RefCell::new(fields.into_iter().collect()), class: None }))
    }

    pub fn is_late(&self) -> bool {
        matches!(self, Self::Late { .. })
    }

    pub fn is_nullish(&self) -> bool {
        matches!(self, Self::Undefined | Self::Null)
    }

    /// The error for a value that is not `wanted`.
    pub fn not<T>(&self, wanted: &str) -> Attempt<T> {
        match self {
            Self::Unknown(reason) => cannot(reason.clone()),
            Self::Late { .. } | Self::Reading { .. } => {
                cannot("this depends on a value that is known only when the test runs")
            }
            Self::Api(path) => cannot(format!("`{path}` has no counterpart here")),
            _ => cannot(format!("{wanted} is needed here")),
        }
    }

    pub fn truth(&self) -> Attempt<bool> {
        Ok(match self {
            Self::Undefined | Self::Null => false,
            Self::Bool(flag) => *flag,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Text(text) => !text.is_empty(),
            Self::Regex { .. }
            | Self::List(_)
            | Self::Object(_)
            | Self::Function(_)
            | Self::Class(_)
            | Self::Locator(_) => true,
            _ => return self.not("a plain value"),
        })
    }

    pub fn number(&self) -> Attempt<f64> {
        if let Self::Number(number) = self { Ok(*number) } else { self.not("a number") }
    }

    pub fn text(&self) -> Attempt<String> {
        Ok(match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) if *number == 0.0 => "0".into(),
            // Elsewhere JavaScript writes an exponent.
            Self::Number(number) if (1e-6..1e21).contains(&number.abs()) => number.to_string(),
            Self::Bool(flag) => flag.to_string(),
            _ => return self.not("text"),
        })
    }

    /// As text in a flow.
    pub fn template(&self) -> Attempt<String> {
        if let Self::Late { template, .. } = self { Ok(template.clone()) } else { Ok(template::escape(&self.text()?)) }
    }

    pub fn scalar(&self) -> Attempt<Node> {
        match self {
            Self::Number(_) | Self::Bool(_) => self.text().map(Node::plain),
            _ => self.template().map(|text| Node::quoted(&text)),
        }
    }

    /// Text, or a regular expression.
    pub fn pattern(&self) -> Attempt<Node> {
        let Self::Regex { source, flags } = self else { return self.scalar() };
        let flags = Some(("flags", yaml::text(flags))).filter(|_| !flags.is_empty());
        Ok(yaml::map([("regex", yaml::text(source))].into_iter().chain(flags)))
    }

    pub fn items(&self) -> Attempt<Vec<Self>> {
        if let Self::List(items) = self { Ok(items.borrow().clone()) } else { self.not("a list") }
    }

    /// Those of an object that are not undefined. Nothing counts as an empty object.
    pub fn fields(&self) -> Attempt<Vec<(String, Self)>> {
        match self {
            Self::Undefined | Self::Null => Ok(Vec::new()),
            Self::Object(object) => Ok(object
                .fields
                .borrow()
                .clone()
                .into_iter()
                .filter(|(_, value)| !matches!(value, Self::Undefined))
                .collect()),
            _ => self.not("an object"),
        }
    }

    pub fn field(&self, name: &str) -> Self {
        match self {
            Self::Object(object) => object.fields.borrow().get(name).cloned().unwrap_or_default(),
            Self::Unknown(_) => self.clone(),
            _ => Self::Undefined,
        }
    }

    /// Options, of which any that is not `known` is a gap.
    pub fn options(&self, known: &[&str]) -> Attempt<Self> {
        match self.fields()?.into_iter().find(|(name, _)| !known.contains(&name.as_str())) {
            Some((name, _)) => cannot(format!("the option `{name}` has no counterpart")),
            None => Ok(self.clone()),
        }
    }

    /// Lists and objects as YAML.
    pub fn data(&self) -> Attempt<Node> {
        self.fold(
            &mut Budget::default(),
            &|one| if let Self::Null = one { Ok(Node::plain("null")) } else { one.scalar() },
            &yaml::list,
            &|fields| {
                let keys: Vec<_> = fields.iter().map(|(key, _)| template::escape(key)).collect();
                yaml::map(keys.iter().map(String::as_str).zip(fields.into_iter().map(|(_, value)| value)))
            },
        )
    }

    /// Its JSON text, if a part is known only when the flow runs. As YAML, a computed number would become text.
    pub fn computed_json(&self) -> Attempt<Option<Self>> {
        let is_computed = self.data()?.to_string().contains("${");
        is_computed.then(|| Ok(Self::late(format!("JSON.stringify({})", self.code()?)))).transpose()
    }

    /// JavaScript that gives this value in a flow.
    pub fn code(&self) -> Attempt<String> {
        let single = |one: &Self| match one {
            Self::Undefined => Ok("undefined".into()),
            Self::Null => Ok("null".into()),
            Self::Text(text) => Ok(json!(text).to_string()),
            Self::Number(number) if *number < 0.0 => Ok(format!("({})", one.text()?)),
            Self::Regex { source, flags } => Ok(format!("RegExp({}, {})", json!(source), json!(flags))),
            Self::Late { code, .. } => Ok(code.clone()),
            _ => one.text(),
        };
        let code =
            self.fold(&mut Budget::default(), &single, &|items| format!("[{}]", items.join(", ")), &|fields| {
                let members: Vec<_> = fields.iter().map(|(key, value)| format!("{}: {value}", json!(key))).collect();
                format!("({{{}}})", members.join(", "))
            })?;
        if code.len() > MAX_LENGTH { cannot("this value is too large") } else { Ok(code) }
    }

    fn fold<T>(
        &self,
        budget: &mut Budget,
        single: &dyn Fn(&Self) -> Attempt<T>,
        list: &dyn Fn(Vec<T>) -> T,
        object: &dyn Fn(Vec<(String, T)>) -> T,
    ) -> Attempt<T> {
        (budget.depth, budget.values) = (budget.depth + 1, budget.values + 1);
        if budget.depth > MAX_DATA_DEPTH || budget.values > MAX_LENGTH {
            return cannot("this value is too large, or holds itself");
        }
        let mut inner = |value: &Self| value.fold(budget, single, list, object);
        let folded = match self {
            Self::List(_) => list(self.items()?.iter().map(inner).collect::<Attempt<_>>()?),
            Self::Object(_) => object(
                self.fields()?.into_iter().map(|(key, value)| Ok((key, inner(&value)?))).collect::<Attempt<_>>()?,
            ),
            _ => single(self)?,
        };
        budget.depth -= 1;
        Ok(folded)
    }

    /// The two as one text.
    pub fn joined(&self, other: &Self) -> Attempt<Self> {
        let template = yaml::join_templates(&self.template()?, &other.template()?);
        match (self, other) {
            _ if template.len() > MAX_LENGTH => cannot("this text is too long"),
            _ if !self.is_late() && !other.is_late() => Ok(Self::Text(self.text()? + &other.text()?)),
            _ => Ok(Self::Late { code: format!("''.concat({}, {})", self.code()?, other.code()?), template }),
        }
    }

    /// `===`.
    pub fn is_same(&self, other: &Self) -> Attempt<bool> {
        Ok(match (self, other) {
            (Self::Undefined, Self::Undefined) | (Self::Null, Self::Null) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Number(left), Self::Number(right)) => left == right,
            (Self::Text(left), Self::Text(right)) => left == right,
            (Self::List(left), Self::List(right)) => Rc::ptr_eq(left, right),
            (Self::Object(left), Self::Object(right)) => Rc::ptr_eq(left, right),
            _ if std::mem::discriminant(self) == std::mem::discriminant(other) => return self.not("a plain value"),
            _ => self.truth().and(other.truth()).map(|_| false)?,
        })
    }
}

#[derive(Default)]
struct Budget {
    depth: usize,
    values: usize,
}

/// A call's arguments. One that was left out is undefined.
#[derive(Clone, Copy)]
pub struct Arguments<'v, 'a>(pub &'v [Value<'a>]);

impl<'a> Arguments<'_, 'a> {
    pub fn at(self, position: usize) -> Value<'a> {
        self.0.get(position).cloned().unwrap_or_default()
    }

    pub fn after(self, count: usize) -> Self {
        Self(self.0.get(count..).unwrap_or_default())
    }
}
