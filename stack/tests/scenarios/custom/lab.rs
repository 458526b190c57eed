//! A function for custom resources that uploads its answers itself, and a [`World`] that uses it.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use cfn_local::custom::Function;
use cfn_local::{Handler, ResourceType};
use cfn_schema::Provider;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Notify;

use crate::world::{World, resources, schema};

/// What the function works on.
///
/// A new resource gets the id `thing-N`, or the property `Id`. A change of `Zone` replaces it. The properties
/// `Data`, `NoEcho` and `Reason` go into the answer. A `Note` can name a trouble, for a Create or an Update:
///
/// | Trouble | The function |
/// |---|---|
/// | `refuse` | Fails, and has done nothing |
/// | `fail` | Does the work, and then fails |
/// | `silent` | Does the work, and uploads nothing |
/// | `huge` | Does the work, and answers with too much |
/// | `rename` | Does the work, and answers with another id |
#[derive(Default)]
pub struct Backend {
    /// The properties of each resource that exists, by its id.
    pub things: BTreeMap<String, Value>,
    pub requests: Vec<Value>,
    /// The trouble for the next request of `RequestType LogicalId`.
    pub troubles: BTreeMap<&'static str, &'static str>,
    /// The id that each request has made, by its `RequestId`.
    made: BTreeMap<String, String>,
    /// The number of moments, two for each request, that pass before the process is killed.
    fuse: Option<usize>,
}

enum Act {
    Upload(Value),
    Return,
    Die,
}

impl Backend {
    fn call(&mut self, request: &Value) -> Act {
        self.requests.push(request.clone());
        if self.burns_out() {
            return Act::Die;
        }
        let answer = self.answer(request);
        if self.burns_out() { Act::Die } else { answer.map_or(Act::Return, Act::Upload) }
    }

    fn burns_out(&mut self) -> bool {
        let moments_left = self.fuse.take();
        self.fuse = moments_left.and_then(|left| left.checked_sub(1));
        moments_left == Some(0)
    }

    fn answer(&mut self, request: &Value) -> Option<Value> {
        let properties = &request["ResourceProperties"];
        let note = properties["Note"].as_str().filter(|_| request["RequestType"] != "Delete");
        let trouble = self.troubles.remove(label(request).as_str()).or(note);
        let id = match trouble {
            Some("refuse") => request["PhysicalResourceId"].as_str().unwrap_or("nothing").into(),
            _ => self.work(request),
        };
        let mut answer = json!({
            "Status": "SUCCESS",
            "PhysicalResourceId": id,
            "StackId": request["StackId"],
            "RequestId": request["RequestId"],
            "LogicalResourceId": request["LogicalResourceId"],
            "Data": properties.get("Data").unwrap_or(&json!({ "Arn": format!("arn:{id}") })),
            "NoEcho": properties["NoEcho"] == "true",
            "Reason": properties["Reason"],
        });
        match trouble {
            Some("silent") => return None,
            Some("huge") => answer["Data"]["Filler"] = "x".repeat(4096).into(),
            Some("rename") => answer["PhysicalResourceId"] = "renamed".into(),
            Some("refuse" | "fail") => {
                answer["Status"] = "FAILED".into();
                answer["Reason"] = format!("no luck with {properties}").into();
            }
            _ => {}
        }
        Some(answer)
    }

    /// Carries a request out, and returns the id to answer with.
    fn work(&mut self, request: &Value) -> String {
        let properties = &request["ResourceProperties"];
        let given = request["PhysicalResourceId"].as_str().unwrap_or_default();
        if request["RequestType"] == "Delete" {
            self.things.remove(given);
            return given.into();
        }
        let stays = self.things.get(given).is_some_and(|thing| thing["Zone"] == properties["Zone"]);
        let id = match properties["Id"].as_str() {
            Some(chosen) => chosen.into(),
            None if stays => given.into(),
            None => {
                let next = format!("thing-{}", self.made.len() + 1);
                self.made.entry(request["RequestId"].to_string()).or_insert(next).clone()
            }
        };
        self.things.insert(id.clone(), properties.clone());
        id
    }
}

