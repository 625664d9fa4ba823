//! Maestro's own fixtures, from `../shared/maestro-flows`.

mod support;

use std::fs;
use std::path::{Path, PathBuf};

use airstep::config::Config;
use airstep::flow::{self, Command, Loader, Step, Tags};
use support::*;
use walkdir::WalkDir;

/// A copy of a folder of the corpus, with empty stand-ins for the scripts and images that it leaves out.
fn copy_of(folder: &str) -> Option<Project> {
    let root = shared("maestro-flows")?.join(folder);
    let project = Project::new();
    for entry in WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let relative = entry.path().strip_prefix(&root).unwrap();
        let text = fs::read_to_string(entry.path()).unwrap();
        project.write(relative.to_str().unwrap(), &text);
        for word in text
            .split([' ', '"', '\n'])
            .filter(|word| word.ends_with(".js") || word.ends_with(".png") || word.ends_with(".jpg"))
        {
            project.write(relative.with_file_name(word).to_str().unwrap(), "");
        }
    }
    Some(project)
}

fn names(folder: &Path, tags: &Tags) -> String {
    let paths = [folder.to_owned()];
    let plan = flow::select(&paths, &Config::find(None, &paths).unwrap(), tags).unwrap();
    assert!(!plan.diagnostics.has_errors(), "{}", plan.diagnostics);
    plan.flows.iter().map(|flow| flow.name()).collect::<Vec<_>>().join(" ")
}

fn yaml_files(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "yaml")).collect()
}

#[test]
fn every_valid_flow_parses_and_its_commands_print_as_yaml_that_means_the_same() {
    let mut checked = 0;
    for folder in ["maestro-test", "YamlCommandReaderTest"] {
        let Some(project) = copy_of(folder) else { return };
        for path in yaml_files(&project.path("")).iter().filter(|path| !path.ends_with("028_inputRandomAnimal.yaml")) {
            let mut loader = Loader::default();
            let flow = loader.load(path);
            let flow = loader.finish(flow).unwrap_or_else(|errors| panic!("{errors}"));
            // Scripts mean something else in a lone step, which is in tapstep's form.
            let is_script = |command: &&Command| matches!(command, Command::EvalScript(_) | Command::AssertTrue(_));
            let commands = flow
                .all_steps()
                .into_iter()
                .filter(|step| step.uses().steps.is_empty())
                .filter_map(|step| step.command.ready());
            for command in commands.filter(|command| !is_script(command)) {
                let again = Step::parse(&command.to_string()).unwrap_or_else(|errors| panic!("{errors}"));
                assert_eq!(again.command.ready(), Some(command), "{command}");
            }
            checked += 1;
        }
    }
    assert!(checked > 150, "only {checked} flows were found");
}

#[test]
fn the_command_that_maestro_dropped_is_refused() {
    let Some(project) = copy_of("YamlCommandReaderTest") else { return };
    project.run(&["validate", "028_inputRandomAnimal.yaml"]).exits(1).says("`inputRandom` is not a command");
}

#[test]
fn each_workspace_gives_its_flows_in_order() {
    let Some(project) = copy_of("workspaces") else { return };
    let cases = [
        ("000_individual_file/flow.yaml", "", "", "flow"),
        ("001_simple", "", "", "flowA flowB"),
        ("002_subflows", "", "", "flowA flowB"),
        ("003_include_tags", "included", "", "flowA"),
        ("004_exclude_tags", "", "excluded", "flowA flowC"),
        ("005_custom_include_pattern", "", "", "flowA flowB"),
        ("006_include_subfolders", "", "", "flowA flowB flowC flowD"),
        ("007_empty_config", "", "", "flowA flowB"),
        ("008_literal_pattern", "", "", "flowA"),
        ("009_custom_config_fields", "", "", "flowA flowB"),
        ("010_global_include_tags", "featureB", "", "flowA flowA_subflow flowB"),
        ("011_global_exclude_tags", "", "featureA", "flowB flowC flowE"),
        ("013_execution_order", "", "", "flowB flowC flowD flowA"),
        ("014_config_not_null", "", "", "flowA flowB"),
        ("015_workspace_cloud_configs", "", "", "flowA flowB"),
        ("016_normalized_media_paths", "", "", "main"),
        ("017_normalized_media_paths_subflow", "", "", "test"),
        ("018_additional_config_files", "", "", "flowA flowB"),
        ("019_negation_exclude_single_file", "", "", "flowA flowB"),
        ("020_negation_exclude_directory", "", "", "flowA flowB"),
        ("021_negation_with_specific_positive", "", "", "flowA flowB"),
    ];
    for (folder, include, exclude, expected) in cases {
        let [include, exclude] = [include, exclude].map(|tags| tags.split_whitespace().map(str::to_owned).collect());
        assert_eq!(names(&project.path(folder), &Tags { include, exclude }), expected, "{folder}");
    }
    project.run(&["validate", "workspace_validator_flow.yaml"]).exits(0);
    let other_config = "014_config_not_null/config/another_config.yaml";
    project.run(&["validate", "014_config_not_null", "--config", other_config]).exits(0).says("1 flow valid");
}

