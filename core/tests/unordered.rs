//! The warning for an event that cannot be ordered.

use fiscalhook::internal::{Engine, Step};
use fiscalhook::{Environment, Event, Provider, Receiver, Verifier, sign};

const SECRET: &str = "whsec_order_test";

fn event(provider: Provider, body: &str) -> Event {
    Verifier::new(provider, [SECRET]).unwrap().verify(body, sign(SECRET, body).unwrap()).unwrap()
}

#[test]
fn a_state_that_cannot_be_ordered_gives_one_warning_that_names_the_field() {
    let whole = r#"{"id":"e","evento":"nfe.cancelada","criado_em":"2026-10-04T15:50:12Z",
        "dados":{"ambiente":"producao","cnpj_emitente":"1","ref":"P-1"}}"#;
    let cases = [
        (whole.to_owned(), None),
        (whole.replace("12Z", "12"), Some("\"criado_em\"")),
        (whole.replace("ambiente", "x"), Some("\"ambiente\"")),
        (whole.replace("cnpj_emitente", "x"), Some("\"cnpj_emitente\"")),
        (whole.replace("P-1", ""), Some("\"ref\"")),
        (whole.replace("P-1", "").replace("cancelada", "cce_registrada"), None),
    ];
    for (body, field) in cases {
        for (deferred, route) in [(false, "*"), (false, "test"), (true, "*")] {
            let directory = tempfile::tempdir().unwrap();
            let path = directory.path().join("hooks.db");
            let store = path.to_str().unwrap();
            let builder = Receiver::builder(Provider::EmissorNfe, store, Environment::Production);
            let engine = Engine::new(builder.deferred(deferred), Some([SECRET])).unwrap();
            engine.on(route, false).unwrap();
            let report = match engine.begin(&event(Provider::EmissorNfe, &body)) {
                Step::Reply(report) => report,
                Step::Run(job) => job.finish(None),
            };
            let warnings = report.logs.iter().filter(|log| log.level.as_str() == "warning");
            let named = warnings.map(|log| log.message.contains(field.unwrap_or_default()));
            assert_eq!(Vec::from_iter(named), Vec::from_iter(field.map(|_| true)), "{body}");
        }
    }
}
