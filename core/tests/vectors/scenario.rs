//! Runs one case of `scenarios.json`.

use std::sync::mpsc;
use std::time::Duration;

use fiscalhook::{Event, HandlerError, Inbox, Origin, Receiver, Result, RetryLater, StoreOptions};
use serde_json::{Value, json};

use super::{headers, text};

pub fn run(case: &Value) -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("hooks.db");
    let store = file.to_str().unwrap();
    for (number, step) in case["steps"].as_array().unwrap().iter().enumerate() {
        let place = format!("{}, step {number}", case["name"]);
        let (record, ran) = mpsc::channel();
        let mut hooks = receiver(case, step, store)?;
        for (index, route) in case["handlers"].as_array().unwrap().iter().enumerate() {
            let (record, fail) = (record.clone(), step["fail"] == true);
            let delay = step["retry_later"].as_u64().map(Duration::from_secs);
            let handler = move |event: &Event| -> Result<(), HandlerError> {
                let id = if event.origin() == Origin::Query { "query" } else { event.id() };
                record.send(json!({"handler": index, "id": id, "stale": event.stale()}))?;
                if let Some(delay) = delay {
                    return Err(RetryLater(delay).into());
                }
                if fail { Err("on purpose".into()) } else { Ok(()) }
            };
            if route["include_stale"] == true {
                hooks.on_including_stale(text(&route["on"]), handler)?;
            } else {
                hooks.on(text(&route["on"]), handler)?;
            }
        }
        let result = act(&hooks, &Inbox::new(store)?, step, case["now"].as_i64());
        let result = result.unwrap_or_else(|error| json!({"error": error.code().as_str()}));
        for name in ["outcome", "status", "history", "erased", "error"] {
            assert_eq!(step[name], result[name], "{place}");
        }
        assert_eq!(step["ran"], Value::from_iter(ran.try_iter()), "{place}");
    }
    Ok(())
}

fn act(hooks: &Receiver, inbox: &Inbox, step: &Value, now: Option<i64>) -> Result<Value> {
    let (body, account) = (step["body"].as_str().unwrap_or_default(), step["account"].as_str());
    let reply = match (text(&step["action"]), step["ref"].as_str()) {
        ("work", _) => return hooks.work_until_idle().map(|_| json!({})),
        ("erase", Some(reference)) => {
            return Ok(json!({"erased": inbox.erase(reference, account)?}));
        }
        ("erase", None) => return Ok(json!({"erased": inbox.erase_account(account.unwrap())?})),
        ("history", reference) => {
            let entries = inbox.history(reference.unwrap(), account)?.into_iter().map(|it| {
                let (kind, outcome) = (it.kind.as_str(), it.outcome.as_str());
                json!({"kind": kind, "outcome": outcome, "attempts": it.attempts})
            });
            return Ok(json!({"history": Value::from_iter(entries)}));
        }
        ("reconcile", _) => hooks.reconcile(body, step["kind"].as_str(), account)?,
        _ => match step["signature"].as_str() {
            Some(signature) => hooks.handle_with(body, signature, account, now),
            None => hooks.handle_with(body, headers(&step["headers"]), account, now),
        },
    };
    let outcome = reply.outcome().as_str();
    assert_eq!(reply.body(), json!({"outcome": outcome}).to_string());
    Ok(json!({"outcome": outcome, "status": reply.status()}))
}

fn receiver(case: &Value, step: &Value, store: &str) -> Result<Receiver> {
    let namespace = step["namespace"].as_str().unwrap_or("default");
    let mut builder = Receiver::builder(
        text(&case["provider"]).parse()?,
        store,
        case["environment"].as_str().unwrap_or("any").parse()?,
    )
    .deferred(step["deferred"] == true)
    .options(StoreOptions::default().namespace(namespace));
    if let Some(header) = case["header"].as_str() {
        builder = builder.header(header);
    }
    if let Some(once_per_state) = case["once_per_state"].as_bool() {
        builder = builder.once_per_state(once_per_state);
    }
    if let Some(names) = case["environment"].as_object().cloned() {
        builder = builder.environment_by_account(move |account| Ok(text(&names[account]).parse()?));
    }
    let secret = text(&case["secret"]).to_owned();
    if step["account"].is_null() {
        return builder.secrets([secret]);
    }
    builder.secrets_by_account(move |account| {
        Ok(Vec::from_iter((account != "unknown").then(|| secret.clone())))
    })
}
