//! A platform that embeds the sender: it registers a customer's URL, then reports each order whose
//! `ref` it reads from standard input as authorized.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, io, thread};

use fiscalhook::Provider;
use fiscalhook::sender::{EndpointSettings, Sender};
use serde_json::json;

const ACCOUNT: &str = "customer-1";

fn main() -> Result<(), Box<dyn Error>> {
    let [store, url] = <[String; 2]>::try_from(env::args().skip(1).collect::<Vec<_>>())
        .map_err(|_| "usage: platform STORE URL")?;

    // In production, leave out `allow_loopback` and add a `master_key`.
    let sender = Sender::builder(Provider::EmissorNfe, &store).allow_loopback().open()?;
    let endpoint = match sender.endpoints(ACCOUNT)?.into_iter().find(|known| known.url == url) {
        Some(known) => known,
        None => {
            let settings = EndpointSettings::default().url(&url).events(["nfe.autorizada"]);
            let (endpoint, secret) = sender.create_endpoint(ACCOUNT, settings)?;
            // This is the one time that the customer is shown it.
            println!("WEBHOOK_SECRET={secret}");
            endpoint
        }
    };

    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        let dispatcher = scope.spawn(|| sender.dispatch(&stop));
        let published = publish_orders(&sender);
        stop.store(true, Ordering::Relaxed);
        dispatcher.join().expect("the dispatcher panicked")?;
        published
    })?;
    sender.dispatch_until_idle()?;

    for delivery in sender.deliveries(ACCOUNT, &endpoint.id, None, 1)?.deliveries {
        let error = delivery.last_error.unwrap_or_default();
        println!("{} {:?} {error}", delivery.event_id, delivery.status);
    }
    Ok(())
}

fn publish_orders(sender: &Sender) -> Result<(), Box<dyn Error>> {
    for line in io::stdin().lines() {
        let note = json!({"ref": line?.trim(), "ambiente": "homologacao", "status": "autorizado"});
        // Once this returns, the event is on disk, and a crash cannot lose it.
        sender.publish(ACCOUNT, &json!({"evento": "nfe.autorizada", "dados": note}).to_string())?;
    }
    Ok(())
}
