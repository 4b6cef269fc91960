//! One event, with its error and its body, and replaying it.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use bridge::Inspected;
use fiscalhook::{Cnpj, Event, HistoryOutcome, Note, Result};
use maud::{Markup, html};

use super::parts::{LONG, text};
use super::{Problem, Visit, problem};
use crate::console::format::readable;
use crate::console::indent::indented;
use crate::console::links;
use crate::console::words::{self, Tone};
use crate::output;

/// How much of a body or an error is shown.
const MAX_KB: usize = 100;

pub fn event(visit: &Visit<'_>) -> Result<Response> {
    let Some(event) = find(visit)? else { return Ok(problem(visit, Problem::NotFound)) };
    let notice = html! {
        @if visit.optional_field("replayed").is_some() {
            p.notice.handled role="status" {
                (visit.say(
                    "O evento voltou para a fila. Atualize a página para ver o resultado.",
                    "The event was put back in the queue. Reload the page to see what came of it.",
                ))
            }
        }
    };
    Ok(page(visit, &event, notice))
}

pub fn replay(visit: &Visit<'_>) -> Result<Response> {
    let Some(found) = find(visit)? else { return Ok(problem(visit, Problem::NotFound)) };
    // A second click, or a colleague's old page, must not run the handlers once more.
    let is_as_seen = visit.field("seen") == found.entry.outcome.as_str();
    if let Some(event) = replayable(&found).filter(|_| is_as_seen)
        && visit.app.inspector.0.replay(event)?
    {
        output::note(&format!("replayed the event {:?}", readable(event.id(), LONG)));
        return Ok(Redirect::to(&(links::event(&found.key) + "&replayed")).into_response());
    }
    let notice = html! {
        p.notice.failing role="alert" {
            (visit.say(
                "O evento mudou depois que você abriu a página, por isso não foi reprocessado agora. Esta é a situação atual.",
                "The event changed after you opened the page, so it was not replayed now. This is how it stands.",
            ))
        }
    };
    Ok((StatusCode::CONFLICT, page(visit, &found, notice)).into_response())
}

fn find(visit: &Visit<'_>) -> Result<Option<Inspected>> {
    hex::decode(visit.field("key")).map_or(Ok(None), |key| visit.app.inspector.event(&key))
}

fn replayable(found: &Inspected) -> Option<&Event> {
    let is_idle =
        !matches!(found.entry.outcome, HistoryOutcome::Queued | HistoryOutcome::InProgress);
    found.event.as_ref().filter(|_| is_idle && found.damage.is_none())
}

fn page(visit: &Visit<'_>, found: &Inspected, notice: Markup) -> Response {
    let title = words::kind(found.entry.kind, visit.language);
    let content = html! {
        p.above {
            a href="/" { (visit.say("Visão geral", "Overview")) } " / "
            @if let Some(link) = visit.note_link(found) { (link) " / " }
            (visit.say("Evento", "Event"))
        }
        div.headline { h1 { (title) } (visit.badge(found.entry.outcome)) }
        (notice)
        section.card { (visit.explanation(found)) (action(visit, found)) }
        @if let Some(error) = found.damage.as_ref().or(found.entry.error.as_ref()) {
            section.card {
                h2 { (visit.say("Último erro", "Last error")) }
                pre id="error" { (readable(error, MAX_KB * 1000)) }
            }
        }
        section.card {
            h2 { (visit.say("Detalhes", "Details")) }
            dl.facts {
                (event_facts(visit, found))
                @if let Some(note) = found.event.as_ref().and_then(Event::note) {
                    (note_facts(visit, note))
                }
            }
        }
        @if let Some(event) = &found.event {
            @let (body, is_cut) = indented(bridge::body_text(event), MAX_KB * 1000);
            section.card {
                h2 { (visit.say("Conteúdo recebido", "Body")) }
                @if is_cut {
                    p.hint {
                        (visit.say("Aparecem só os primeiros ", "Only the first "))
                        (MAX_KB)
                        (visit.say(" kB.", " kB are shown."))
                    }
                }
                pre id="body" { (readable(&body, usize::MAX)) }
            }
        }
    };
    visit.page(title, content)
}