#[test]
fn the_workspaces_of_maestros_command_line_are_valid() {
    let Some(root) = shared("maestro-flows/cli-workspaces") else { return };
    let folders: Vec<_> = WalkDir::new(root).min_depth(2).max_depth(2).into_iter().map(Result::unwrap).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        assert_ne!(names(folder.path(), &Tags::default()), "");
    }
}

#[test]
fn every_error_case_is_refused_for_its_reason() {
    let Some(root) = shared("maestro-flows/workspaces") else { return };
    let reasons = [
        ("e000", "does not exist"),
        ("e001", "there are no flow files"),
        ("e002", "there are no flow files"),
        ("e003", "no file matches the config's `flows` (FlowA.yaml, FlowB.yaml)"),
        ("e004", "included: parameterInclude, configInclude; excluded: parameterExclude, configExclude"),
        ("e005", "Flow.yaml does not exist"),
        ("e006", "Flow.yaml:3: `invalidCommand` is not a command"),
        ("e007", "Flow.yaml:4: `launchApp` has no key `invalidOption`"),
        ("e008", "SubFlow.yaml:3: `invalidCommand` is not a command"),
        ("e009", "SubFlowB.yaml:3: `invalidCommand` is not a command"),
        ("e010", "start the file with a header"),
        ("e011", "`commands` needs a list"),
        ("e012", "invalidpath.yaml does not exist"),
        ("e013", "invalid_android.png does not exist"),
        ("e014", "android.png does not exist"),
        ("e015", "not a list"),
        ("e016", "`inp` is not a command; did you mean `inputText`?"),
        ("e017", "`tags` needs a list"),
        ("e018", "the header needs `url` or `appId`"),
        ("e019", "`diagonal` is not a known direction"),
        ("e020", "`tapOn` needs an element"),
        ("e021", "put a dash before `inputText`"),
        ("e022", "indent it under `tapOn`"),
        ("e023_empty_commands", "this flow has no commands"),
        ("e023_empty", "this flow is empty"),
        ("e023_launchApp", "`launchApp` needs a value"),
        ("e024", "only exclusions"),
    ];
    let empty = tempfile::tempdir().unwrap();
    let cases =
        fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path()).filter(|case| case.join("error.txt").exists());
    let cases: Vec<_> = cases.collect();
    assert_eq!(cases.len(), reasons.len());
    for case in cases {
        let name = case.file_name().unwrap().to_str().unwrap();
        let lines = |file| {
            fs::read_to_string(case.join(file)).unwrap_or_default().lines().map(str::to_owned).collect::<Vec<_>>()
        };
        let mut path = if name.starts_with("e001") { empty.path().to_owned() } else { case.join("workspace") };
        path.extend(lines("singleFlow.txt"));
        let paths = [path];
        let tags = Tags { include: lines("includeTags.txt"), exclude: lines("excludeTags.txt") };
        let plan = flow::select(&paths, &Config::find(None, &paths).unwrap(), &tags);
        let errors = plan.map_or_else(|errors| errors, |plan| plan.diagnostics).summary();
        let (_, reason) = reasons.iter().find(|(start, _)| name.starts_with(start)).unwrap();
        assert!(errors.contains(reason), "{name}: {errors}");
    }
}
