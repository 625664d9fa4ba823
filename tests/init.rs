mod support;

use support::{Project, any_engine};

#[test]
fn a_new_project_passes_its_own_flows() {
    let project = Project::new();
    project.run(&["init"]).exits(0).says("`airstep test`");
    project.run(&["validate"]).exits(0).says("2 flows valid");
    let Some(engine) = any_engine() else { return };
    project.run(&["test", "--engine", engine]).exits(0).says("2 passed");
}

#[test]
fn beside_an_app_the_project_gets_a_folder_of_its_own() {
    let project = Project::new().file("config.yaml", "database: shop").file("app/index.html", "mine");
    project.run(&["init"]).exits(0).says("`airstep test e2e`");
    project.run(&["validate", "e2e"]).exits(0);
    project.run(&["validate"]).exits(0).says("2 flows valid").never_says("warning");
    assert_eq!([project.read("config.yaml"), project.read("app/index.html")], ["database: shop", "mine"]);
}

#[test]
fn a_second_init_keeps_edits_and_deletions() {
    let project = Project::new().file(".gitignore", "mine");
    project.run(&["init"]).exits(0).says("kept .gitignore");
    project.write("sign-in.flow.yaml", "edited");
    std::fs::remove_dir_all(project.path("app")).unwrap();
    project.run(&["init"]).exits(0).says("nothing was written");
    assert_eq!([project.read(".gitignore"), project.read("sign-in.flow.yaml")], ["mine", "edited"]);
    assert!(!project.path("app").exists());
}

#[test]
fn a_file_in_the_way_stops_init_before_it_writes() {
    let project = Project::new().file("app/style.css", "mine");
    project.run(&["init", "."]).exits(2).says("app/style.css exists");
    assert!(!project.path("config.yaml").exists());
}
