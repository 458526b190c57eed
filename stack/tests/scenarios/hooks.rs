//! Hooks in local stacks: what they are asked, and what follows from their answers.

use std::sync::{Arc, Mutex};

use cfn_local::Handler;
use cfn_local::hook::Hook;
use cfn_schema::HookSchema;
use cfn_stack::{Error, HookStatus, OnFailure, Status};
use serde_json::{Value, json};

use crate::plain_hook;
use crate::world::{World, assert_mentions, resources};

const BOX: &str = "Test::Shop::Box";
const EVERYTHING: [&str; 3] = ["*", "STACK", "CHANGE_SET"];

/// What the hook has been asked: `ACTION Name`, and the target.
#[derive(Clone, Default)]
struct Questions(Arc<Mutex<Vec<(String, Value)>>>);

impl Questions {
    /// Those since the last look.
    fn take(&self) -> Vec<String> {
        self.0.lock().unwrap().drain(..).map(|(question, _)| question).collect()
    }

    fn model(&self, wanted: &str) -> Value {
        self.0.lock().unwrap().iter().rfind(|(question, _)| question == wanted).expect(wanted).1.clone()
    }

    /// Refuses a target that has the word `forbidden`, or on deletion the word `precious`.
    async fn judge(self, request: Value) -> Value {
        let model = plain_hook::model_of(&request).await.unwrap();
        let data = &request["requestData"];
        let target = data["targetName"].as_str().unwrap();
        let name = if target.contains("::") { data["targetLogicalId"].as_str().unwrap() } else { target };
        let action = request["actionInvocationPoint"].as_str().unwrap().trim_end_matches("_PRE_PROVISION");
        self.0.lock().unwrap().push((format!("{action} {name}"), model.clone()));

        let desired = ["resourceProperties", "template"].map(|key| model[key].to_string()).concat();
        if desired.contains("garbage") {
            return json!("garbage");
        }
        let is_refused = desired.contains(if action == "DELETE" { "precious" } else { "forbidden" });
        plain_hook::answer(&request, is_refused.then_some("NonCompliant"))
    }
}

fn guard(world: World, targets: &[&str], configuration: Value) -> (World, Questions) {
    let questions = Questions::default();
    let asked = questions.clone();
    let schema = HookSchema::from_value(plain_hook::schema(targets), "absent/guard.json").unwrap();
    let hook = Hook::new(schema, Handler::function(move |request| asked.clone().judge(request)));
    let wrapped = json!({ "CloudFormationConfiguration": { "HookConfiguration": configuration } });
    (world.tuned(|engine| engine.with_hook(hook.with_configuration(wrapped).unwrap())), questions)
}

fn guarded(targets: &[&str]) -> (World, Questions) {
    guard(World::new(), targets, json!({}))
}

/// The status and the reason of each event of one resource, oldest first.
fn events_of(world: &World, id: &str) -> Vec<String> {
    let events = world.store.events("shop").unwrap().into_iter().rev();
    let shown = events.filter(|event| event.logical_resource_id == id).map(|event| match event.hook {
        Some(hook) => format!("{} {} {}", event.resource_status, hook.hook_status, hook.hook_status_reason),
        None => format!("{} {}", event.resource_status, event.resource_status_reason.unwrap_or_default()),
    });
    shown.map(|line| line.trim().to_owned()).collect()
}

