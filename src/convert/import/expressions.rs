//! Expressions.

use oxc_ast::ast::{
    Argument, ArrayExpressionElement, AssignmentExpression, BinaryOperator, CallExpression, ChainElement, Expression,
    LogicalOperator, MemberExpression, ObjectExpression, ObjectPropertyKind, PropertyKey, PropertyKind,
    SimpleAssignmentTarget, UnaryOperator, UpdateOperator,
};
use oxc_span::{GetSpan, Span};

use super::value::{Arguments, MAX_LENGTH, Value};
use super::{Interpreter, ScopeId};
use crate::convert::{Attempt, Untranslatable, cannot, one_line};

const MAX_DEPTH: usize = 400;

impl<'a> Interpreter<'a, '_> {
    pub(super) fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Attempt<T>) -> Attempt<T> {
        if self.depth == MAX_DEPTH || self.fuel == 0 {
            return cannot("this recurses or loops too much");
        }
        (self.depth, self.fuel) = (self.depth + 1, self.fuel - 1);
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    pub(super) fn source(&self, span: Span, scope: ScopeId) -> &'a str {
        span.source_text(self.files[self.scopes[scope].file].text)
    }

    fn no_counterpart<T>(&self, span: Span, scope: ScopeId) -> Attempt<T> {
        let text = one_line(self.source(span, scope));
        cannot(format!("`{}` has no counterpart", &text[..text.floor_char_boundary(60)]))
    }

    pub(super) fn evaluate(&mut self, expression: &'a Expression<'a>, scope: ScopeId) -> Attempt<Value<'a>> {
        self.deeper(|interpreter| interpreter.value_of(expression.get_inner_expression(), scope))
    }

    fn value_of(&mut self, expression: &'a Expression<'a>, scope: ScopeId) -> Attempt<Value<'a>> {
        if let Some(member) = expression.as_member_expression() {
            return self.access(member, scope);
        }
        Ok(match expression {
            Expression::NullLiteral(_) => Value::Null,
            Expression::BooleanLiteral(flag) => Value::Bool(flag.value),
            Expression::NumericLiteral(number) => Value::Number(number.value),
            Expression::StringLiteral(text) if !text.lone_surrogates => Value::Text(text.value.to_string()),
            Expression::RegExpLiteral(literal) => {
                Value::Regex { source: literal.regex.pattern.text.to_string(), flags: literal.regex.flags.to_string() }
            }
            Expression::TemplateLiteral(template) => {
                let mut whole = Value::Text(String::new());
                for (at, piece) in template.quasis.iter().enumerate() {
                    whole = whole.joined(&Value::Text(
                        piece.value.cooked.as_ref().map(ToString::to_string).unwrap_or_default(),
                    ))?;
                    if let Some(inserted) = template.expressions.get(at) {
                        whole = whole.joined(&self.evaluate(inserted, scope)?)?;
                    }
                }
                whole
            }
            Expression::Identifier(id) => self.look_up(&id.name, scope),
            Expression::ThisExpression(_) => self.look_up("this", scope),
            Expression::AwaitExpression(waiting) => {
                let value = self.evaluate(&waiting.argument, scope)?;
                self.awaited(value)?
            }
            Expression::ArrayExpression(list) => {
                let mut items = Vec::new();
                for element in &list.elements {
                    match element {
                        ArrayExpressionElement::SpreadElement(spread) => {
                            items.extend(self.evaluate(&spread.argument, scope)?.items()?)
                        }
                        ArrayExpressionElement::Elision(_) => items.push(Value::Undefined),
                        other => items.push(self.evaluate(other.to_expression(), scope)?),
                    }
                }
                if items.len() > MAX_LENGTH { return cannot("this list is too long") } else { Value::list(items) }
            }
            Expression::ObjectExpression(object) => self.object(object, scope)?,
            Expression::ArrowFunctionExpression(arrow) => self.arrow(arrow, scope),
            Expression::FunctionExpression(function) => self.function(function, scope),
            Expression::ClassExpression(class) => self.class(class, scope),
            Expression::CallExpression(call) => self.call_expression(call, scope)?,
            Expression::NewExpression(new) => {
                let (class, given) = (self.evaluate(&new.callee, scope)?, self.arguments(&new.arguments, scope)?);
                self.instantiate(class, Arguments(&given))?
            }
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.call_expression(call, scope)?,
                ChainElement::TSNonNullExpression(inner) => self.evaluate(&inner.expression, scope)?,
                member => self.access(member.to_member_expression(), scope)?,
            },
            Expression::AssignmentExpression(assignment) => self.assignment(assignment, scope)?,
            Expression::UpdateExpression(update) => {
                let old = self.target_value(&update.argument, scope)?.number()?;
                let new = old + if update.operator == UpdateOperator::Increment { 1.0 } else { -1.0 };
                self.assign(&update.argument, Value::Number(new), scope)?;
                Value::Number(if update.prefix { new } else { old })
            }
            Expression::UnaryExpression(unary) => match (unary.operator, self.evaluate(&unary.argument, scope)?) {
                (UnaryOperator::Delete | UnaryOperator::Void, _) => return self.no_counterpart(unary.span, scope),
                (operator, Value::Late { code, .. }) => Value::late(format!("({} {code})", operator.as_str())),
                (UnaryOperator::LogicalNot, value) => Value::Bool(!value.truth()?),
                (UnaryOperator::UnaryNegation, value) => Value::Number(-value.number()?),
                (UnaryOperator::Typeof, Value::Text(_)) => Value::Text("string".into()),
                (UnaryOperator::Typeof, Value::Number(_)) => Value::Text("number".into()),
                (UnaryOperator::Typeof, Value::Undefined) => Value::Text("undefined".into()),
                (
                    UnaryOperator::Typeof,
                    Value::Locator(_) | Value::Object(_) | Value::List(_) | Value::Regex { .. },
                ) => Value::Text("object".into()),
                _ => return self.no_counterpart(unary.span, scope),
            },
            Expression::BinaryExpression(binary) => {
                combine(binary.operator, &self.evaluate(&binary.left, scope)?, &self.evaluate(&binary.right, scope)?)?
            }
            Expression::LogicalExpression(logical) => match (logical.operator, self.evaluate(&logical.left, scope)?) {
                (operator, Value::Late { code, .. }) => {
                    Value::late(format!("({code} {} {})", operator.as_str(), self.pure_code(&logical.right, scope)?))
                }
                (LogicalOperator::Coalesce, left @ (Value::Unknown(_) | Value::Reading { .. })) => left,
                (LogicalOperator::Coalesce, left) if !left.is_nullish() => left,
                (LogicalOperator::Or, left) if left.truth()? => left,
                (LogicalOperator::And, left) if !left.truth()? => left,
                _ => self.evaluate(&logical.right, scope)?,
            },
            Expression::ConditionalExpression(choice) => match self.evaluate(&choice.test, scope)? {
                Value::Late { code, .. } => Value::late(format!(
                    "({code} ? {} : {})",
                    self.pure_code(&choice.consequent, scope)?,
                    self.pure_code(&choice.alternate, scope)?
                )),
                test => self.evaluate(if test.truth()? { &choice.consequent } else { &choice.alternate }, scope)?,
            },
            other => return self.no_counterpart(other.span(), scope),
        })
    }

    /// A branch that the flow may or may not take, so it must come to no step.
    fn pure_code(&mut self, expression: &'a Expression<'a>, scope: ScopeId) -> Attempt<String> {
        let (steps, code) = (self.steps.len(), self.evaluate(expression, scope)?.code()?);
        let is_pure = steps == self.steps.len()
            && !matches!(expression.get_inner_expression(), Expression::AssignmentExpression(_));
        if is_pure { Ok(code) } else { Value::late(code).not("") }
    }

    fn object(&mut self, object: &'a ObjectExpression<'a>, scope: ScopeId) -> Attempt<Value<'a>> {
        let mut fields = Vec::new();
        for property in &object.properties {
            match property {
                ObjectPropertyKind::SpreadProperty(spread) => {
                    fields.extend(self.evaluate(&spread.argument, scope)?.fields()?)
                }
                ObjectPropertyKind::ObjectProperty(property) if property.kind != PropertyKind::Init => {
                    return self.no_counterpart(property.span, scope);
                }
                ObjectPropertyKind::ObjectProperty(property) => {
                    let key = self.key(&property.key, property.computed, scope)?;
                    let value = match self.evaluate(&property.value, scope) {
                        // A config has much that flows do not need.
                        Err(reason) if self.running.is_none() => Value::Unknown(self.because(&key, &reason.0)),
                        value => value?,
                    };
                    fields.push((key, value));
                }
            }
        }
        Ok(Value::object(fields))
    }

    pub(super) fn key(&mut self, key: &'a PropertyKey<'a>, is_computed: bool, scope: ScopeId) -> Attempt<String> {
        match (key, key.as_expression()) {
            (PropertyKey::PrivateIdentifier(private), _) => Ok(format!("#{}", private.name)),
            (_, Some(expression)) if is_computed => self.evaluate(expression, scope)?.text(),
            _ => key.static_name().map(String::from).ok_or_else(|| Untranslatable("this key has no name".into())),
        }
    }

    /// The object, and the name of its member.
    fn place_of(&mut self, member: &'a MemberExpression<'a>, scope: ScopeId) -> Attempt<(Value<'a>, String)> {
        let object = self.evaluate(member.object(), scope)?;
        let name = match member {
            MemberExpression::StaticMemberExpression(named) => named.property.name.to_string(),
            MemberExpression::PrivateFieldExpression(private) => format!("#{}", private.field.name),
            MemberExpression::ComputedMemberExpression(computed) => {
                self.evaluate(&computed.expression, scope)?.text()?
            }
        };
        Ok((object, name))
    }

    fn access(&mut self, member: &'a MemberExpression<'a>, scope: ScopeId) -> Attempt<Value<'a>> {
        if let (Expression::Super(_), Some(name)) = (member.object(), member.static_property_name()) {
            return self.inherited(name, scope);
        }
        match self.place_of(member, scope)? {
            (object, _) if object.is_nullish() && member.optional() => Ok(Value::Undefined),
            (Value::Late { code, .. }, name) if member.optional() => {
                Ok(Value::late(format!("{code}?.[{}]", Value::Text(name).code()?)))
            }
            (object, name) => self.member(object, &name),
        }
    }

    fn arguments(&mut self, written: &'a [Argument<'a>], scope: ScopeId) -> Attempt<Vec<Value<'a>>> {
        let mut given = Vec::new();
        for argument in written {
            match argument {
                Argument::SpreadElement(spread) => given.extend(self.evaluate(&spread.argument, scope)?.items()?),
                other => given.push(self.evaluate(other.to_expression(), scope)?),
            }
        }
        Ok(given)
    }

    fn call_expression(&mut self, call: &'a CallExpression<'a>, scope: ScopeId) -> Attempt<Value<'a>> {
        if let Expression::Super(_) = call.callee {
            let given = self.arguments(&call.arguments, scope)?;
            return self.call_super(Arguments(&given), scope);
        }
        let callee = self.evaluate(&call.callee, scope)?;
        let is_skipped = call.optional || call.callee.as_member_expression().is_some_and(MemberExpression::optional);
        match &callee {
            Value::Unknown(_) => return callee.not(""),
            Value::Undefined if call.optional => return Ok(callee),
            Value::Undefined if !is_skipped => {
                return cannot(format!("`{}` is not defined", one_line(self.source(call.callee.span(), scope))));
            }
            // An event and the step that causes it.
            Value::Api(path) if path == "Promise.all" && starts_with_event(self.source(call.span, scope)) => {}
            Value::Api(path) if path.starts_with("Promise.") && path != "Promise.resolve" => {
                return cannot(format!("`{path}` runs things side by side, and a flow runs one after another"));
            }
            _ => {}
        }
        let given = self.arguments(&call.arguments, scope)?;
        self.call(&callee, Arguments(&given))
    }

    fn assignment(&mut self, assignment: &'a AssignmentExpression<'a>, scope: ScopeId) -> Attempt<Value<'a>> {
        let Some(target) = assignment.left.as_simple_assignment_target() else {
            return self.no_counterpart(assignment.span, scope);
        };
        let value = self.evaluate_to_keep(&assignment.right, scope).and_then(|value| {
            match assignment.operator.to_binary_operator() {
                Some(operator) => combine(operator, &self.target_value(target, scope)?, &value),
                None if assignment.operator.is_assign() => Ok(value),
                None => self.no_counterpart(assignment.span, scope),
            }
        });
        let name = self.source(target.span(), scope);
        let kept = value.clone().unwrap_or_else(|reason| Value::Unknown(self.because(name, &reason.0)));
        self.assign(target, kept, scope).and(value)
    }

    fn target_value(&mut self, target: &'a SimpleAssignmentTarget<'a>, scope: ScopeId) -> Attempt<Value<'a>> {
        match (target, target.as_member_expression()) {
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(id), _) => Ok(self.look_up(&id.name, scope)),
            (_, Some(member)) => self.access(member, scope),
            _ => self.no_counterpart(target.span(), scope),
        }
    }

    fn assign(&mut self, target: &'a SimpleAssignmentTarget<'a>, value: Value<'a>, scope: ScopeId) -> Attempt<()> {
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(id) = target {
            self.define(self.holder(scope, &id.name).unwrap_or(scope), &id.name, value);
            return Ok(());
        }
        match target.as_member_expression().map(|member| self.place_of(member, scope)).transpose()? {
            Some((Value::Object(object), name)) => drop(object.fields.borrow_mut().insert(name, value)),
            _ => return self.no_counterpart(target.span(), scope),
        }
        Ok(())
    }
}

