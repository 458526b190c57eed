//! `cargo cfn stack`: the shape of its JSON, how it reports a failure, and what a kill leaves behind.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::Folder;

fn with_template() -> Folder {
    let template = "Parameters: {Label: {Type: String, Default: plain}}\nResources:\n  \
                    A: {Type: Test::Shop::Crate, Properties: {Name: a}}\n  \
                    B: {Type: Test::Shop::Crate, Properties: {Name: b, Label: !Ref Label}}\n";
    let folder = Folder::new();
    folder.write("t.yml", template);
    folder
}

#[test]
fn every_command_prints_the_shape_of_the_api() {
    let folder = with_template();
    let stack = folder.json("stack deploy shop --template t.yml --tag team=a=b")["Stacks"][0].take();
    assert_eq!(
        (&stack["StackStatus"], &stack["Tags"]),
        (&json!("CREATE_COMPLETE"), &json!([{ "Key": "team", "Value": "a=b" }]))
    );
    assert_eq!(folder.json("stack describe shop")["Stacks"][0], stack);
    assert_eq!(folder.json("stack list")["StackSummaries"][0]["StackId"], stack["StackId"]);
    assert_eq!(folder.json("stack events shop")["StackEvents"][0]["ResourceStatus"], "CREATE_COMPLETE");
    assert_eq!(folder.json("stack resources shop")["StackResourceSummaries"][1]["PhysicalResourceId"], "b");
    assert_eq!(
        folder.json("stack resources shop --logical-id A")["StackResourceDetail"]["StackName"],
        "shop"
    );
    assert_eq!(
        folder.json("stack drift shop")["StackResourceDrifts"][0]["StackResourceDriftStatus"],
        "IN_SYNC"
    );

    let update = "stack deploy shop --template t.yml --parameter Label=new";
    assert_eq!(
        folder.json(&format!("{update} --dry-run"))["Changes"][0]["ResourceChange"]["Action"],
        "Modify"
    );
    let [shown, _] = folder.run(update, true);
    assert!(
        shown.contains("/Properties/Label: plain -> new") && shown.contains("UPDATE_COMPLETE"),
        "{shown}"
    );
    assert_eq!(folder.json("stack delete shop")["Stacks"][0]["StackStatus"], "DELETE_COMPLETE");
    assert_eq!(folder.run("stack describe shop", false)[1], "error: Stack with id shop does not exist\n");
}

#[test]
fn a_failure_ends_with_the_stack_id_and_the_first_cause() {
    let folder = with_template();
    let [events, errors] =
        folder.run("stack deploy shop --template t.yml --parameter Label=fail --on-failure delete", false);
    let id = folder.json("stack list")["StackSummaries"][0]["StackId"].as_str().unwrap().to_owned();
    let ending: Vec<_> = errors.lines().rev().take(2).collect();
    assert!(ending[1].contains(&id) && ending[0].contains("B (Test::Shop::Crate) CREATE_FAILED"), "{errors}");
    assert!(events.contains(r"no room\u{1b}[2J") && !(events + &errors).contains('\u{1b}'));
    assert!(folder.run(&format!("stack events {id}"), true)[0].contains("ServiceLimitExceeded"));
    assert_eq!(folder.crates(), 0);
}

#[test]
fn a_killed_deployment_holds_no_lock_and_loses_no_resource() {
    let folder = with_template();
    let mut deployment = folder
        .command("stack deploy shop --template t.yml --parameter Label=hang")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while !folder.0.path().join("hanging").exists() {
        assert!(deployment.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    let refusal = folder.command("stack delete shop").output().unwrap();
    deployment.kill().unwrap();
    deployment.wait().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("CREATE_IN_PROGRESS"));
    assert_eq!(folder.crates(), 2);
    folder.run("stack delete shop", true);
    assert_eq!(folder.crates(), 0);
}
