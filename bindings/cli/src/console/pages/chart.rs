//! Recent outcomes, as a bar for each hour and as a table.

use bridge::Activity;
use fiscalhook::Result;
use maud::{Markup, html};

use super::Visit;
use crate::console::words::Tone;

const HOURS: usize = 24;

/// The plot's place in the drawing, in pixels. Widths are percentages, so that text keeps its size.
const TOP: f64 = 20.0;
const BASE: f64 = 150.0;

/// One dead event among thousands must still show.
const LEAST_HEIGHT: f64 = 2.0;

struct Bar {
    hour: i64,
    /// By [`Tone`].
    counts: [u64; Tone::ALL.len()],
    /// Some or all of the hour's events were not read.
    is_partial: bool,
}

pub fn chart(visit: &Visit<'_>, account: Option<&str>) -> Result<Markup> {
    let language = visit.language;
    let end = visit.now.as_second() / 3600 + 1;
    let hours = end - HOURS as i64..end;
    let activity = visit.app.inspector.activity(account, hours.clone())?;
    let bars = Vec::from_iter(hours.map(|hour| Bar::new(hour, &activity)));
    Ok(html! {
        section.card id="chart" {
            h2 { (visit.say("Eventos das últimas 24 horas", "Events of the last 24 hours")) }
            @if activity.counts.is_empty() {
                p.hint { (visit.say("Nenhum evento encontrado.", "No events were found.")) }
            } @else {
                ul.legend { @for tone in Tone::ALL.into_iter().rev() {
                    li.(tone.class()) {
                        (tone.name(language)) " "
                        b {
                            (language.number(bars.iter().map(|bar| bar.counts[tone as usize]).sum()))
                        }
                    }
                } }
                (drawing(visit, &bars))
                details {
                    summary { (visit.say("Ver como tabela", "See as a table")) } (table(visit, &bars))
                }
            }
            @if let Some(hour) = activity.cut_at {
                p.hint {
                    (visit.say("Só entram na contagem os ", "Only the newest "))
                    (language.number(Activity::LIMIT))
                    (visit.say(
                        " eventos mais recentes, somadas todas as contas. Faltam dados até a faixa das ",
                        " events of all accounts are counted. Figures are missing up to the hour of ",
                    ))
                    (language.hour(hour)) "."
                }
            }
        }
    })
}

impl Bar {
    fn new(hour: i64, activity: &Activity) -> Self {
        let mut counts = [0; Tone::ALL.len()];
        for part in activity.counts.iter().filter(|part| part.hour == hour) {
            counts[Tone::of(part.outcome) as usize] += part.count;
        }
        Self { hour, counts, is_partial: activity.cut_at.is_some_and(|cut| hour <= cut) }
    }

    fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Each part's tone, top and height.
    fn parts(&self, most: u64) -> impl Iterator<Item = (Tone, f64, f64)> {
        let present = Tone::ALL.into_iter().zip(self.counts).filter(|&(_, count)| count > 0);
        present.scan(BASE, move |top, (tone, count)| {
            let height = (count as f64 / most as f64 * (BASE - TOP)).max(LEAST_HEIGHT);
            *top -= height;
            Some((tone, *top, height))
        })
    }
}

fn drawing(visit: &Visit<'_>, bars: &[Bar]) -> Markup {
    let language = visit.language;
    let most = bars.iter().map(Bar::total).max().unwrap_or_default();
    let across = |bars: f64| format!("{:.2}%", bars * 100.0 / HOURS as f64);
    let unread = bars.iter().filter(|bar| bar.is_partial).count();
    html! {
        svg.chart width="100%" height=(BASE + 24.0) role="img"
            aria-label=(visit.say(
                "Eventos por hora de chegada. Os números estão na tabela a seguir.",
                "Events by hour of arrival. The table below has the figures.",
            )) {
            rect.unread y=(TOP) width=(across(unread as f64)) height=(BASE - TOP) {}
            text y=(TOP - 8.0) { (language.number(most)) (visit.say(" por hora", " an hour")) }
            @for y in [TOP, BASE] { line x2="100%" y1=(y) y2=(y) {} }
            @for (place, bar) in (0..).map(f64::from).zip(bars) {
                @for (tone, top, height) in bar.parts(most) {
                    rect.(tone.class()) x=(across(place + 0.14)) width=(across(0.72))
                        y=(format!("{top:.1}")) height=(format!("{height:.1}")) {
                        title {
                            (language.hour(bar.hour)) " · " (tone.name(language)) ": "
                            (language.number(bar.counts[tone as usize]))
                        }
                    }
                }
                @if place % 4.0 == 2.0 {
                    text x=(across(place + 0.5)) y=(BASE + 18.0) text-anchor="middle" {
                        (language.hour(bar.hour))
                    }
                }
            }
        }
    }
}

fn table(visit: &Visit<'_>, bars: &[Bar]) -> Markup {
    let language = visit.language;
    html! {
        div.scrolls { table {
            thead { tr {
                th { (visit.say("Hora", "Hour")) }
                @for tone in Tone::ALL.into_iter().rev() { th.number { (tone.name(language)) } }
            } }
            tbody { @for bar in bars.iter().rev().filter(|bar| bar.total() > 0) { tr {
                th scope="row" { (language.hour(bar.hour)) }
                @for &count in bar.counts.iter().rev() { td.number { (language.number(count)) } }
            } } }
        } }
    }
}
