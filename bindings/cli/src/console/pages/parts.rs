//! Small pieces that several pages show.

use bridge::Inspected;
use fiscalhook::{HistoryOutcome, Timestamp};
use maud::{Markup, html};

use super::Visit;
use crate::console::format::readable;
use crate::console::links;
use crate::console::words::{self, Tone};

/// In characters. An event's own page has the whole of a longer text.
pub const SHORT: usize = 200;
pub const LONG: usize = 2000;

/// A name or an id from outside. It cannot turn the text around it right to left.
pub fn text(text: &str) -> Markup {
    html! { bdi { (readable(text, SHORT)) } }
}

impl Visit<'_> {
    pub(super) fn time(&self, time: Timestamp) -> Markup {
        html! { time datetime=(bridge::format_time(time)) { (self.language.time(time)) } }
    }

    pub(super) fn badge(&self, outcome: HistoryOutcome) -> Markup {
        html! { span.badge.(Tone::of(outcome).class()) { (words::outcome(outcome, self.language).0) } }
    }

    pub(super) fn account_name(&self, name: &str) -> String {
        match name {
            "" => self.say("Conta padrão", "Default account").into(),
            name => readable(name, SHORT),
        }
    }

    pub(super) fn account_link(&self, name: &str) -> Markup {
        html! { a href=(links::account(name)) { bdi { (self.account_name(name)) } } }
    }

    pub(super) fn event_link(&self, event: &Inspected) -> Markup {
        html! { a href=(links::event(&event.key)) { (words::kind(event.entry.kind, self.language)) } }
    }

    pub(super) fn note_link(&self, event: &Inspected) -> Option<Markup> {
        let (reference, account) = (event.reference.as_deref()?, event.entry.account.as_deref());
        let address = links::note(reference, account.unwrap_or_default());
        Some(html! { a href=(address) { (text(reference)) } })
    }

    /// The outcome in a sentence, and what the provider gave as its reason.
    pub(super) fn explanation(&self, event: &Inspected) -> Markup {
        let note = event.event.as_ref().and_then(|event| event.note());
        html! {
            p {
                (words::outcome(event.entry.outcome, self.language).1)
                @if let Some(due) = event.due_at.filter(|&due| due > self.now) {
                    (self.say(" Próxima tentativa: ", " Next attempt: ")) (self.time(due)) "."
                } @else if let Some(due) = event.due_at.filter(|&due| due <= self.overdue_by()) {
                    @let age = self.language.age(due, self.now);
                    " " strong { (self.say("Atrasado há ", "Overdue by ")) (age) "." }
                }
            }
            @if let Some(reason) = note.and_then(|note| note.reason().or(note.message())) {
                div.quote.reason {
                    b { (self.say("Motivo informado pelo emissor", "The provider's reason")) }
                    p { (readable(reason, LONG)) }
                }
            }
        }
    }
}