#[tokio::test]
async fn a_stack_asks_about_its_change_set_its_template_and_each_resource_that_changes() {
    let (world, questions) = guarded(&EVERYTHING);
    world
        .deploy(&resources(&["A Box {Name: a, Size: 1}", "B Box {Name: b, Note: !GetAtt A.Arn}"]))
        .await
        .unwrap();
    assert_eq!(questions.model("CREATE A")["resourceProperties"], json!({ "Name": "a", "Size": "1" }));
    assert_eq!(questions.model("CREATE B")["resourceProperties"]["Note"], "arn:a");
    assert_mentions(questions.model("CREATE CHANGE_SET"), &["{{changeSet:KNOWN_AFTER_APPLY}}"]);
    assert_mentions(questions.model("CREATE STACK"), &["!GetAtt A.Arn"]);
    assert_eq!(questions.take(), ["CREATE CHANGE_SET", "CREATE STACK", "CREATE A", "CREATE B"]);
    let expected = [
        "CREATE_IN_PROGRESS HOOK_IN_PROGRESS Invoking hook",
        "CREATE_IN_PROGRESS HOOK_COMPLETE_SUCCEEDED Hook succeeded with message: fine",
        "CREATE_IN_PROGRESS Hook invocations complete.  Resource creation initiated",
    ];
    assert_eq!(events_of(&world, "A")[..3], expected);

    // Only the change set shows the removal.
    world.deploy(&resources(&["A Box {Name: a, Size: 2}", "C Box {Name: c}"])).await.unwrap();
    assert_eq!(questions.model("UPDATE A")["previousResourceProperties"]["Size"], "1");
    let removal = &questions.model("CREATE CHANGE_SET")["changedResources"][2];
    assert_eq!([&removal["logicalResourceId"], &removal["action"]], ["B", "DELETE"]);
    assert_mentions(&removal["beforeContext"], &["arn:a"]);
    assert_eq!(questions.take(), ["CREATE CHANGE_SET", "UPDATE STACK", "UPDATE A", "CREATE C"]);

    world.deploy(&resources(&["A Box {Name: a, Size: 2}"])).await.unwrap();
    assert_eq!(questions.take(), ["CREATE CHANGE_SET", "UPDATE STACK"]);
    world.engine.delete("shop", &[]).await.unwrap();
    assert_eq!(questions.take(), ["DELETE STACK", "DELETE A"]);
}

#[tokio::test]
async fn a_refused_resource_is_never_touched_and_the_rollback_asks_no_hook() {
    let (world, questions) = guarded(&[BOX]);
    let template =
        resources(&["A Box {Name: a, Tier: precious}", "B Box {Name: b, Note: forbidden}, DependsOn: A"]);
    assert_mentions(world.deploy(&template).await.unwrap_err(), &["not allowed"]);
    assert_eq!((world.status(), world.names().len()), (Status::RollbackComplete, 0));
    assert!(!world.calls().iter().any(|call| call.ends_with(" B")));
    assert_eq!(questions.take(), ["CREATE A", "CREATE B"]);
    let expected = [
        "CREATE_IN_PROGRESS HOOK_COMPLETE_FAILED Hook failed with message: not allowed",
        "CREATE_FAILED The following hook(s) failed: [Test::Shop::Guard]",
    ];
    assert_eq!(events_of(&world, "B")[1..3], expected);
}

#[tokio::test]
async fn a_refused_update_or_replacement_leaves_the_resource_as_it_was() {
    let (world, _) = guarded(&[BOX]);
    world.deploy(&resources(&["A Box {Name: a}"])).await.unwrap();
    for refused in ["A Box {Name: a, Note: forbidden}", "A Box {Name: forbidden}"] {
        world.calls();
        world.deploy(&resources(&[refused])).await.unwrap_err();
        assert_eq!((world.status(), world.calls()), (Status::UpdateRollbackComplete, vec![]));
        assert_eq!(world.store.resource("shop", "A").unwrap().physical_resource_id.unwrap(), "a");
    }
}

#[tokio::test]
async fn a_refused_template_or_change_set_stops_everything() {
    let template = resources(&["A Box {Name: a, Note: forbidden}"]);
    let (world, _) = guarded(&["STACK"]);
    assert_mentions(world.deploy(&template).await.unwrap_err(), &["Test::Shop::Guard on shop (STACK)"]);
    assert_mentions(
        events_of(&world, "shop").concat(),
        &["The following hook(s) failed: [Test::Shop::Guard]"],
    );
    assert_eq!((world.status(), world.calls()), (Status::RollbackComplete, vec![]));

    let (world, _) = guarded(&["CHANGE_SET"]);
    assert_mentions(world.deploy(&template).await.unwrap_err(), &["Change set creation failed"]);
    assert!(world.store.list().unwrap().is_empty());
}

