//! The first page: totals, the accounts that need attention, and the chart.

use std::cmp::Reverse;

use axum::response::Response;
use bridge::Troubles;
use fiscalhook::Result;
use maud::{Markup, html};

use super::chart::chart;
use super::{OVERDUE_MINUTES, Visit};

const MAX_ACCOUNTS: usize = 100;

pub fn overview(visit: &Visit<'_>) -> Result<Response> {
    let (inspector, language) = (&visit.app.inspector, visit.language);
    let (totals, troubles) = (inspector.unfinished()?, inspector.troubles(visit.overdue_by())?);
    let oldest = troubles.accounts.values().filter_map(|account| account.overdue_since).min();
    let delay = oldest.map(|since| language.age(since, visit.now));
    let title = visit.say("Visão geral", "Overview");
    let content = html! {
        h1 { (title) }
        dl.tiles {
            div.card.dead[totals.dead > 0] {
                dt { (visit.say("Eventos parados", "Dead events")) }
                dd.figure { (language.number(totals.dead)) }
                dd.hint { (visit.say("Precisam ser reprocessados", "Someone must replay them")) }
            }
            div.card {
                dt { (visit.say("Na fila", "In the queue")) }
                dd.figure { (language.number(totals.queued)) }
                dd.hint {
                    (visit.say(
                        "Serão processados automaticamente",
                        "Will be handled automatically",
                    ))
                }
            }
            div.card.failing[oldest.is_some()] {
                dt { (visit.say("Maior atraso", "Longest delay")) }
                dd.figure {
                    (delay.as_deref().unwrap_or(visit.say("Nenhum", "None")))
                }
                dd.hint {
                    (visit.say("Esperas acima de ", "Waits of over ")) (OVERDUE_MINUTES) " min"
                }
            }
        }
        section.card {
            h2 { (visit.say("Contas que precisam de atenção", "Accounts that need attention")) }
            @if troubles.accounts.is_empty() {
                p.notice.handled {
                    (visit.say(
                        "Tudo em dia: nada parado nem atrasado.",
                        "All is well: nothing is dead or overdue.",
                    ))
                }
            } @else {
                (accounts(visit, &troubles))
            }
        }
        (chart(visit, None)?)
    };
    Ok(visit.page(title, content))
}

fn accounts(visit: &Visit<'_>, troubles: &Troubles) -> Markup {
    let language = visit.language;
    let mut accounts = Vec::from_iter(&troubles.accounts);
    accounts.sort_by_key(|(_, it)| Reverse(it.dead.count + it.overdue.count));
    let has_more = !troubles.is_complete || accounts.len() > MAX_ACCOUNTS;
    accounts.truncate(MAX_ACCOUNTS);
    let mut tallies = accounts.iter().flat_map(|(_, it)| [it.dead, it.overdue]);
    let has_plus = tallies.any(|it| it.is_partial && it.count > 0);
    html! {
        @if has_more {
            p.notice {
                (visit.say(
                    "Há contas demais para verificar todas. A lista traz ",
                    "There are too many accounts to check them all. The list has ",
                ))
                (accounts.len())
                (visit.say(
                    ", e “?” é o que não foi verificado. Abra qualquer conta pelo nome.",
                    ", and “?” is what was not checked. Open any account by its name.",
                ))
            }
            form.search action="/account" {
                @let label = visit.say("Nome da conta", "Account name");
                input name="typed" required aria-label=(label) placeholder=(label) autocapitalize="off";
                button { (visit.say("Abrir", "Open")) }
            }
        }
        table.accounts {
            thead { tr {
                th { (visit.say("Conta", "Account")) }
                th.number { (visit.say("Eventos parados", "Dead events")) }
                th.number { (visit.say("Notas atrasadas", "Overdue notes")) }
                th.number { (visit.say("Maior atraso", "Longest delay")) }
            } }
            tbody { @for (name, account) in &accounts { tr {
                th scope="row" { (visit.account_link(name)) }
                td.number {
                    span.dead.badge[account.dead.count > 0] { (language.tally(account.dead)) }
                }
                td.number {
                    span.failing.badge[account.overdue.count > 0] { (language.tally(account.overdue)) }
                }
                td.number {
                    (account.overdue_since.map_or("–".into(), |it| language.age(it, visit.now)))
                }
            } } }
        }
        @if has_plus {
            p.hint {
                (visit.say(
                    "“+” indica que a contagem parou nesse número.",
                    "“+” means that counting stopped at that number.",
                ))
            }
        }
    }
}
