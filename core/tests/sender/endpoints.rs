use std::thread;

use fiscalhook::sender::{EndpointSettings, SenderError};
use fiscalhook::{Provider, Verifier};

use crate::fixture::*;
use crate::sink::Sink;

on_stores!(
    [sqlite, postgres],
    [
        an_update_changes_only_what_it_sets,
        a_bad_setting_is_named_and_stores_nothing,
        the_limit_holds_under_concurrent_creation,
        another_account_or_provider_sees_and_changes_nothing,
        a_new_secret_signs_the_very_next_attempt,
        a_master_key_encrypts_old_and_new_secrets,
    ]
);

fn an_update_changes_only_what_it_sets(store: &Store) {
    let sender = store.sender();
    let settings = at(UNUSED_URL)
        .events(["nfe.rejeitada", " NFE.Autorizada ", "nfe.rejeitada"])
        .issuer_cnpj(Some("12.abc.345/01de-35"))
        .description(Some("ERP d'água\n?1 /*pg"));
    let (created, secret) = sender.create_endpoint(ACCOUNT, settings).unwrap();
    assert_eq!(created.events.as_deref().unwrap(), ["nfe.autorizada", "nfe.rejeitada"]);
    assert_eq!(created.issuer_cnpj.as_deref(), Some("12ABC34501DE35"));
    assert_eq!(created.description.as_deref(), Some("ERP d'água\n?1 /*pg"));
    let random = secret.strip_prefix("whsec_").unwrap();
    assert!(random.len() == 40 && random.bytes().all(|byte| byte.is_ascii_alphanumeric()));

    let update = |changes| sender.update_endpoint(ACCOUNT, &created.id, changes).unwrap();
    assert_eq!(update(EndpointSettings::default()), created);
    let changed = update(EndpointSettings::default().all_events().description(None).active(false));
    assert_eq!((&changed.events, &changed.description, changed.active), (&None, &None, false));
    assert_eq!((&changed.url, &changed.issuer_cnpj), (&created.url, &created.issuer_cnpj));
    assert_eq!(sender.endpoints(ACCOUNT).unwrap(), [changed]);

    publish(&sender);
    sender.delete_endpoint(ACCOUNT, &created.id.to_uppercase()).unwrap();
    assert_eq!(sender.deliveries(ACCOUNT, &created.id, None, 1), Err(SenderError::NotFound));
}

fn a_bad_setting_is_named_and_stores_nothing(store: &Store) {
    let sender = store.sender();
    let good = || at(UNUSED_URL);
    for (settings, field, mentions) in [
        (EndpointSettings::default(), "url", "required"),
        (good().events(["nfe.authorized"]), "events", "nfe.autorizada"),
        (good().events(["webhook.teste"]), "events", "always comes"),
        (good().events([""; 0]), "events", "empty"),
        (good().issuer_cnpj(Some("11222333000180")), "issuer_cnpj", "check digit"),
        (good().description(Some("a\0")), "description", "NUL"),
        (good().description(Some(&"ç".repeat(1001))), "description", "1000"),
    ] {
        assert_refused(sender.create_endpoint(ACCOUNT, settings), field, mentions);
    }
    assert_refused(sender.create_endpoint("a\0", good()), "account", "control");
    assert_eq!(sender.endpoints(ACCOUNT).unwrap(), []);
    assert_eq!(sender.endpoint(ACCOUNT, "'\0"), Err(SenderError::NotFound));
}

fn the_limit_holds_under_concurrent_creation(store: &Store) {
    for (provider, limit) in [(Provider::EmissorNfe, 10), (Provider::Emitza, 5)] {
        let senders = [(); 4].map(|()| store.sender_for(provider));
        let results: Vec<_> = thread::scope(|scope| {
            let racers = senders.iter().cycle().take(24);
            let racers = racers
                .map(|sender| scope.spawn(|| sender.create_endpoint(ACCOUNT, at(UNUSED_URL))));
            racers
                .collect::<Vec<_>>()
                .into_iter()
                .map(|racer| racer.join().unwrap().err())
                .collect()
        });
        let refusals: Vec<_> = results.into_iter().flatten().collect();
        assert_eq!(refusals, vec![SenderError::EndpointLimit(limit); 24 - limit]);
        assert_eq!(senders[0].endpoints(ACCOUNT).unwrap().len(), limit);
        assert!(senders[0].create_endpoint("other", at(UNUSED_URL)).is_ok());
    }
}

