//! Which handlers want which events.

use std::str::FromStr;

use crate::event::{Quoted, canonical_environment};
use crate::{Error, Event, Kind, Provider, Result};

/// Which notes a receiver handles. It has no default, so that a test note never invoices a real
/// order by accident.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Environment {
    /// Ignore homologation notes.
    Production,
    /// Ignore production notes.
    Homologation,
    /// Ignore none.
    Any,
}

impl Environment {
    /// Only the recognised opposite is ignored: an event is never dropped over a new spelling.
    pub(super) fn ignores(self, event: &Event) -> bool {
        let opposite = match self {
            Self::Production => "homologation",
            Self::Homologation => "production",
            Self::Any => return false,
        };
        event.environment() == Some(opposite)
    }
}

impl FromStr for Environment {
    type Err = Error;

    /// Takes the Portuguese names too, in any letter case.
    fn from_str(name: &str) -> Result<Self> {
        match canonical_environment(name).unwrap_or(&name.trim().to_lowercase()) {
            "production" => Ok(Self::Production),
            "homologation" => Ok(Self::Homologation),
            "any" => Ok(Self::Any),
            "" => Err(Error::config(
                r#"the environment is empty or unset: it must be "production", "homologation" or "any""#,
            )),
            _ => Err(Error::config(r#"environment must be "production", "homologation" or "any""#)),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Route {
    selector: Selector,
    pub include_stale: bool,
}

#[derive(Debug, Clone, Copy)]
enum Selector {
    All,
    Kind(Kind),
    Type(&'static str),
}

impl Route {
    /// A mistyped name would silently never match, so it is refused.
    pub fn new(provider: Provider, name: &str, include_stale: bool) -> Result<Self> {
        let selector = if name.trim() == "*" {
            Selector::All
        } else if let Some(kind) = Kind::named(name) {
            Selector::Kind(kind)
        } else if let Some(event_type) = provider.event_type(name) {
            Selector::Type(event_type)
        } else {
            let mut kinds: Vec<_> = kinds(provider).map(Kind::as_str).collect();
            kinds.sort_unstable();
            kinds.dedup();
            return Err(Error::config(format!(
                "{} is neither a kind nor an event type of {provider}: use \"*\" or one of {}",
                Quoted(name),
                kinds.join(", "),
            )));
        };
        Ok(Self { selector, include_stale })
    }

    pub fn matches(&self, event: &Event) -> bool {
        match self.selector {
            Selector::All => true,
            Selector::Kind(kind) => event.kind() == kind,
            Selector::Type(event_type) => event.r#type() == event_type,
        }
    }
}

fn kinds(provider: Provider) -> impl Iterator<Item = Kind> {
    provider.spec().events.iter().map(|&(_, kind)| kind).chain([Kind::Unknown])
}