#[tokio::test]
async fn a_refused_deletion_keeps_the_resource_until_it_is_retained() {
    let (world, _) = guarded(&[BOX]);
    world.deploy(&resources(&["A Box {Name: a, Note: precious}", "B Box {Name: b}"])).await.unwrap();
    world.engine.delete("shop", &[]).await.unwrap_err();
    assert_eq!(world.status(), Status::DeleteFailed);
    assert!(world.names().contains(&"a".into()));
    world.engine.delete("shop", &["A"]).await.unwrap();
    assert_eq!(world.names(), ["a"]);
}

#[tokio::test]
async fn a_hook_without_an_answer_fails_the_stack() {
    let (world, _) = guarded(&[BOX]);
    world.deploy(&resources(&["A Box {Name: garbage}"])).await.unwrap_err();
    assert_mentions(&events_of(&world, "A")[1], &["HOOK_FAILED", "hookStatus"]);
    assert_eq!(world.calls(), [""; 0]);
}

#[tokio::test]
async fn warn_goes_on_unless_the_engine_is_strict() {
    let template = resources(&["A Box {Name: forbidden}"]);
    let (world, _) = guard(World::new(), &EVERYTHING, json!({ "FailureMode": "WARN" }));
    world.engine.plan(&world.shop(&template)).await.unwrap();
    world.deploy(&template).await.unwrap();
    assert_mentions(world.warnings(), &["Test::Shop::Guard on shop/A", "not allowed"]);

    let strict = World::new().tuned(|engine| engine.strict(true));
    let (world, _) = guard(strict, &[BOX], json!({ "FailureMode": "WARN" }));
    assert!(matches!(world.engine.plan(&world.shop(&template)).await, Err(Error::Refused(_))));
    assert!(matches!(world.deploy(&template).await, Err(Error::Hazardous { .. })));
}

#[tokio::test]
async fn a_filter_keeps_the_hook_from_a_stack() {
    let filters = json!({ "StackFilters": { "StackNames": { "Exclude": ["sh*"] } } });
    let (world, questions) = guard(World::new(), &EVERYTHING, filters);
    world.deploy(&resources(&["A Box {Name: forbidden}"])).await.unwrap();
    assert_eq!(questions.take(), [""; 0]);
}

#[tokio::test]
async fn a_dry_run_judges_mocks_and_nested_stacks_and_reports_every_finding() {
    let (world, questions) = guarded(&["AWS::S3::Bucket"]);
    let inner = resources(&["Inner AWS::S3::Bucket {BucketName: !Ref Name}"]);
    world.write("inner.yml", &format!("Parameters: {{Name: {{Type: String}}}}\n{inner}"));
    let template = resources(&[
        "Fine AWS::S3::Bucket {BucketName: fine}",
        "Open AWS::S3::Bucket {BucketName: !Join ['', [forb, idden]]}",
        "Nest Stack {TemplateURL: inner.yml, Parameters: {Name: forbidden}}",
    ]);
    let outcome = world.engine.plan(&world.shop(&template).mock_others(true)).await;
    let Err(Error::Refused(results)) = outcome else { panic!("{outcome:?}") };
    let refused: Vec<_> =
        results.iter().map(|result| result.logical_resource_id.as_deref().unwrap()).collect();
    assert_eq!(refused, ["Open", "Inner"]);
    assert_eq!(results[0].annotations[0]["remediationMessage"], "Leave it");
    assert_eq!((questions.take().len(), world.store.list().unwrap().len()), (3, 0));
}

