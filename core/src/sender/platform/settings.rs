//! What a user may set on an endpoint, and the rules for each.

use super::error::{Result, invalid};
use super::{Sender, envelope};
use crate::db::script::Statement;
use crate::{Cnpj, Kind, Provider};

const MAX_DESCRIPTION_CHARS: usize = 1000;

/// The settings of a new endpoint, or the changes to one. A new one needs only its `url`.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct EndpointSettings {
    pub(super) url: Option<String>,
    events: Option<Option<Vec<String>>>,
    issuer_cnpj: Option<Option<String>>,
    description: Option<Option<String>>,
    active: Option<bool>,
}

impl EndpointSettings {
    /// Where to deliver: an `https` URL whose host resolves to public addresses only.
    pub fn url(mut self, url: &str) -> Self {
        self.url = Some(url.trim().to_owned());
        self
    }

    /// Delivers only events of these types.
    pub fn events(mut self, types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.events = Some(Some(types.into_iter().map(Into::into).collect()));
        self
    }

    /// Delivers events of every type, which is the default.
    pub fn all_events(mut self) -> Self {
        self.events = Some(None);
        self
    }

    /// Delivers only one company's events, or with `None` every company's.
    pub fn issuer_cnpj(mut self, cnpj: Option<&str>) -> Self {
        self.issuer_cnpj = Some(cnpj.map(str::to_owned));
        self
    }

    /// Free text, of up to 1,000 characters.
    pub fn description(mut self, description: Option<&str>) -> Self {
        self.description = Some(description.map(str::to_owned));
        self
    }

    /// `false` pauses the endpoint. It keeps collecting deliveries, which go out when it resumes.
    pub fn active(mut self, active: bool) -> Self {
        self.active = Some(active);
        self
    }

    /// Checks the settings, and adds them to a statement: the URL, whether active, the events, the
    /// issuer and the description. Each is null when it is not set.
    pub(super) fn bind(&self, sender: &Sender, statement: Statement) -> Result<Statement> {
        let events = self.events.iter().flatten().next();
        let events = events.map(|names| event_filter(sender.provider(), names)).transpose()?;
        let issuer = self.issuer_cnpj.iter().flatten().next().map(|text| Cnpj::parse(text));
        let issuer = issuer.transpose().map_err(|error| invalid("issuer_cnpj", error))?;
        let description = self.description.iter().flatten().next().map(String::as_str);
        if description
            .is_some_and(|text| text.contains('\0') || text.chars().count() > MAX_DESCRIPTION_CHARS)
        {
            return Err(invalid("description", "it must be at most 1000 characters, with no NUL"));
        }
        // Last, because it may have to wait for a name server.
        if let Some(url) = &self.url {
            sender.0.courier.check(url).map_err(|refusal| invalid("url", refusal))?;
        }
        Ok(statement
            .text(self.url.as_deref())
            .number(self.active.map(i64::from))
            .text(events.as_deref())
            .text(issuer.as_ref().map(Cnpj::as_str))
            .text(description))
    }

    /// Adds whether the events, the issuer and the description are set, since null is a value too.
    pub(super) fn bind_presence(&self, statement: Statement) -> Statement {
        [self.events.is_some(), self.issuer_cnpj.is_some(), self.description.is_some()]
            .into_iter()
            .fold(statement, |statement, is_set| statement.number(i64::from(is_set)))
    }
}

/// The types in order, between commas.
fn event_filter(provider: Provider, names: &[String]) -> Result<String> {
    let mut types = Vec::new();
    for name in names {
        let event_type = envelope::event_type(provider, name, "events")?;
        if provider.kind_of(event_type) == Kind::Test {
            return Err(invalid("events", "the test event needs no subscription: it always comes"));
        }
        types.push(event_type);
    }
    if types.is_empty() {
        return Err(invalid("events", "it is empty: leave it out to get every event"));
    }
    types.sort_unstable();
    types.dedup();
    Ok(format!(",{},", types.join(",")))
}
