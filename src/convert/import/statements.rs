//! Statements. Each is translated whole, or else it is a gap.

use oxc_ast::ast::{
    BindingPattern, Declaration, Expression, ForStatement, ForStatementInit, ForStatementLeft, Statement,
    VariableDeclaration, VariableDeclarationKind,
};
use oxc_span::GetSpan;

use super::value::Value;
use super::{Interpreter, ScopeId};
use crate::convert::{Attempt, cannot, yaml};

const MAX_ROUNDS: usize = 1000;

pub enum Exit<'a> {
    Next,
    Break,
    Continue,
    Return(Value<'a>),
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn block(&mut self, statements: &'a [Statement<'a>], scope: ScopeId) -> Attempt<Exit<'a>> {
        for statement in statements {
            let declaration = if let Statement::ExportDeclaration(export) = statement {
                Some(&export.declaration)
            } else {
                statement.as_declaration()
            };
            if let Some(Declaration::FunctionDeclaration(function)) = declaration {
                let closure = self.function(function, scope);
                function.id.iter().for_each(|id| self.define(scope, &id.name, closure.clone()));
            }
        }
        for statement in statements {
            match self.statement(statement, scope)? {
                Exit::Next => {}
                exit => return Ok(exit),
            }
        }
        Ok(Exit::Next)
    }

    fn statement(&mut self, statement: &'a Statement<'a>, scope: ScopeId) -> Attempt<Exit<'a>> {
        let place = (self.scopes[scope].file, statement.span().start);
        let (outer, start) = (std::mem::replace(&mut self.place, place), self.steps.len());
        let outcome = self.deeper(|interpreter| interpreter.perform(statement, scope));
        self.place = outer;
        if self.running.is_some() && !matches!(statement, Statement::BlockStatement(_) | Statement::EmptyStatement(_)) {
            *self.tally.statements.entry((self.files[place.0].path.clone(), place.1)).or_insert(true) &=
                outcome.is_ok();
        }
        let Err(reason) = &outcome else { return outcome };
        let gap = self.gap_at(place, &reason.0);
        if self.running.is_some() {
            self.steps.truncate(start);
            self.steps.push(yaml::failing_step(&gap));
            self.note_gap(gap.clone());
        } else if self.calls != self.declaring_at {
            return outcome;
        } else if !statement.is_declaration() && !statement.is_module_declaration() {
            // It may have declared tests, or set something up for them.
            self.suite.group().gaps.push(gap.clone());
        }
        Ok(if let Statement::ReturnStatement(_) = statement {
            Exit::Return(Value::Unknown(format!("this needs the result of {gap}")))
        } else {
            Exit::Next
        })
    }

    fn perform(&mut self, statement: &'a Statement<'a>, scope: ScopeId) -> Attempt<Exit<'a>> {
        if let Some(declaration) = statement.as_declaration() {
            return self.declare(declaration, scope).map(|_| Exit::Next);
        }
        if let Some(declaration) = statement.as_module_declaration() {
            return self.link(declaration, scope).map(|()| Exit::Next);
        }
        Ok(match statement {
            Statement::EmptyStatement(_) | Statement::DebuggerStatement(_) => Exit::Next,
            Statement::ExpressionStatement(line) => self.evaluate(&line.expression, scope).map(|_| Exit::Next)?,
            Statement::BlockStatement(block) => {
                let inner = self.scope_in(scope);
                self.block(&block.body, inner)?
            }
            Statement::ReturnStatement(exit) => Exit::Return(
                exit.argument.as_ref().map(|value| self.evaluate(value, scope)).transpose()?.unwrap_or_default(),
            ),
            Statement::IfStatement(choice) => {
                let test = self.evaluate(&choice.test, scope)?;
                // A guard, as for a variable that must be set.
                if test.is_late() && choice.alternate.is_none() && only_throws(&choice.consequent) {
                    self.steps.push(yaml::map([("assertTrue", Value::late(format!("!{}", test.code()?)).scalar()?)]));
                    return Ok(Exit::Next);
                }
                let holds = test.truth()?;
                let branch = if holds { Some(&choice.consequent) } else { choice.alternate.as_ref() };
                branch.map_or(Ok(Exit::Next), |branch| self.statement(branch, scope))?
            }
            Statement::ForOfStatement(each) => {
                let items = self.evaluate(&each.right, scope)?.items()?;
                self.for_each(&each.left, items, &each.body, scope)?
            }
            Statement::ForInStatement(each) => {
                let keys = self.evaluate(&each.right, scope)?.fields()?.into_iter().map(|(key, _)| Value::Text(key));
                self.for_each(&each.left, keys.collect(), &each.body, scope)?
            }
            Statement::ForStatement(counted) => self.count(counted, scope)?,
            Statement::SwitchStatement(switch) => {
                let (value, mut chosen) = (self.evaluate(&switch.discriminant, scope)?, None);
                for (at, test) in
                    switch.cases.iter().enumerate().filter_map(|(at, case)| Some((at, case.test.as_ref()?)))
                {
                    chosen = chosen.or(self.evaluate(test, scope)?.is_same(&value)?.then_some(at));
                }
                let first = chosen.or(switch.cases.iter().position(|case| case.test.is_none()));
                let inner = self.scope_in(scope);
                for case in switch.cases.iter().skip(first.unwrap_or(usize::MAX)) {
                    match self.block(&case.consequent, inner)? {
                        Exit::Next => {}
                        Exit::Break => break,
                        exit => return Ok(exit),
                    }
                }
                Exit::Next
            }
            Statement::BreakStatement(exit) if exit.label.is_none() => Exit::Break,
            Statement::ContinueStatement(exit) if exit.label.is_none() => Exit::Continue,
            Statement::TryStatement(_) => return cannot("`try` has no counterpart; see `optional` and `after`"),
            Statement::ThrowStatement(_) => return cannot("the test throws here"),
            Statement::WhileStatement(_) | Statement::DoWhileStatement(_) => {
                return cannot("`while` has no counterpart; see `repeat`");
            }
            _ => return cannot("this kind of statement has no counterpart"),
        })
    }

    fn for_each(
        &mut self,
        left: &'a ForStatementLeft<'a>,
        items: Vec<Value<'a>>,
        body: &'a Statement<'a>,
        scope: ScopeId,
    ) -> Attempt<Exit<'a>> {
        let ForStatementLeft::VariableDeclaration(declaration) = left else {
            return cannot("the loop declares no variable");
        };
        for item in items {
            let inner = self.scope_in(scope);
            declaration.declarations.iter().try_for_each(|one| self.bind(&one.id, item.clone(), inner))?;
            match self.statement(body, inner)? {
                Exit::Break => break,
                exit @ Exit::Return(_) => return Ok(exit),
                _ => {}
            }
        }
        Ok(Exit::Next)
    }

    fn count(&mut self, counted: &'a ForStatement<'a>, outer: ScopeId) -> Attempt<Exit<'a>> {
        let mut scope = self.scope_in(outer);
        match &counted.init {
            Some(ForStatementInit::VariableDeclaration(declaration)) => drop(self.variables(declaration, scope)?),
            Some(other) => drop(self.evaluate(other.to_expression(), scope)?),
            None => {}
        }
        for _ in 0..=MAX_ROUNDS {
            if !counted.test.as_ref().map_or(Ok(true), |test| self.evaluate(test, scope)?.truth())? {
                return Ok(Exit::Next);
            }
            match self.statement(&counted.body, scope)? {
                Exit::Break => return Ok(Exit::Next),
                exit @ Exit::Return(_) => return Ok(exit),
                _ => {}
            }
            // A test that is declared in one round keeps that round's variables.
            let names = self.scopes[scope].names.clone();
            scope = self.scope_in(outer);
            self.scopes[scope].names = names;
            counted.update.as_ref().map(|update| self.evaluate(update, scope)).transpose()?;
        }
        cannot(format!("this loop has more than {MAX_ROUNDS} rounds"))
    }

    /// Gives the names that it declares.
    pub(super) fn declare(&mut self, declaration: &'a Declaration<'a>, scope: ScopeId) -> Attempt<Vec<String>> {
        let (id, value) = match declaration {
            Declaration::VariableDeclaration(variables) => return self.variables(variables, scope),
            Declaration::FunctionDeclaration(function) => (function.id.as_ref(), self.function(function, scope)),
            Declaration::ClassDeclaration(class) => (class.id.as_ref(), self.class(class, scope)),
            Declaration::TSEnumDeclaration(choices) => {
                let (mut members, mut next) = (Vec::new(), 0.0);
                for member in &choices.body.members {
                    let value = member
                        .initializer
                        .as_ref()
                        .map_or(Ok(Value::Number(next)), |value| self.evaluate(value, scope))?;
                    next = value.number().unwrap_or(next) + 1.0;
                    members.push((member.id.static_name().to_string(), value));
                }
                (Some(&choices.id), Value::object(members))
            }
            _ => return Ok(Vec::new()),
        };
        id.iter().for_each(|id| self.define(scope, &id.name, value.clone()));
        Ok(id.iter().map(|id| id.name.to_string()).collect())
    }

    fn variables(&mut self, declaration: &'a VariableDeclaration<'a>, scope: ScopeId) -> Attempt<Vec<String>> {
        let mut names = Vec::new();
        for one in &declaration.declarations {
            let own: Vec<_> = one.id.get_binding_identifiers().iter().map(|id| id.name.to_string()).collect();
            // `var` outlives its block, so a second one is the same variable.
            let is_repeated = declaration.kind == VariableDeclarationKind::Var
                && own.iter().any(|name| self.holder(scope, name).is_some_and(|holder| holder != scope));
            let value = match &one.init {
                _ if is_repeated => cannot("this `var` hides or replaces another; use `const` or `let`"),
                Some(value) => self.evaluate_to_keep(value, scope),
                None => Ok(Value::Undefined),
            };
            if let Err(reason) = value.and_then(|value| self.bind(&one.id, value, scope)) {
                let unknown = Value::Unknown(self.because(&own.join(", "), &reason.0));
                own.iter().for_each(|name| self.define(scope, name, unknown.clone()));
                if self.running.is_some() || self.calls != self.declaring_at {
                    return Err(reason);
                }
            }
            names.extend(own);
        }
        Ok(names)
    }

    /// Why a name has no value.
    pub(super) fn because(&self, name: &str, reason: &str) -> String {
        let gap = self.gap_at(self.place, reason);
        // In a test, that line is listed by itself.
        let cause = if self.running.is_some() { String::new() } else { format!(": {}", gap.reason) };
        let file = gap.path.file_name().unwrap_or_default().display();
        format!("`{name}` comes from {file}:{}{cause}", gap.line)
    }

    /// A promise that is kept runs beside the statements after it, and steps cannot.
    pub(super) fn evaluate_to_keep(&mut self, expression: &'a Expression<'a>, scope: ScopeId) -> Attempt<Value<'a>> {
        let (moment, value) = (self.moment, self.evaluate(expression, scope)?);
        let is_call = matches!(expression.get_inner_expression(), Expression::CallExpression(call) if !self.source(call.callee.span(), scope).contains("await"));
        if is_call && moment != self.moment {
            cannot("this is not awaited, so it runs beside the next statements")
        } else {
            Ok(value)
        }
    }

    pub(super) fn bind(&mut self, pattern: &'a BindingPattern<'a>, value: Value<'a>, scope: ScopeId) -> Attempt<()> {
        match pattern {
            BindingPattern::BindingIdentifier(id) => self.define(scope, &id.name, value),
            BindingPattern::AssignmentPattern(fallback) => {
                let value = self.or_default(value, Some(&fallback.right), scope)?;
                self.bind(&fallback.left, value, scope)?;
            }
            BindingPattern::ObjectPattern(object) if object.rest.is_none() => {
                for property in &object.properties {
                    let key = self.key(&property.key, property.computed, scope)?;
                    let member = self.member(value.clone(), &key)?;
                    self.bind(&property.value, member, scope)?;
                }
            }
            BindingPattern::ArrayPattern(list) if list.rest.is_none() => {
                for (at, element) in
                    list.elements.iter().enumerate().filter_map(|(at, element)| Some((at, element.as_ref()?)))
                {
                    let item = self.member(value.clone(), &at.to_string())?;
                    self.bind(element, item, scope)?;
                }
            }
            _ => return cannot("`...` in a pattern has no counterpart"),
        }
        Ok(())
    }

    pub(super) fn or_default(
        &mut self,
        value: Value<'a>,
        fallback: Option<&'a Expression<'a>>,
        scope: ScopeId,
    ) -> Attempt<Value<'a>> {
        match (&value, fallback) {
            (Value::Undefined, Some(fallback)) => self.evaluate(fallback, scope),
            (Value::Late { code, .. }, Some(fallback)) => Ok(Value::late(format!(
                "({code} === undefined ? {} : {code})",
                self.evaluate(fallback, scope)?.code()?
            ))),
            _ => Ok(value),
        }
    }
}

fn only_throws(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.first().is_some_and(only_throws),
        other => matches!(other, Statement::ThrowStatement(_)),
    }
}
