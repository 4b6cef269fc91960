//! Answers the provider's query for a note, from the events that were published about it.

use super::Sender;
use super::error::{Result, invalid};
use super::outbox::Owner;
use crate::providers::{ApiLanguage, EnvelopeField, Object};
use crate::{Cnpj, Document, Event, Timestamp};

/// How many bodies are held at once.
const BATCH: usize = 100;

impl Sender {
    /// The data of the event that has a note's latest state, as it was delivered.
    pub(crate) fn query_note(
        &self,
        account: &str,
        key: &str,
        issuer_cnpj: Option<&str>,
    ) -> Result<Option<String>> {
        let wanted = issuer_cnpj.map(Cnpj::parse).transpose();
        let wanted = wanted.map_err(|error| invalid("issuer_cnpj", error))?;
        let mut latest = None::<(_, Option<Cnpj>, Event)>;
        self.each_mention(self.owner(account)?, key, |position, event| {
            let issuer = event.issuer_cnpj().and_then(|text| Cnpj::parse(text).ok());
            if !self.is_state_of(&event, key) || (wanted.is_some() && issuer != wanted) {
                return Ok(());
            }
            if latest.as_ref().is_some_and(|(_, other, _)| *other != issuer) {
                return Err(invalid("issuer_cnpj", "several companies have this ref: name one"));
            }
            // A company may use a ref again once it is in production, and the real note wins.
            let order = (event.environment() == Some("production"), event.version(), position);
            if latest.as_ref().is_none_or(|(other, ..)| order > *other) {
                latest = Some((order, issuer, event));
            }
            Ok(())
        })?;
        Ok(latest.and_then(|(.., event)| self.answer(&event)))
    }

    /// Visits the events that may be about `key`. No column has it, so the database searches the
    /// bodies, for the longest part of it that JSON writers never escape.
    fn each_mention(
        &self,
        owner: Owner<'_>,
        key: &str,
        mut visit: impl FnMut(i64, Event) -> Result<()>,
    ) -> Result<()> {
        let parts = key.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        let text = parts.max_by_key(|part| part.len()).unwrap_or_default();
        let mut after = String::new();
        loop {
            let batch = self.0.outbox.search(owner, text, &after, BATCH as i64)?;
            let is_last = batch.len() < BATCH;
            for row in batch {
                // A damaged body must not hide the other notes.
                if let Ok(event) = Event::parse(owner.provider, &row.body, Timestamp::UNIX_EPOCH) {
                    visit(row.position, event)?;
                }
                after = row.id;
            }
            if is_last {
                return Ok(());
            }
        }
    }

    fn is_state_of(&self, event: &Event, key: &str) -> bool {
        let own = match self.0.platform.api {
            ApiLanguage::Portuguese => event.r#ref(),
            ApiLanguage::English => event.note().and_then(|note| note.id()),
        };
        own == Some(key) && event.document() == Some(Document::Nfe) && event.version().is_some()
    }

    fn answer(&self, event: &Event) -> Option<String> {
        let platform = self.0.platform;
        let envelope = Object::parse(event.body_text()).ok()?;
        let data = envelope.get(platform.envelope_key(EnvelopeField::Data)?)?;
        // This API's events have the state in their type alone, which a query's answer lacks.
        if let ApiLanguage::English = platform.api {
            let mut note = Object::parse(data).ok()?;
            if note.get("status").is_none_or(|status| status == "null") {
                note.set("status", event.kind().as_str());
                return Some(note.to_string());
            }
        }
        Some(data.to_owned())
    }
}
