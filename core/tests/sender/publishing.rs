use std::thread;

use fiscalhook::sender::{DeliveryStatus, EndpointSettings, SenderError};
use fiscalhook::{Cnpj, Provider};
use serde_json::json;

use crate::fixture::*;
use crate::sink::Sink;

on_stores!(
    [sqlite, postgres],
    [
        an_event_goes_to_the_endpoints_whose_filters_match,
        publishing_an_id_again_changes_nothing_even_at_once,
        calls_that_share_a_commit_each_get_their_own_result,
        each_provider_gets_its_own_envelope_and_headers,
        a_bad_envelope_is_named_and_stores_nothing,
        the_test_event_ignores_filters_and_a_pause,
        history_is_paged_filtered_and_can_be_resent,
        only_finished_deliveries_go_after_thirty_days,
    ]
);

const ISSUER: &str = "11222333000181";

fn an_event_goes_to_the_endpoints_whose_filters_match(store: &Store) {
    let sender = store.sender();
    let endpoints = [
        at(UNUSED_URL),
        at(UNUSED_URL).events(["nfe.cancelada", "nfe.autorizada"]),
        at(UNUSED_URL).events(["nfe.cancelamento_recusado"]),
        at(UNUSED_URL).issuer_cnpj(Some(ISSUER)),
        at(UNUSED_URL).issuer_cnpj(Some("12ABC34501DE35")),
    ]
    .map(|settings| create(&sender, settings));
    let counts = || endpoints.each_ref().map(|id| history(&sender, id).len());

    let typed =
        json!({"evento": "nfe.cancelada", "cnpj_emitente": "11.222.333/0001-81", "dados": {}});
    assert_eq!(sender.publish(ACCOUNT, &typed.to_string()).unwrap().deliveries, 3);
    assert_eq!(counts(), [1, 1, 0, 1, 0]);
    let in_data = json!({"evento": "nfe.denegada", "dados": {"cnpj_emitente": ISSUER}});
    sender.publish(ACCOUNT, &in_data.to_string()).unwrap();
    publish(&sender);
    assert_eq!(counts(), [3, 2, 0, 2, 0]);

    let emitza = store.sender_for(Provider::Emitza);
    create(&emitza, at(UNUSED_URL).issuer_cnpj(Some(ISSUER)));
    let (issuer, event) = (Cnpj::parse(ISSUER).unwrap(), r#"{"event": "nfe.denied", "data": {}}"#);
    assert_eq!(emitza.publish_for(ACCOUNT, &issuer, event).unwrap().deliveries, 1);
}

fn publishing_an_id_again_changes_nothing_even_at_once(store: &Store) {
    let senders = [store.sender(), store.sender()];
    let endpoint = create(&senders[0], at(UNUSED_URL));
    let envelope = r#"{"id": "evt-1", "evento": "nfe.autorizada", "dados": {}}"#;
    let firsts = thread::scope(|scope| {
        let racers = senders.iter().cycle().take(16);
        let racers: Vec<_> =
            racers.map(|it| scope.spawn(|| it.publish(ACCOUNT, envelope))).collect();
        racers
            .into_iter()
            .map(|racer| racer.join().unwrap().unwrap())
            .filter(|it| !it.duplicate)
            .count()
    });
    assert_eq!((firsts, history(&senders[0], &endpoint).len()), (1, 1));

    create(&senders[0], at(UNUSED_URL));
    assert_eq!(senders[0].publish(ACCOUNT, envelope).unwrap().deliveries, 0);
    assert!(!senders[0].publish("other", envelope).unwrap().duplicate);
}

fn calls_that_share_a_commit_each_get_their_own_result(store: &Store) {
    let sender = store.sender();
    let endpoints =
        [at(UNUSED_URL), at(UNUSED_URL).events(["nfe.cancelada"])].map(|it| create(&sender, it));
    let kinds = [("nfe.autorizada", 1), ("nfe.cancelada", 2)];
    let publish_ten = |racer: usize| {
        for id in racer / 2 * 10..racer / 2 * 10 + 10 {
            let (kind, wanted) = kinds[racer / 2 % 2];
            let envelope = json!({"id": id.to_string(), "evento": kind, "dados": {}});
            let published = sender.publish(ACCOUNT, &envelope.to_string()).unwrap();
            assert_eq!(published.deliveries, if published.duplicate { 0 } else { wanted });
        }
    };
    thread::scope(|scope| {
        for racer in 0..32 {
            scope.spawn(move || publish_ten(racer));
        }
    });
    let totals = endpoints.map(|id| sender.deliveries(ACCOUNT, &id, None, 1).unwrap().total);
    assert_eq!(totals, [160, 80]);
}

fn each_provider_gets_its_own_envelope_and_headers(store: &Store) {
    let deliver = |provider, envelope: &str| {
        let (sender, sink) = (store.sender_for(provider), Sink::answering(200));
        create(&sender, at(&sink.url));
        let id = sender.publish(ACCOUNT, envelope).unwrap().id;
        sender.dispatch_until_idle().unwrap();
        let request = sink.requests().remove(0);
        assert_eq!(request.header("Content-Type"), "application/json");
        (id, String::from_utf8(request.body.clone()).unwrap(), request)
    };

    let envelope = r#"{"dados":{"ref":"ç/1","valor_total":115.50},"evento_id":7,"evento":"NFE.cce_registrada"}"#;
    let (id, body, request) = deliver(Provider::EmissorNfe, &format!("\u{feff}{envelope}\r\n"));
    assert_eq!(id.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
    let expected = r#"{"id":"ID","evento":"nfe.cce_registrada","criado_em":"2026-10-04T15:50:12+00:00","ref":"\u00e7\/1","evento_id":7,"dados":{"ref":"\u00e7\/1","valor_total":115.50}}"#;
    assert_eq!(body, expected.replace("ID", &id));
    assert_eq!(
        ["X-Webhook-Id", "X-Webhook-Event", "X-Webhook-Timestamp", "User-Agent"]
            .map(|it| request.header(it)),
        [&id, "nfe.cce_registrada", &START.to_string(), "EmissorNFe-Webhooks/1.0"],
    );

    let envelope =
        r#"{"event":"nfse.failed","createdAt":"2026-10-15T11:03:11.2-03:00","data":{"a":"ç/"}}"#;
    let (id, body, request) = deliver(Provider::Emitza, envelope);
    assert!(id.len() == 24 && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let expected = r#"{"id":"ID","event":"nfse.failed","createdAt":"2026-10-15T14:03:11.200Z","data":{"a":"ç/"}}"#;
    assert_eq!(body, expected.replace("ID", &id));
    assert_eq!(
        ["X-Fiscal-Delivery", "X-Fiscal-Event"].map(|it| request.header(it)),
        [&id, "nfse.failed"]
    );

    let (_, _, request) =
        deliver(Provider::Emitza, r#"{"id":"'\"\\","event":"nfe.denied","data":{}}"#);
    assert_eq!(request.header("X-Fiscal-Delivery"), r#"'"\"#);
}

fn a_bad_envelope_is_named_and_stores_nothing(store: &Store) {
    let sender = store.sender();
    let endpoint = create(&sender, at(UNUSED_URL));
    let with = |more: &str| format!(r#"{{"evento":"nfe.autorizada","dados":{{}},{more}}}"#);
    let deep = format!(r#""dados":{{"a":{}{}}}"#, "[".repeat(200), "]".repeat(200));
    for (envelope, field, mentions) in [
        ("{".into(), "body", "line 1"),
        ("[]".into(), "body", "object"),
        (r#"{"dados":{}}"#.into(), "evento", "required"),
        (with(r#""evento":"nfe.nova""#), "evento", "nfe.autorizada"),
        (with(r#""evento":"webhook.teste""#), "evento", "test"),
        (with(r#""dados":null"#), "dados", "object"),
        (with(r#""id":"a\r\nX-Forged: 1""#), "id", "ASCII"),
        (with(r#""id":"""#), "id", "1 to 200"),
        (with(r#""id":7"#), "id", "text"),
        (with(r#""ref":[]"#), "ref", "text"),
        (with(r#""criado_em":"2026-10-04 15:50""#), "criado_em", "offset"),
        (with(r#""data":{}"#), "body", "\"data\""),
        (with(&deep), "body", "128"),
        (with(&format!(r#""ref":"{}""#, "x".repeat(1 << 20))), "body", "1 MiB"),
    ] {
        assert_refused(sender.publish(ACCOUNT, &envelope), field, mentions);
    }
    assert_eq!(history(&sender, &endpoint), []);
}

fn the_test_event_ignores_filters_and_a_pause(store: &Store) {
    let (sender, sink) = (store.sender(), Sink::answering(200));
    let settings = at(&sink.url).events(["nfe.denegada"]).issuer_cnpj(Some(ISSUER)).active(false);
    let endpoint = create(&sender, settings);
    let delivery = sender.send_test(ACCOUNT, &endpoint).unwrap();
    assert_eq!(
        (delivery.event_type.as_str(), delivery.status),
        ("webhook.teste", DeliveryStatus::Delivered)
    );
    assert_eq!((delivery.attempts, delivery.last_http_status), (1, Some(200)));
    assert_eq!((delivery.last_response.as_deref(), delivery.next_attempt_at), (Some("ok"), None));
    assert_eq!(delivery.delivered_at.unwrap().as_second(), START);
    assert_eq!(sink.requests()[0].header("X-Webhook-Id"), delivery.event_id);
    assert_eq!(history(&sender, &endpoint), [delivery]);
}

fn history_is_paged_filtered_and_can_be_resent(store: &Store) {
    let (sender, sink) = (store.sender(), Sink::answering(200));
    let endpoint = create(&sender, at(&sink.url));
    let ids: Vec<_> = (0..26).map(|_| publish(&sender)).collect();
    sender.dispatch_until_idle().unwrap();
    let page = |status, number| sender.deliveries(ACCOUNT, &endpoint, status, number).unwrap();
    let [first, second, third] = [1, 2, 3].map(|number| page(None, number));
    assert_eq!(
        [&first, &second, &third].map(|it| (it.deliveries.len(), it.total)),
        [(25, 26), (1, 26), (0, 26)]
    );
    assert_eq!(
        (&first.deliveries[0].event_id, &second.deliveries[0].event_id),
        (&ids[25], &ids[0])
    );

    let resent = sender.resend(ACCOUNT, &endpoint, second.deliveries[0].id).unwrap();
    assert_eq!((&resent.event_id, resent.attempts), (&ids[0], 0));
    assert_eq!(page(Some(DeliveryStatus::Pending), 1).deliveries, [resent]);
    assert_eq!(page(Some(DeliveryStatus::Delivered), 1).total, 26);
    sender.dispatch_until_idle().unwrap();
    let copies: Vec<_> =
        sink.requests().into_iter().filter(|it| it.header("X-Webhook-Id") == ids[0]).collect();
    assert!(copies.len() == 2 && copies[0].body == copies[1].body);
    assert_eq!(sender.resend(ACCOUNT, &endpoint, 999), Err(SenderError::NotFound));
}

fn only_finished_deliveries_go_after_thirty_days(store: &Store) {
    let (sender, sink) = (store.sender(), Sink::answering(200));
    let [active, paused] =
        [true, false].map(|active| create(&sender, at(&sink.url).active(active)));
    let envelope = r#"{"id": "evt-1", "evento": "nfe.autorizada", "dados": {}}"#;
    sender.publish(ACCOUNT, envelope).unwrap();
    let kept_after = |seconds| {
        store.set_clock(seconds);
        sender.dispatch_until_idle().unwrap();
        [&active, &paused].map(|id| history(&sender, id).len())
    };
    assert_eq!([0, MONTH - 1, MONTH].map(kept_after), [[1, 1], [1, 1], [0, 1]]);
    assert_eq!(sink.count(), 1);

    sender.update_endpoint(ACCOUNT, &paused, EndpointSettings::default().active(true)).unwrap();
    assert_eq!([MONTH, 2 * MONTH].map(kept_after), [[0, 1], [0, 0]]);
    assert_eq!(sink.count(), 2);
    assert!(!sender.publish(ACCOUNT, envelope).unwrap().duplicate);
}

#[test]
fn the_envelope_of_a_voided_range_has_no_ref() {
    let (store, sink) = (Store::sqlite(), Sink::answering(200));
    let sender = store.sender();
    create(&sender, at(&sink.url));
    for name in ["inutilizacao.registrada", "inutilizacao.recusada"] {
        for own in ["", r#""ref":"P-1","#] {
            let envelope = format!(r#"{{"evento":"{name}",{own}"dados":{{"ref":"P-1"}}}}"#);
            sender.publish(ACCOUNT, &envelope).unwrap();
        }
    }
    sender.dispatch_until_idle().unwrap();
    assert_eq!(sink.count(), 4);
    for request in sink.requests() {
        let body: serde_json::Value = serde_json::from_slice(&request.body).unwrap();
        assert_eq!((body.get("ref"), body["dados"]["ref"].as_str()), (None, Some("P-1")));
    }
}