fn label(request: &Value) -> String {
    let [kind, id] = ["RequestType", "LogicalResourceId"].map(|key| request[key].as_str().unwrap());
    format!("{kind} {id}")
}

async fn upload(url: &str, answer: &Value) {
    let (address, target) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let body = answer.to_string();
    let message = format!("PUT /{target} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(message.as_bytes()).await.unwrap();
    stream.read_to_end(&mut Vec::new()).await.unwrap();
}

fn handler(backend: Arc<Mutex<Backend>>, killed: Arc<Notify>) -> Handler {
    Handler::function(move |request: Value| {
        let act = backend.lock().unwrap().call(&request);
        let killed = killed.clone();
        async move {
            match act {
                Act::Upload(answer) => upload(request["ResponseURL"].as_str().unwrap(), &answer).await,
                Act::Return => {}
                Act::Die => {
                    killed.notify_one();
                    std::future::pending().await
                }
            }
            Value::Null
        }
    })
}

/// A world in which the function serves `Custom::Thing` and `AWS::CloudFormation::CustomResource`. It is also
/// the handler of `Test::Shop::Safe`, and so serves `Custom::Safe`.
pub struct Lab {
    world: World,
    backend: Arc<Mutex<Backend>>,
    killed: Arc<Notify>,
}

impl Deref for Lab {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Lab {
    pub fn new() -> Self {
        let backend = Arc::new(Mutex::new(Backend::default()));
        let killed = Arc::new(Notify::new());
        let new_handler = || handler(backend.clone(), killed.clone());

        let provider = Provider::from_value(schema("Safe"), "schema.json").unwrap();
        let mut world = World::with_more_types(vec![ResourceType::new(provider, new_handler())]);
        for type_name in ["Custom::Thing", "AWS::CloudFormation::CustomResource"] {
            world.engine = world.engine.with_custom(type_name, Function::new(new_handler()));
        }
        Self { world, backend, killed }
    }

    pub fn backend(&self) -> MutexGuard<'_, Backend> {
        self.backend.lock().unwrap()
    }

    /// The function, for an engine of the test's own.
    pub fn handler(&self) -> Handler {
        handler(self.backend.clone(), self.killed.clone())
    }

    /// Deploys `template` as the start of a test, and forgets the requests that this took.
    pub async fn starting_from(template: &str) -> Self {
        let lab = Self::new();
        lab.deploy(template).await.unwrap();
        lab.sent();
        lab
    }

    /// The requests since the last look, each as `RequestType LogicalId PhysicalId`.
    pub fn sent(&self) -> Vec<String> {
        let describe = |request: Value| match request["PhysicalResourceId"].as_str() {
            Some(id) => format!("{} {id}", label(&request)),
            None => label(&request),
        };
        self.backend().requests.drain(..).map(describe).collect()
    }

    /// The old and the new value of a property, in each Update since the last look.
    pub fn updates_of(&self, property: &str) -> Value {
        let backend = self.backend();
        let updates = backend.requests.iter().filter(|request| request["RequestType"] == "Update");
        updates
            .map(|update| {
                json!([update["OldResourceProperties"][property], update["ResourceProperties"][property]])
            })
            .collect()
    }

    /// The ids of the resources that exist.
    pub fn ids(&self) -> Vec<String> {
        self.backend().things.keys().cloned().collect()
    }

    /// Runs a command until it ends, or until `fuse` moments have passed, which gives `None`.
    pub async fn killed_after<T>(&self, fuse: usize, command: impl Future<Output = T>) -> Option<T> {
        self.backend().fuse = Some(fuse);
        let outcome = tokio::select! {
            () = self.killed.notified() => None,
            outcome = command => Some(outcome),
        };
        self.backend().fuse = None;
        outcome
    }
}

/// A template of `Custom::Thing`s with a `ServiceToken`, each written as `Id {properties}` and perhaps more keys.
pub fn things(lines: &[&str]) -> String {
    let declare = |line: &&str| line.replacen(" {", " Custom::Thing {ServiceToken: fn, ", 1);
    let lines: Vec<String> = lines.iter().map(declare).collect();
    resources(&lines.iter().map(String::as_str).collect::<Vec<_>>())
}
