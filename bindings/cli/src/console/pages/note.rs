//! The search for a reference, and the timeline that it finds.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bridge::Inspected;
use fiscalhook::Result;
use maud::{Markup, html};

use super::parts::{SHORT, text};
use super::{Visit, trimmed};
use crate::console::format::readable;
use crate::console::words::Tone;

const MAX_EVENTS: usize = 100;

pub fn note(visit: &Visit<'_>) -> Result<Response> {
    let (typed, account) = (visit.field("ref"), visit.optional_field("account"));
    // A link names its account exactly, and a person types it.
    let account = visit.optional_field("typed").map(trimmed).or(account);
    for reference in spellings(typed) {
        let events = visit.app.inspector.timeline(&reference, account, MAX_EVENTS as u32 + 1)?;
        if !events.is_empty() {
            return Ok(found(visit, &reference, &events));
        }
    }
    let title = visit.say("Nenhuma nota encontrada", "No note was found");
    let content = html! {
        section.card.alone {
            h1 { (title) }
            p {
                (visit.say("Nenhum evento tem a referência ", "No event has the reference "))
                b { (text(trimmed(typed))) } "."
            }
            ul {
                li {
                    (visit.say(
                        "Digite a referência inteira, como o seu sistema a enviou ao emissor. Não é o número da nota nem a chave de acesso.",
                        "Type the whole reference, as your application gave it to the provider. It is not the note's number or access key.",
                    ))
                }
                li {
                    (visit.say(
                        "Se a nota não tem referência, use o código dela no emissor.",
                        "If the note has no reference, use the provider's id for it.",
                    ))
                }
                li {
                    (visit.say(
                        "O emissor pode ainda não ter enviado nada, ou os eventos podem ter expirado.",
                        "The provider may have sent nothing yet, or the events may have expired.",
                    ))
                }
            }
        }
    };
    Ok((StatusCode::NOT_FOUND, visit.page(title, content)).into_response())
}

/// A reference may truly have spaces or either case, so what was typed comes first.
fn spellings(typed: &str) -> Vec<String> {
    let (trimmed, joined) = (trimmed(typed), String::from_iter(trimmed(typed).split_whitespace()));
    let spaced = Vec::from_iter(trimmed.split_whitespace()).join(" ");
    let (upper, lower) = (joined.to_uppercase(), joined.to_lowercase());
    let mut spellings = vec![typed.into(), trimmed.into(), spaced, joined, upper, lower];
    spellings.dedup();
    spellings
}

fn found(visit: &Visit<'_>, reference: &str, events: &[Inspected]) -> Response {
    let mut accounts = BTreeMap::<_, Vec<_>>::new();
    for event in &events[events.len().saturating_sub(MAX_EVENTS)..] {
        accounts.entry(event.entry.account.as_deref().unwrap_or_default()).or_default().push(event);
    }
    let content = html! {
        p.above {
            a href="/" { (visit.say("Visão geral", "Overview")) } " / " (visit.say("Nota", "Note"))
        }
        h1 { (text(reference)) }
        @if reference.trim() != trimmed(visit.field("ref")) {
            p.notice {
                (visit.say(
                    "Esta referência difere da que você digitou em espaços ou maiúsculas.",
                    "This reference differs from what you typed in spaces or capitals.",
                ))
            }
        }
        @if events.len() > MAX_EVENTS {
            p.notice {
                (visit.say(
                    "Há mais eventos com esta referência. Aparecem só ",
                    "More events have this reference. Only ",
                ))
                (MAX_EVENTS)
                (visit.say(".", " are shown."))
            }
            form.search action="/note" {
                @let label = visit.say("Nome da conta", "Account name");
                input type="hidden" name="ref" value=(reference);
                input name="typed" required aria-label=(label) placeholder=(label) autocapitalize="off";
                button { (visit.say("Filtrar", "Filter")) }
            }
        }
        @for (account, events) in &accounts {
            section.card {
                h2 {
                    (visit.say("Linha do tempo", "Timeline"))
                    @if !account.is_empty() || accounts.len() > 1 {
                        " · " (visit.account_link(account))
                    }
                }
                ol.timeline { @for event in events { (step(visit, event)) } }
            }
        }
    };
    visit.page(&readable(reference, SHORT), content)
}

fn step(visit: &Visit<'_>, event: &Inspected) -> Markup {
    let (entry, tone) = (&event.entry, Tone::of(event.entry.outcome));
    html! {
        li.(tone.class()) {
            div.headline { h3 { (visit.event_link(event)) } (visit.badge(entry.outcome)) }
            p.hint {
                (visit.time(entry.at))
                @if entry.attempts > 1 {
                    " · " (entry.attempts) (visit.say(" tentativas", " attempts"))
                }
            }
            (visit.explanation(event))
            @if event.has_body && event.event.is_none() {
                p.hint {
                    (visit.say(
                        "O conteúdo é grande. Abra o evento para ver os detalhes.",
                        "Its body is large. Open the event for the details.",
                    ))
                }
            }
            @if let Some(error) = event.damage.as_ref().or(entry.error.as_ref()) {
                div.quote.error {
                    @if tone == Tone::Handled {
                        b { (visit.say("Erro de uma tentativa anterior", "An earlier error")) }
                    } @else {
                        b { (visit.say("Último erro", "Last error")) }
                    }
                    p { (readable(error, SHORT)) }
                }
            }
        }
    }
}
