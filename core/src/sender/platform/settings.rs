//! What a user may set on an endpoint, and the rules for each.

use super::error::{Result, invalid};
use super::outbox::EndpointChanges;
use super::{Sender, envelope};
use crate::{Cnpj, Kind};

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

    /// Checks the settings, and gives them in the form in which they are stored.
    pub(super) fn check(self, sender: &Sender) -> Result<EndpointChanges> {
        let Self { url, events, issuer_cnpj, description, active } = self;
        let events = check_if_set(events, |names| event_filter(sender, &names))?;
        let issuer_cnpj = check_if_set(issuer_cnpj, |text| match Cnpj::parse(&text) {
            Ok(cnpj) => Ok(cnpj.as_str().to_owned()),
            Err(error) => Err(invalid("issuer_cnpj", error)),
        })?;
        if let Some(Some(text)) = &description {
            if text.contains('\0') || text.chars().count() > MAX_DESCRIPTION_CHARS {
                let reason = "it must be at most 1000 characters, with no NUL";
                return Err(invalid("description", reason));
            }
            sender.check_storable("description", text)?;
        }
        // Last, because it may have to wait for a name server.
        if let Some(url) = &url {
            sender.0.transport.check(url).map_err(|refusal| invalid("url", refusal))?;
            sender.check_storable("url", url)?;
        }
        Ok(EndpointChanges { url, active, events, issuer_cnpj, description })
    }
}

/// Checks a setting that may be left out (`None`) or cleared (`Some(None)`).
fn check_if_set<T>(
    setting: Option<Option<T>>,
    check: impl FnOnce(T) -> Result<String>,
) -> Result<Option<Option<String>>> {
    setting.map(|value| value.map(check).transpose()).transpose()
}

/// The types in order, between commas.
fn event_filter(sender: &Sender, names: &[String]) -> Result<String> {
    let (provider, mut types) = (sender.provider(), Vec::new());
    for name in names {
        let event_type = envelope::event_type(provider, name, "events")?;
        if provider.kind_of(event_type) == Kind::Test && !sender.0.platform.can_subscribe_to_test {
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