fn another_account_or_provider_sees_and_changes_nothing(store: &Store) {
    let owner = store.sender();
    let id = create(&owner, at(UNUSED_URL));
    publish(&owner);
    let before = (owner.endpoints(ACCOUNT).unwrap(), history(&owner, &id));
    let delivery = before.1[0].id;

    for (sender, account) in
        [(store.sender(), "SHOP"), (store.sender_for(Provider::Emitza), ACCOUNT)]
    {
        assert_eq!(sender.endpoints(account).unwrap(), []);
        let own = sender.create_endpoint(account, at(UNUSED_URL)).unwrap().0.id;
        let errors = [
            sender.endpoint(account, &id).err(),
            sender.update_endpoint(account, &id, at(UNUSED_URL).active(false)).err(),
            sender.rotate_secret(account, &id).err(),
            sender.send_test(account, &id).err(),
            sender.deliveries(account, &id, None, 1).err(),
            sender.resend(account, &id, delivery).err(),
            sender.resend(account, &own, delivery).err(),
            sender.delete_endpoint(account, &id).err(),
        ];
        assert_eq!(errors.to_vec(), vec![Some(SenderError::NotFound); 8]);
    }
    let other = owner.publish("other", r#"{"evento": "nfe.autorizada", "dados": {}}"#).unwrap();
    assert_eq!(other.deliveries, 0);
    assert_eq!((owner.endpoints(ACCOUNT).unwrap(), history(&owner, &id)), before);
}

fn is_signed_with(sink: &Sink, secret: &str) -> bool {
    let last = sink.requests().pop().unwrap();
    let verifier = Verifier::new(Provider::EmissorNfe, [secret]).unwrap();
    verifier.verify_at(&last.body, last.header("X-Webhook-Signature"), START).is_ok()
}

fn a_new_secret_signs_the_very_next_attempt(store: &Store) {
    let (sender, sink) = (store.sender(), Sink::answering(500));
    let (endpoint, old) = sender.create_endpoint(ACCOUNT, at(&sink.url)).unwrap();
    publish(&sender);
    sender.dispatch_until_idle().unwrap();
    assert!(is_signed_with(&sink, &old));

    let new = store.sender().rotate_secret(ACCOUNT, &endpoint.id).unwrap();
    store.set_clock(30);
    sender.dispatch_until_idle().unwrap();
    assert!(is_signed_with(&sink, &new) && !is_signed_with(&sink, &old));
}

fn a_master_key_encrypts_old_and_new_secrets(store: &Store) {
    let sink = Sink::answering(200);
    let open =
        |key: &str| store.builder(Provider::EmissorNfe).allow_loopback().master_key(key).open();
    let old = store.sender().create_endpoint(ACCOUNT, at(&sink.url)).unwrap();

    let sender = open(&format!("{}\n", "aB".repeat(32))).unwrap();
    let refusals =
        [store.builder(Provider::EmissorNfe).open(), open(&"0".repeat(64)), open("short")];
    for refusal in refusals {
        assert!(refusal.unwrap_err().to_string().contains("master key"));
    }
    let new = sender.create_endpoint(ACCOUNT, at(&sink.url)).unwrap();
    for (endpoint, secret) in [&old, &new] {
        sender.send_test(ACCOUNT, &endpoint.id).unwrap();
        assert!(is_signed_with(&sink, secret));
    }

    drop(sender);
    let stored = if store.is_postgres() {
        crate::support::psql(
            &store.location,
            "SELECT encode(secret, 'escape') FROM fiscalhook_endpoints",
        )
    } else {
        String::from_utf8_lossy(&std::fs::read(&store.location).unwrap()).into()
    };
    assert!(stored.len() > 100 && !stored.contains(&new.1) && !stored.contains(&old.1));
}

#[test]
fn an_endpoint_whose_host_is_gone_can_be_paused_with_its_url_repeated() {
    let (store, url) = (Store::sqlite(), "http://shop.test/hooks");
    let builder = store.builder(Provider::EmissorNfe).allow_loopback();
    let before = builder.resolver(|_| Ok(vec![[127, 0, 0, 1].into()])).open().unwrap();
    let (id, after) = (create(&before, at(url)), store.sender());

    assert!(!after.update_endpoint(ACCOUNT, &id, at(url).active(false)).unwrap().active);
    assert_refused(after.update_endpoint(ACCOUNT, &id, at(&format!("{url}/2"))), "url", "resolve");
}
