//! Checks of a flow as a whole.

use super::{
    Command, Diagnostic, Flow, Late, LaunchApp, Needs, SetPermissions, Step, device_permission, is_web_address,
};

/// Steps that cannot run on the screen that the header asks for.
pub fn misplaced_steps(flow: &Flow) -> Vec<Diagnostic> {
    if flow.forbids_screen() {
        let calls_screen = |step: &Step| {
            let called = step.uses().file.and_then(Late::ready).and_then(|path| flow.called.get(path));
            called.is_some_and(|called| called.needs_screen)
        };
        let misplaced = flow.all_steps().into_iter().filter(|step| step.needs_screen() || calls_screen(step));
        let error = |step: &Step| {
            Diagnostic::error(format!("`{}` needs a screen, but this flow has `device: none`", step.name))
                .help("remove the step or that line".to_owned())
                .at(&step.source, step.span)
        };
        return misplaced.map(error).collect();
    }
    let is_web = flow.header.url.is_some()
        || flow.header.app_id.as_ref().and_then(Late::ready).is_none_or(|id| is_web_address(id));
    let mut warnings = Vec::new();
    for steps in [&flow.header.before, &flow.steps, &flow.header.after] {
        warn_of_platform(steps, is_web, &mut warnings);
    }
    warnings
}

fn warn_of_platform(steps: &[Step], is_web: bool, warnings: &mut Vec<Diagnostic>) {
    const WANTS_DEVICE: (&str, &str) = ("needs a device; this flow runs on the web", "Android");
    const WANTS_BROWSER: (&str, &str) = ("needs a browser; this flow runs on a device", "Web");
    for step in steps {
        let fault = match step.needs {
            Needs::Device if is_web => Some((step.name.into(), WANTS_DEVICE)),
            Needs::Web if !is_web => Some((step.name.into(), WANTS_BROWSER)),
            _ if is_web
                && let Some(
                    Command::LaunchApp(LaunchApp { permissions, .. })
                    | Command::SetPermissions(SetPermissions { permissions, .. }),
                ) = step.command.ready() =>
            {
                device_permission(permissions).map(|name| (format!("the permission `{name}`"), WANTS_DEVICE))
            }
            _ => None,
        };
        warnings.extend(fault.map(|(subject, (fault, platform)): (String, _)| {
            Diagnostic::warning(format!("{subject} {fault}"))
                .help(format!("put it in a `runFlow` with `when: {{ platform: {platform} }}`"))
                .at(&step.source, step.span)
        }));
        let uses = step.uses();
        if uses.condition.is_none_or(|condition| condition.platform.is_none()) {
            warn_of_platform(uses.steps, is_web, warnings);
        }
    }
}

/// Steps that rely on a header key that is missing. A called flow has its caller's, so this is for those run alone.
pub fn missing_defaults(flow: &Flow) -> Vec<Diagnostic> {
    let header = &flow.header;
    let fault = |step: &Step| match step.command.ready() {
        Some(Command::LaunchApp(launch)) if launch.app_id.is_none() && launch.url.is_none() => {
            (header.app_id.is_none() && header.url.is_none())
                .then_some(("an app to open", "appId: http://localhost:8080"))
        }
        _ if step.name == "sql" => header.db.is_none().then_some(("a database", "db: postgres://localhost/app")),
        _ => None,
    };
    let error = |step: &Step| {
        let (wanted, line) = fault(step)?;
        let help =
            format!("start the file with a header such as `{line}`; if only `runFlow` uses it, name it *.helper.yaml");
        Some(Diagnostic::error(format!("`{}` needs {wanted}", step.name)).help(help).at(&step.source, step.span))
    };
    flow.all_steps().into_iter().filter_map(error).collect()
}
