//! Imports and exports, of ES modules and CommonJS alike.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use oxc_ast::ast::{ExportDefaultDeclarationKind, ImportDeclarationSpecifier, ModuleDeclaration, Program};

use super::value::Value;
use super::{EXTENSIONS, Interpreter, Scope, ScopeId, SourceFile};
use crate::config::files::{plain, relative};
use crate::config::yaml::Source;
use crate::convert::{Attempt, ConvertError, syntax};

/// How the support file of an exported test starts.
const HELPERS_MARK: &str = "// What tests exported by airstep share.";

impl<'a> Interpreter<'a, '_> {
    /// Runs a file, and gives what it exports.
    pub(super) fn load(&mut self, source: &Source) -> Result<Value<'a>, ConvertError> {
        let path = &source.path;
        let is_data = path.extension().is_some_and(|extension| extension == "json");
        let text = if is_data { format!("module.exports = {}", source.text()) } else { source.text().into() };
        let text: &'a str = self.allocator.alloc_str(&text);
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        self.files.push(SourceFile { path: path.clone(), text, line_ends });
        let file = self.files.len() - 1;
        let program = syntax::parse(self.allocator, path, text).map_err(|(offset, problem)| {
            let gap = self.gap_at((file, offset), &problem);
            ConvertError::Syntax { path: gap.path, line: gap.line, problem: gap.reason }
        })?;
        let program: &'a Program<'a> = self.allocator.alloc(program);

        let exports = Value::object([]);
        let module = Value::object([("exports".into(), exports.clone())]);
        self.modules.insert(plain(path), module.clone());
        let folder = Value::Text(plain(source.folder()).display().to_string());
        let names = [("module", module.clone()), ("exports", exports), ("__dirname", folder)];
        self.scopes.push(Scope {
            parent: None,
            file,
            names: HashMap::from(names.map(|(name, value)| (name.into(), value))),
        });
        let scope = self.scope_in(self.scopes.len() - 1);
        let outer = std::mem::replace(&mut self.declaring_at, self.calls);
        // At this depth no statement gives an error.
        let _ = self.block(&program.body, scope);
        self.declaring_at = outer;
        Ok(module.field("exports"))
    }

    pub(super) fn load_file(&mut self, path: &Path) -> Value<'a> {
        if let Some(module) = self.modules.get(&plain(path)) {
            return module.field("exports");
        }
        let source = self.fence.check(path).map_err(ConvertError::from).and_then(|()| Ok(Source::read(path)?));
        let loaded = source.and_then(|source| {
            if source.text().starts_with(HELPERS_MARK) { Ok(Value::api("helper")) } else { self.load(&source) }
        });
        loaded.unwrap_or_else(|error| Value::Unknown(error.to_string()))
    }

    /// The nearest file of one of these names, from a folder up.
    pub(super) fn nearest(&self, folder: &Path, names: &[String]) -> Option<PathBuf> {
        let folder = plain(folder);
        let mut paths = folder.ancestors().flat_map(|above| names.iter().map(move |name| above.join(name)));
        paths.find(|path| self.fence.check(path).is_ok() && path.is_file()).map(|path| relative("".as_ref(), &path))
    }

    pub(super) fn require(&mut self, name: &str, from: usize) -> Value<'a> {
        let test = Value::Test { fixtures: Rc::default(), path: String::new() };
        let folder = self.files[from].path.parent().unwrap_or("".as_ref()).to_owned();
        let places = match name.trim_start_matches("node:") {
            "@playwright/test" | "playwright/test" => {
                let apis =
                    ["expect", "defineConfig", "devices", "mergeTests"].map(|name| (name.to_owned(), Value::api(name)));
                return Value::object(
                    [("test".into(), test.clone()), ("default".into(), test)].into_iter().chain(apis),
                );
            }
            name @ ("path" | "dotenv") => return Value::api(name),
            _ if name.starts_with('.') => vec![folder.join(name)],
            _ => self.aliased(name, &folder),
        };
        let spellings = |base: &PathBuf| {
            let added = |base: PathBuf| {
                EXTENSIONS.into_iter().chain(["json"]).map(move |extension| base.with_added_extension(extension))
            };
            let base = plain(base);
            [base.clone()]
                .into_iter()
                .chain(added(base.clone()))
                .chain(added(base.join("index")))
                .chain([base.with_extension("ts")])
        };
        match places.iter().flat_map(spellings).find(|path| self.fence.check(path).is_ok() && path.is_file()) {
            Some(path) => self.load_file(&relative("".as_ref(), &path)),
            None if name == "./airstep" => Value::api("helper"),
            None if name.starts_with('.') => Value::Unknown(format!("the file {name} was not found")),
            None => Value::Unknown(format!("the package {name} has no counterpart")),
        }
    }

    /// Where the `paths` and `baseUrl` of tsconfig.json say that a module is.
    fn aliased(&mut self, name: &str, folder: &Path) -> Vec<PathBuf> {
        let Some(path) = self.nearest(folder, &["tsconfig.json".into(), "jsconfig.json".into()]) else {
            return Vec::new();
        };
        let options = self.load_file(&path).field("compilerOptions");
        let base_url = options.field("baseUrl").text().ok();
        let base = path.with_file_name(base_url.as_deref().unwrap_or("."));
        let mut places = Vec::new();
        for (pattern, targets) in options.field("paths").fields().unwrap_or_default() {
            let rest =
                pattern.strip_suffix('*').map_or((pattern == name).then_some(""), |start| name.strip_prefix(start));
            let targets = targets.items().unwrap_or_default();
            places.extend(targets.iter().filter_map(|target| Some(base.join(target.text().ok()?.replace('*', rest?)))));
        }
        places.extend(base_url.map(|_| base.join(name)));
        places
    }

    pub(super) fn link(&mut self, declaration: &'a ModuleDeclaration<'a>, scope: ScopeId) -> Attempt<()> {
        let file = self.scopes[scope].file;
        let mut exported = Vec::new();
        match declaration {
            ModuleDeclaration::ImportDeclaration(import) if import.import_kind.is_value() => {
                let module = self.require(&import.source.value, file);
                // A file that is imported only to be run may declare hooks or tests.
                if let (None, Value::Unknown(reason), true) =
                    (&import.specifiers, &module, import.source.value.starts_with('.'))
                {
                    let gap = self.gap_at(self.place, reason);
                    self.suite.group().gaps.push(gap);
                }
                for specifier in import.specifiers.iter().flatten() {
                    let value = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(named) => {
                            self.imported(&module, &named.imported.name())
                        }
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_)
                            if !module.field("default").is_nullish() =>
                        {
                            module.field("default")
                        }
                        _ => module.clone(),
                    };
                    self.define(scope, &specifier.local().name, value);
                }
            }
            ModuleDeclaration::ExportDeclaration(export) => {
                let names = self.declare(&export.declaration, scope)?;
                exported.extend(names.into_iter().map(|name| (name.clone(), self.look_up(&name, scope))));
            }
            ModuleDeclaration::ExportNamedDeclaration(export) => {
                let named = export.specifiers.iter();
                exported
                    .extend(named.map(|one| (one.exported.name().to_string(), self.look_up(&one.local.name(), scope))));
            }
            ModuleDeclaration::ExportFromDeclaration(export) => {
                let module = self.require(&export.source.value, file);
                exported.extend(
                    export
                        .specifiers
                        .iter()
                        .map(|one| (one.exported.name().to_string(), self.imported(&module, &one.local.name()))),
                );
            }
            ModuleDeclaration::ExportAllDeclaration(export) => {
                let module = self.require(&export.source.value, file);
                match &export.exported {
                    Some(name) => exported.push((name.name().to_string(), module)),
                    None => {
                        let own = self.look_up("exports", scope);
                        exported.extend(
                            module
                                .fields()?
                                .into_iter()
                                .filter(|(name, _)| name != "default" && own.field(name).is_nullish()),
                        );
                    }
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(export) => {
                let (id, value) = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                        (function.id.as_ref(), self.function(function, scope))
                    }
                    ExportDefaultDeclarationKind::ClassDeclaration(class) => {
                        (class.id.as_ref(), self.class(class, scope))
                    }
                    ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => return Ok(()),
                    other => (
                        None,
                        self.evaluate(other.to_expression(), scope)
                            .unwrap_or_else(|reason| Value::Unknown(self.because("default", &reason.0))),
                    ),
                };
                id.iter().for_each(|id| self.define(scope, &id.name, value.clone()));
                exported.push(("default".into(), value));
            }
            _ => {}
        }
        if let Value::Object(exports) = self.look_up("exports", scope) {
            exports.fields.borrow_mut().extend(exported);
        }
        Ok(())
    }

    fn imported(&mut self, module: &Value<'a>, name: &str) -> Value<'a> {
        match self.member(module.clone(), name) {
            Ok(Value::Undefined) | Err(_) => Value::Unknown(format!("`{name}` has no counterpart")),
            Ok(value) => value,
        }
    }
}
