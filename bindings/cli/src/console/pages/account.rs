//! One account's dead events, overdue notes and chart.

use axum::response::Response;
use bridge::Inspected;
use fiscalhook::Result;
use maud::{Markup, html};

use super::chart::chart;
use super::parts::text;
use super::{OVERDUE_MINUTES, Visit, trimmed};
use crate::console::links;

const PAGE: usize = 50;

pub fn account(visit: &Visit<'_>) -> Result<Response> {
    let inspector = &visit.app.inspector;
    let name = visit.optional_field("typed").map_or(visit.field("name"), trimmed);
    let before = visit.field("before").parse().unwrap_or(i64::MAX);
    // One more than is shown tells whether there are more.
    let dead = inspector.dead(name, before, PAGE as u32 + 1)?;
    let overdue = inspector.overdue(Some(name), visit.overdue_by(), PAGE as u32 + 1)?;

    let title = visit.account_name(name);
    let content = html! {
        p.above {
            a href="/" { (visit.say("Visão geral", "Overview")) } " / " (visit.say(
                "Conta",
                "Account",
            ))
        }
        h1 { bdi { (title) } }
        section.card id="dead" {
            h2 { (visit.say("Eventos parados", "Dead events")) }
            @if dead.is_empty() {
                p.hint { (visit.say("Nenhum evento parado.", "No dead events.")) }
            } @else {
                p.hint {
                    (visit.say(
                        "Do mais novo ao mais antigo. Abra um evento para reprocessá-lo.",
                        "Newest first. Open an event to replay it.",
                    ))
                }
                (table(visit, &dead, visit.say("Último erro", "Last error"), first_error_line))
            }
            @if dead.len() > PAGE {
                a.more rel="next" href={ (links::account(name)) "&before=" (dead[PAGE - 1].position) } {
                    (visit.say("Ver os mais antigos", "See older ones"))
                }
            }
        }
        section.card id="overdue" {
            h2 { (visit.say("Notas atrasadas", "Overdue notes")) }
            @if overdue.is_empty() {
                p.hint { (visit.say("Nenhuma nota atrasada.", "No overdue notes.")) }
            } @else {
                p.hint {
                    (visit.say("Na fila há mais de ", "In the queue for over ")) (OVERDUE_MINUTES)
                    (visit.say(
                        " min. O processamento pode estar desligado ou lento: avise a equipe técnica.",
                        " min. The workers may be stopped or behind: tell whoever runs them.",
                    ))
                }
                (table(visit, &overdue, visit.say("Atraso", "Delay"), |event| html! {
                    @if let Some(due) = event.due_at { (visit.language.age(due, visit.now)) }
                }))
            }
            @if overdue.len() > PAGE {
                p.hint {
                    (visit.say("Há mais. Estas são as ", "There are more. These are the "))
                    (PAGE)
                    (visit.say(" mais antigas.", " oldest."))
                }
            }
        }
        (chart(visit, Some(name))?)
    };
    Ok(visit.page(&title, content))
}

fn first_error_line(event: &Inspected) -> Markup {
    text(event.entry.error.as_deref().and_then(|it| it.trim().lines().next()).unwrap_or("–"))
}

fn table(
    visit: &Visit<'_>,
    events: &[Inspected],
    last_heading: &str,
    last_cell: impl Fn(&Inspected) -> Markup,
) -> Markup {
    let (reference, received) =
        (visit.say("Referência", "Reference"), visit.say("Recebido em", "Received"));
    html! {
        table.events {
            thead { tr {
                th { (visit.say("Evento", "Event")) }
                th { (reference) }
                th { (received) }
                th { (last_heading) }
            } }
            tbody { @for event in events.iter().take(PAGE) { tr {
                th scope="row" { (visit.event_link(event)) }
                td data-label=(reference) { (visit.note_link(event).unwrap_or_else(|| text("–"))) }
                td data-label=(received) { (visit.time(event.entry.at)) }
                td data-label=(last_heading) { (last_cell(event)) }
            } } }
        }
    }
}
