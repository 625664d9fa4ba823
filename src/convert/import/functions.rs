//! The functions and classes of a spec file: helpers and page objects.

use std::rc::Rc;

use oxc_ast::ast::{ArrowFunctionExpression, Class, ClassElement, Function, MethodDefinition, MethodDefinitionKind};

use super::statements::Exit;
use super::value::{Arguments, ClassValue, Closure, Object, Value};
use super::{Interpreter, ScopeId};
use crate::convert::{Attempt, cannot};

/// The name in a class's scope for the class itself. No identifier is spelt so.
const OWN_CLASS: &str = "own class";

impl<'a> Interpreter<'a, '_> {
    pub(super) fn function(&self, function: &'a Function<'a>, scope: ScopeId) -> Value<'a> {
        match &function.body {
            Some(body) if !function.generator => Value::Function(Rc::new(Closure {
                params: &function.params,
                statements: &body.statements,
                result: None,
                source: self.source(function.span, scope),
                scope,
                is_arrow: false,
                this: None,
            })),
            _ => Value::Unknown("a generator, or a function without a body, has no counterpart".into()),
        }
    }

    pub(super) fn arrow(&self, arrow: &'a ArrowFunctionExpression<'a>, scope: ScopeId) -> Value<'a> {
        let statements = arrow.body.as_function_body().map_or(&[][..], |body| &body.statements[..]);
        let result = arrow.body.as_expression();
        Value::Function(Rc::new(Closure {
            params: &arrow.params,
            statements,
            result,
            source: self.source(arrow.span, scope),
            scope,
            is_arrow: true,
            this: None,
        }))
    }

    pub(super) fn class(&mut self, class: &'a Class<'a>, scope: ScopeId) -> Value<'a> {
        let parent = match class.heritage.as_ref().map(|heritage| self.evaluate(&heritage.expression, scope)) {
            None => None,
            Some(Ok(Value::Class(parent))) => Some(parent),
            Some(_) => return Value::Unknown("this class extends one that cannot be read".into()),
        };
        let scope = self.scope_in(scope);
        let value = Value::Class(Rc::new(ClassValue { class, parent, scope }));
        self.define(scope, OWN_CLASS, value.clone());
        value
    }

    /// Calls what the spec file defines.
    pub(super) fn invoke(&mut self, closure: &Closure<'a>, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        let scope = self.scope_in(closure.scope);
        if !closure.is_arrow {
            self.define(scope, "this", closure.this.clone().unwrap_or_default());
        }
        for (at, param) in closure.params.items.iter().enumerate() {
            let value = self.or_default(given.at(at), param.initializer.as_deref(), scope)?;
            self.bind(&param.pattern, value, scope)?;
        }
        if let Some(rest) = &closure.params.rest {
            self.bind(&rest.rest.argument, Value::list(given.after(closure.params.items.len()).0.to_vec()), scope)?;
        }
        self.calls += 1;
        let outcome = match closure.result {
            Some(result) => self.evaluate(result, scope),
            None => self
                .block(closure.statements, scope)
                .map(|exit| if let Exit::Return(value) = exit { value } else { Value::Undefined }),
        };
        self.calls -= 1;
        outcome
    }

    pub(super) fn instantiate(&mut self, class: Value<'a>, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        match class {
            Value::Class(class) => {
                let this = Value::Object(Rc::new(Object { class: Some(class.clone()), ..Object::default() }));
                self.construct(&class, &this, given).map(|()| this)
            }
            Value::Api(name) => self.call_api(&format!("new {name}"), given),
            other => other.not("a class"),
        }
    }

    fn construct(&mut self, class: &Rc<ClassValue<'a>>, this: &Value<'a>, given: Arguments<'_, 'a>) -> Attempt<()> {
        let Some(constructor) = methods(class).find(|method| method.kind == MethodDefinitionKind::Constructor) else {
            class.parent.iter().try_for_each(|parent| self.construct(parent, this, given))?;
            return self.set_fields(class, this);
        };
        // `constructor(readonly page: Page)` declares a field, which other fields may read.
        for (at, param) in constructor.value.params.items.iter().enumerate() {
            if let (Value::Object(object), Some(name)) = (this, param.pattern.get_identifier_name())
                && (param.readonly || param.accessibility.is_some())
            {
                let value = self.or_default(given.at(at), param.initializer.as_deref(), class.scope)?;
                object.fields.borrow_mut().insert(name.to_string(), value);
            }
        }
        if class.parent.is_none() {
            self.set_fields(class, this)?;
        }
        let constructor = bound(self.function(&constructor.value, class.scope), this);
        self.call(&constructor, given).map(drop)
    }

    pub(super) fn call_super(&mut self, given: Arguments<'_, 'a>, scope: ScopeId) -> Attempt<Value<'a>> {
        let (Value::Class(class), this) = (self.look_up(OWN_CLASS, scope), self.look_up("this", scope)) else {
            return cannot("`super` stands outside a class");
        };
        class.parent.iter().try_for_each(|parent| self.construct(parent, &this, given))?;
        self.set_fields(&class, &this).map(|()| Value::Undefined)
    }

    pub(super) fn inherited(&mut self, name: &str, scope: ScopeId) -> Attempt<Value<'a>> {
        let (Value::Class(class), this) = (self.look_up(OWN_CLASS, scope), self.look_up("this", scope)) else {
            return cannot("`super` stands outside a class");
        };
        self.class_member(class.parent.as_ref(), &this, name)
    }

    fn set_fields(&mut self, class: &ClassValue<'a>, this: &Value<'a>) -> Attempt<()> {
        let scope = self.scope_in(class.scope);
        self.define(scope, "this", this.clone());
        let definition: &'a Class<'a> = class.class;
        for element in &definition.body.body {
            let (ClassElement::PropertyDefinition(field), Value::Object(object)) = (element, this) else { continue };
            let Some(value) = field.value.as_ref().filter(|_| !field.r#static) else { continue };
            let (name, steps) = (self.key(&field.key, field.computed, scope)?, self.steps.len());
            let value = match self.evaluate(value, scope) {
                Err(reason) if steps == self.steps.len() => Value::Unknown(format!("`{name}`: {reason}")),
                value => value?,
            };
            object.fields.borrow_mut().insert(name, value);
        }
        Ok(())
    }

    /// A method, the value of a getter, or a static field. `this` is an instance, or the class for static members.
    pub(super) fn class_member(
        &mut self,
        class: Option<&Rc<ClassValue<'a>>>,
        this: &Value<'a>,
        name: &str,
    ) -> Attempt<Value<'a>> {
        let is_static = matches!(this, Value::Class(_));
        for class in std::iter::successors(class, |class| class.parent.as_ref()) {
            let definition: &'a Class<'a> = class.class;
            for element in &definition.body.body {
                let is_named = element
                    .property_key()
                    .and_then(|key| key.name())
                    .is_some_and(|own| own == name.trim_start_matches('#'));
                match element {
                    _ if !is_named || element.r#static() != is_static => {}
                    ClassElement::MethodDefinition(method)
                        if method.value.body.is_some() && method.kind != MethodDefinitionKind::Set =>
                    {
                        // One that reports the method as a step changes nothing else.
                        let mut decorators =
                            method.decorators.iter().map(|decorator| self.source(decorator.span, class.scope));
                        if let Some(other) = decorators
                            .find(|text| !text.split('(').next().unwrap_or_default().to_lowercase().contains("step"))
                        {
                            return cannot(format!("the decorator `{other}` has no counterpart"));
                        }
                        let function = bound(self.function(&method.value, class.scope), this);
                        return if method.kind == MethodDefinitionKind::Get {
                            self.call(&function, Arguments(&[]))
                        } else {
                            Ok(function)
                        };
                    }
                    ClassElement::PropertyDefinition(field) if is_static => {
                        // Worked out once, as its value may be random.
                        let key = format!("static {name}");
                        if !self.scopes[class.scope].names.contains_key(&key) {
                            let value = field
                                .value
                                .as_ref()
                                .map(|value| self.evaluate(value, class.scope))
                                .transpose()?
                                .unwrap_or_default();
                            if value.is_late() && self.running.is_some() && value.code()?.contains("output.") {
                                return cannot(format!("the static field `{name}` is computed once for all tests"));
                            }
                            self.define(class.scope, &key, value);
                        }
                        return Ok(self.look_up(&key, class.scope));
                    }
                    _ => {}
                }
            }
        }
        Ok(Value::Undefined)
    }
}

fn methods<'a>(class: &ClassValue<'a>) -> impl Iterator<Item = &'a MethodDefinition<'a>> + use<'a> {
    let definition: &'a Class<'a> = class.class;
    definition.body.body.iter().filter_map(|element| match element {
        ClassElement::MethodDefinition(method) if method.value.body.is_some() => Some(&**method),
        _ => None,
    })
}

pub fn bound<'a>(function: Value<'a>, this: &Value<'a>) -> Value<'a> {
    match function {
        Value::Function(closure) if !closure.is_arrow && closure.this.is_none() => {
            Value::Function(Rc::new(Closure { this: Some(this.clone()), ..Closure::clone(&closure) }))
        }
        other => other,
    }
}
