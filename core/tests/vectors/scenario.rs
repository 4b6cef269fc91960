//! Runs one case of `scenarios.json`.

use std::sync::mpsc;
use std::time::Duration;

use fiscalhook::{Event, HandlerError, Receiver, Result, RetryLater, StoreOptions};
use serde_json::{Value, json};

use super::{headers, text};

pub fn run(case: &Value) -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let store = directory.path().join("hooks.db");
    for (number, step) in case["steps"].as_array().unwrap().iter().enumerate() {
        let place = format!("{}, step {number}", case["name"]);
        let (record, ran) = mpsc::channel();
        let mut hooks = receiver(case, step, store.to_str().unwrap())?;
        for (index, route) in case["handlers"].as_array().unwrap().iter().enumerate() {
            let (record, fail) = (record.clone(), step["fail"] == true);
            let delay = step["retry_later"].as_u64().map(Duration::from_secs);
            let handler = move |event: &Event| -> Result<(), HandlerError> {
                record.send(json!({"handler": index, "id": event.id(), "stale": event.stale()}))?;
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
        if step["action"] == "work" {
            hooks.work_until_idle()?;
        } else {
            let (body, account, now) =
                (text(&step["body"]), step["account"].as_str(), case["now"].as_i64());
            let reply = match step["signature"].as_str() {
                Some(signature) => hooks.handle_with(body, signature, account, now),
                None => hooks.handle_with(body, headers(&step["headers"]), account, now),
            };
            assert_eq!(reply.body(), json!({"outcome": step["outcome"]}).to_string(), "{place}");
            assert_eq!(step["status"], reply.status(), "{place}");
        }
        assert_eq!(step["ran"], Value::from_iter(ran.try_iter()), "{place}");
    }
    Ok(())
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
