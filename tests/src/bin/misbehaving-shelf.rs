//! A bootstrap whose CREATE does what the shelf's name says.

use std::time::Duration;

use cfn_handler::{
    Backoff, CreateRequest, Error, ErrorCode, LogLayer, ProgressEvent, Result, ResultExt, Router,
    UpdateRequest,
};
use cfn_tests::shelf::{Identifier, ResourceModel};
use tracing::{Instrument, debug, info};
use tracing_subscriber::layer::SubscriberExt;

/// A secret that no request holds, as if the handler had fetched it from a vault.
const FETCHED: &str = "a-fetched-token";

/// Lets the work of an earlier invocation go on during the one that is named `wake`.
static WAKE: tokio::sync::Notify = tokio::sync::Notify::const_new();

async fn create(request: CreateRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    let mut model = request.desired().clone();
    let name = model.name()?.clone();
    let count = *model.capacity()? as usize;
    let credentials = request
        .credentials()
        .map(|keys| [keys.access_key_id(), keys.secret_access_key(), keys.session_token().unwrap_or("")]);
    let url = "https://bucket.example/key?X-Amz-Signature=signed-secret";
    let secrets =
        format!("{credentials:?} {:?} {:?} {url}", model.passphrase, request.type_configuration().api_key);
    info!("working on {name}");
    match name.as_str() {
        "verbose" => debug!("a detail"),
        "many-lines" => {
            for number in 0..count {
                info!("line {number}");
            }
        }
        "long-line" => info!("{}", "é\"".repeat(count)),
        "flood" => {
            for _ in 0..count {
                info!("{}", "x".repeat(10_000));
            }
            return Err(Error::internal("after the flood"));
        }
        "leak" => {
            info!(
                ?request,
                passphrase = model.passphrase,
                body = serde_json::json!(model).to_string(),
                "{secrets}"
            );
            return Err(Error::internal(secrets));
        }
        "panic" => panic!("oh no: {secrets}"),
        "hang" => std::future::pending().await,
        "block-second" if request.attempt() == 1 => {
            let mut steps = request.steps();
            steps.identify(Identifier { name });
            steps.until("never", Backoff::for_at_most(Duration::from_secs(60)), async || Ok(false)).await?
        }
        "block" | "block-second" => block(),
        "block-output" => {
            let _held = std::io::stdout().lock();
            block()
        }
        "block-later" => drop(tokio::spawn(async { block() })),
        "exit" => std::process::exit(3),
        // It goes on only when the test has seen what it waits for, and has removed this path.
        "wait" | "crash" => {
            while std::fs::exists(std::env::var("HOLD_FILE").unwrap_or_default()).unwrap_or(false) {
                std::thread::sleep(Duration::from_millis(5));
            }
            if name == "crash" {
                std::process::abort();
            }
            info!("done waiting");
        }
        "chain" => {
            return Err(Error::internal("middle").with_source("innermost"))
                .or_fail(ErrorCode::NetworkFailure, "outermost");
        }
        "spawn" => tokio::spawn(async { info!("from a task") })
            .await
            .or_fail(ErrorCode::InternalFailure, "joining")?,
        "straggle" => {
            tokio::spawn(straggle());
            tokio::spawn(straggle().in_current_span());
        }
        "late-line" | "late-panic" | "late-thread" => {
            outlive(&name, model.passphrase.clone().unwrap_or_default())
        }
        // A slice past the end panics, with a message that quotes the beginning of the text.
        "slice" => info!("{}", &model.passphrase.clone().unwrap_or_default()[..count]),
        "fetch" => {
            request.add_secret(FETCHED);
            return Err(Error::internal(format!("refused {FETCHED}")));
        }
        "reuse" => info!("still using {FETCHED}"),
        "say" => {
            info!("{}", model.metadata.as_ref().map(|said| serde_json::json!(said)).unwrap_or_default());
        }
        "wake" => {
            WAKE.notify_one();
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        "slow" => tokio::time::sleep(Duration::from_millis(100)).await,
        "time-left" => model.capacity = Some(request.time_left().as_secs() as i64),
        "sdk" => {
            let client = aws_sdk_cloudwatchlogs::Client::new(&request.aws_config()?);
            let deleted = client.delete_log_group().log_group_name("absent").send().await;
            if model.locked == Some(true) {
                deleted.map_code("ResourceNotFoundException", ErrorCode::NotFound)?
            } else {
                deleted?
            };
        }
        _ => {}
    }
    Ok(ProgressEvent::success(model))
}

fn block() {
    std::thread::sleep(Duration::from_secs(3600));
}

/// Starts a task that waits for [`WAKE`], and then repeats a secret in a line, a panic or another thread.
fn outlive(how: &str, secret: String) {
    match how {
        "late-line" => {
            tokio::spawn(async move {
                WAKE.notified().await;
                info!("late line with {secret}");
            });
        }
        "late-panic" => {
            let task = async move {
                WAKE.notified().await;
                panic!("late panic with {secret}");
            };
            tokio::spawn(task.in_current_span());
        }
        _ => {
            tokio::spawn(async move {
                WAKE.notified().await;
                std::thread::spawn(move || info!("late thread with {secret}")).join()
            });
        }
    }
}

/// Logs for ever, and so during later invocations too.
async fn straggle() {
    loop {
        tokio::time::sleep(Duration::from_millis(10)).await;
        info!("straggling");
    }
}

async fn update(request: UpdateRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    Ok(ProgressEvent::success(request.into_desired()))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    if let Ok(subscriber) = std::env::var("OWN_SUBSCRIBER") {
        let own = tracing_subscriber::registry().with((subscriber == "with-layer").then(LogLayer::new));
        tracing::subscriber::set_global_default(own).or_fail(ErrorCode::InternalFailure, "subscribing")?;
    }
    let mut router = Router::new().create(create).update(update);
    if std::env::var_os("UPGRADE").is_some() {
        router = router.upgrade(upgrade);
    }
    router.log_changed_values(std::env::var_os("LOG_VALUES").is_some()).run().await
}

/// Renames `Password`, and is careless with its value.
fn upgrade(properties: &mut serde_json::Map<String, serde_json::Value>) {
    let Some(password) = properties.remove("Password") else { return };
    tracing::info!("upgrading {password}");
    assert!(password.is_string(), "{password} is no string");
    properties.insert("Passphrase".into(), password);
}