#[tokio::test]
async fn a_mock_is_judged_with_the_attributes_of_a_handled_resource_and_again_when_it_changes() {
    let (world, questions) = guarded(&["AWS::S3::Bucket"]);
    let deploy = async |mode: &str| {
        let bucket = format!("M AWS::S3::Bucket {{Owner: !GetAtt A.Arn, Mode: {mode}}}");
        world.engine.deploy(&world.shop(&resources(&["A Box {Name: a}", &bucket])).mock_others(true)).await
    };
    deploy("one").await.unwrap();
    assert_eq!(questions.model("CREATE M")["resourceProperties"], json!({ "Owner": "arn:a", "Mode": "one" }));
    deploy("forbidden").await.unwrap_err();
    assert_eq!(
        questions.model("UPDATE M")["previousResourceProperties"],
        json!({ "Owner": "arn:a", "Mode": "one" })
    );
    assert_eq!(world.status(), Status::UpdateRollbackComplete);
}

#[tokio::test]
async fn a_guessed_value_is_pending_but_the_name_of_a_mock_is_not() {
    let (world, questions) = guarded(&[BOX]);
    let properties = "{Name: !Ref M, Open: !GetAtt M.Open, Note: !Sub 'a-${Tier}', Size: !ImportValue size, \
        Zone: !GetAtt M.CidrBlock, Tier: given}";
    let parameters = "Parameters: {Tier: {Type: 'AWS::SSM::Parameter::Value<String>', Default: tier}}\n";
    let template =
        parameters.to_owned() + &resources(&["M AWS::EC2::VPC {}", &format!("A Box {properties}")]);
    world.engine.plan(&world.shop(&template).mock_others(true)).await.unwrap();

    let seen = &questions.model("CREATE A")["resourceProperties"];
    assert!(seen["Name"].as_str().unwrap().starts_with("vpc-") && seen["Tier"] == "given", "{seen}");
    for key in ["Open", "Note", "Size", "Zone"] {
        assert_eq!(seen[key], "{{changeSet:KNOWN_AFTER_APPLY}}", "{key}");
    }
}

#[tokio::test]
async fn what_hooks_cannot_see_is_a_warning_and_fails_a_strict_dry_run() {
    let conditional = "Parameters: {Env: {Type: 'AWS::SSM::Parameter::Value<String>', Default: env}}
Conditions: {Prod: !Equals [!Ref Env, prod]}
Resources: {A: {Type: Test::Shop::Box, Condition: Prod, Properties: {Name: forbidden}}}";
    for (template, cause) in [
        (conditional.to_owned(), "the parameter Env is invented"),
        (resources(&["M My::Org::Disk::MODULE {}"]), "behind shop/M"),
        (resources(&["N Stack {TemplateURL: 'https://example.com/inner.yml'}"]), "behind shop/N"),
    ] {
        let (world, _) = guarded(&[BOX]);
        let deployment = world.shop(&template).mock_others(true);
        world.engine.plan(&deployment).await.unwrap();
        assert_mentions(world.warnings(), &[cause]);
        let world = world.tuned(|engine| engine.strict(true));
        assert_mentions(world.engine.plan(&deployment).await.unwrap_err(), &[cause]);
    }
}

#[tokio::test]
async fn a_value_from_outside_that_only_a_mock_has_is_remembered_and_judged_when_it_changes() {
    let (world, questions) = guarded(&["AWS::S3::Bucket"]);
    let deployment =
        world.shop(&resources(&["M AWS::S3::Bucket {Mode: !ImportValue mode}"])).mock_others(true);
    world.engine.deploy(&deployment.clone().export("mode", "one")).await.unwrap();
    world.engine.deploy(&deployment.export("mode", "forbidden")).await.unwrap_err();
    assert_eq!(questions.model("UPDATE M")["previousResourceProperties"]["Mode"], "one");
    world.engine.delete("shop", &[]).await.unwrap();
    assert_eq!(questions.model("DELETE M")["resourceProperties"]["Mode"], "one");
}