fn starts_with_event(call: &str) -> bool {
    call.split('(').nth(1).is_some_and(|first| first.ends_with(".waitForEvent"))
}

fn combine<'a>(operator: BinaryOperator, left: &Value<'a>, right: &Value<'a>) -> Attempt<Value<'a>> {
    use BinaryOperator::*;
    let is_text = |value: &Value| {
        matches!(value, Value::Text(_)) || matches!(value, Value::Late { code, .. } if code.starts_with("''.concat("))
    };
    if operator == Addition && (is_text(left) || is_text(right)) {
        return left.joined(right);
    }
    if left.is_late() || right.is_late() {
        return Ok(Value::late(format!("({} {} {})", left.code()?, operator.as_str(), right.code()?)));
    }
    let is_same_kind = std::mem::discriminant(left) == std::mem::discriminant(right);
    match operator {
        StrictEquality | StrictInequality => {
            return Ok(Value::Bool(left.is_same(right)? == (operator == StrictEquality)));
        }
        Equality | Inequality if is_same_kind || left.is_nullish() || right.is_nullish() => {
            return Ok(Value::Bool(
                (left.is_same(right)? || left.is_nullish() && right.is_nullish()) == (operator == Equality),
            ));
        }
        _ => {}
    }
    let (left, right) = (left.number()?, right.number()?);
    Ok(match operator {
        Addition => Value::Number(left + right),
        Subtraction => Value::Number(left - right),
        Multiplication => Value::Number(left * right),
        Division => Value::Number(left / right),
        Remainder => Value::Number(left % right),
        LessThan => Value::Bool(left < right),
        LessEqualThan => Value::Bool(left <= right),
        GreaterThan => Value::Bool(left > right),
        GreaterEqualThan => Value::Bool(left >= right),
        _ => return cannot(format!("`{}` has no counterpart", operator.as_str())),
    })
}