fn action(visit: &Visit<'_>, found: &Inspected) -> Markup {
    let outcome = found.entry.outcome;
    let is_finished = Tone::of(outcome) == Tone::Handled;
    html! {
        @if replayable(found).is_some() {
            form.action action="/replay" method="post" {
                (visit.csrf_field())
                input type="hidden" name="key" value=(hex::encode(&found.key));
                input type="hidden" name="seen" value=(outcome.as_str());
                button.quiet[is_finished] aria-describedby="effect" {
                    (visit.say("Reprocessar", "Replay"))
                }
                span.hint id="effect" {
                    @if is_finished {
                        (visit.say(
                            "Este evento já foi processado. Reprocessar pode repetir os efeitos dele, como o envio de um e-mail.",
                            "This event was already handled. Replaying may repeat its effects, such as an email.",
                        ))
                    } @else {
                        (visit.say(
                            "Coloca o evento na fila agora, com as tentativas zeradas.",
                            "Puts the event in the queue now, with all its attempts.",
                        ))
                    }
                }
            }
        } @else if found.damage.is_some() {
            p.hint {
                (visit.say(
                    "O conteúdo guardado está corrompido. Peça o reenvio ao emissor.",
                    "The stored body is damaged. Have the provider send the event again.",
                ))
            }
        } @else if !found.has_body {
            p.hint {
                (visit.say(
                    "O conteúdo deste evento não foi guardado, então não há como ver o motivo nem reprocessar. Se precisar, peça o reenvio ao emissor.",
                    "This event's body was not kept, so it has no reason to show and cannot be replayed. If need be, have the provider send it again.",
                ))
            }
        }
    }
}

fn event_facts(visit: &Visit<'_>, found: &Inspected) -> Markup {
    let entry = &found.entry;
    facts([
        (visit.say("Referência", "Reference"), visit.note_link(found)),
        (visit.say("Conta", "Account"), entry.account.as_deref().map(|it| visit.account_link(it))),
        (visit.say("Recebido em", "Received"), Some(visit.time(entry.at))),
        (visit.say("Tentativas", "Attempts"), Some(html! { (entry.attempts) })),
        (visit.say("Emissor", "Provider"), Some(text(&found.provider))),
        (visit.say("Tipo no emissor", "Provider's type"), Some(text(&entry.r#type))),
        (visit.say("ID do evento", "Event id"), Some(text(&entry.id))),
    ])
}

fn note_facts(visit: &Visit<'_>, note: Note<'_>) -> Markup {
    let environment = note.environment().map(|name| match name {
        "production" => visit.say("Produção", "Production"),
        "homologation" => visit.say("Homologação (teste)", "Homologation (test)"),
        other => other,
    });
    let issuer =
        note.issuer_cnpj().map(|it| Cnpj::parse(it).map_or(it.into(), |it| it.formatted()));
    let plain = |number: u64| html! { (number) };
    facts([
        (visit.say("Ambiente", "Environment"), environment.map(text)),
        (visit.say("CNPJ do emitente", "Issuer's CNPJ"), issuer.as_deref().map(text)),
        (visit.say("Número", "Number"), note.number().map(plain)),
        (visit.say("Série", "Series"), note.series().map(plain)),
        (visit.say("Valor total", "Total"), note.total().map(|it| text(&visit.language.money(it)))),
        (visit.say("Chave de acesso", "Access key"), note.access_key().map(text)),
        (visit.say("Protocolo", "Protocol"), note.protocol().map(text)),
        (visit.say("Código da SEFAZ", "SEFAZ code"), note.sefaz_code().map(text)),
        (visit.say("Mensagem da SEFAZ", "SEFAZ message"), note.sefaz_message().map(text)),
        ("DANFE", note.danfe_url().map(|it| document(visit, it))),
        ("XML", note.xml_url().map(|it| document(visit, it))),
    ])
}

/// A link names the host that it leads to, since the payload chose it.
fn document(visit: &Visit<'_>, address: &str) -> Markup {
    let Some(url) = links::external(address) else { return text(address) };
    html! {
        a href=(url) rel="noopener noreferrer" {
            (visit.say("Abrir em ", "Open at ")) (text(url.host_str().unwrap_or_default()))
        }
    }
}

fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, Option<Markup>)>) -> Markup {
    html! {
        @for (label, value) in facts {
            @if let Some(value) = value { div { dt { (label) } dd { (value) } } }
        }
    }
}