#[tokio::test]
async fn after_a_kept_failure_each_resource_has_the_properties_that_it_got_to() {
    let (world, questions) = guarded(&[BOX]);
    let version = |size: u8, note: &str| {
        let second = format!("B Box {{Name: b, Size: {size}, Note: {note}}}, DependsOn: A");
        world.shop(&resources(&[&format!("A Box {{Name: a, Size: {size}}}"), &second]))
    };
    world.engine.deploy(&version(1, "fine")).await.unwrap();
    world.engine.deploy(&version(2, "invalid").on_failure(OnFailure::Keep)).await.unwrap_err();
    world.engine.deploy(&version(3, "fine")).await.unwrap();
    let size_before = |question| questions.model(question)["previousResourceProperties"]["Size"].clone();
    assert_eq!([size_before("UPDATE A"), size_before("UPDATE B")], ["2", "1"]);
}

#[tokio::test]
async fn a_change_set_has_the_resources_of_a_nested_stack_that_goes() {
    let (world, questions) = guarded(&["CHANGE_SET"]);
    world.write("inner.yml", &resources(&["Inner Box {Name: inner}"]));
    world.deploy(&resources(&["A Box {Name: a}", "Nest Stack {TemplateURL: inner.yml}"])).await.unwrap();
    world.deploy(&resources(&["A Box {Name: a}"])).await.unwrap();
    let changes = &questions.model("CREATE CHANGE_SET")["changedResources"];
    assert_eq!(
        [&changes[0]["logicalResourceId"], &changes[1]["logicalResourceId"], &changes[1]["action"]],
        ["Nest", "Inner", "DELETE"]
    );
}

#[tokio::test]
async fn a_hook_gets_a_secret_only_as_its_reference() {
    let references = [("secretsmanager:door", "open-sesame"), ("ssm:tier", "high")];
    let (world, questions) = guard(World::with_references(&references), &EVERYTHING, json!({}));
    let properties = "{Name: a, Password: '{{resolve:secretsmanager:door}}', Tier: '{{resolve:ssm:tier}}'}";
    world.deploy(&resources(&[&format!("A Box {properties}")])).await.unwrap();
    world.engine.delete("shop", &[]).await.unwrap();
    let expected = json!({ "Name": "a", "Password": "{{resolve:secretsmanager:door}}", "Tier": "high" });
    assert_eq!(questions.model("CREATE A")["resourceProperties"], expected);
    assert!(!format!("{:?}", questions.0.lock().unwrap()).contains("sesame"));
}

#[tokio::test(start_paused = true)]
async fn a_kill_at_each_step_loses_nothing_under_a_hook() {
    let version = |zone: &str| {
        resources(&[&format!("A Node {{Zone: {zone}}}"), &format!("S Solo {{Name: s, Zone: {zone}}}")])
    };
    for fuse in 0.. {
        let (world, _) = guarded(&["Test::*"]);
        world.deploy(&version("one")).await.unwrap();
        world.service().is_slow = true;
        if world.until_killed(fuse, world.deploy(&version("two"))).await.is_some() {
            assert!(fuse > 10);
            break;
        }
        world.deploy(&version("one")).await.unwrap();
        let zones: Vec<_> = world.names().iter().map(|name| world.thing(name)["Zone"].clone()).collect();
        assert_eq!(zones, ["one", "one"], "killed at {fuse}");
    }
}

#[test]
fn stored_events_of_hooks_are_read() {
    let world = World::new();
    world.write(".cfn/stacks/shop.sample.jsonl", include_str!("../fixtures/state-version-3-hooks.jsonl"));
    let hooks: Vec<_> =
        world.store.events("shop").unwrap().into_iter().filter_map(|event| event.hook).collect();
    let statuses: Vec<_> = hooks.iter().map(|hook| hook.hook_status).collect();
    assert_eq!(statuses, [HookStatus::CompleteFailed, HookStatus::InProgress]);
    assert_eq!(hooks[0].hook_invocation_id, hooks[1].hook_invocation_id);
}
