//! The warning for an event that cannot be ordered.

#[path = "support/logs.rs"]
mod logs;

use fiscalhook::{Environment, Provider, Receiver, sign};

const SECRET: &str = "whsec_order_test";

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
            let mut hooks = builder.deferred(deferred).secrets([SECRET]).unwrap();
            hooks.on(route, |_| Ok(())).unwrap();
            let lines = logs::logged(|| hooks.handle(&body, sign(SECRET, &body).unwrap()));
            let warnings = lines.iter().filter(|(level, _)| *level == log::Level::Warn);
            let named = warnings.map(|(_, line)| line.contains(field.unwrap_or_default()));
            assert_eq!(Vec::from_iter(named), Vec::from_iter(field.map(|_| true)), "{body}");
        }
    }
}
