//! The providers, one folder each. Nothing outside this module matches on a provider.
//!
//! A folder's `mod.rs` has its [`ProviderSpec`], its [`Decoder`] and its [`Imitation`], and
//! `samples.rs` has its test deliveries. `platform.rs` is there only if the sender can imitate it.

mod asaas;
mod bling;
mod emissornfe;
mod emitza;
mod enotas;
mod fields;
mod focusnfe;
mod header_names;
mod nfeio;
mod object;
mod platform;
mod plugnotas;
mod request;
mod rules;
mod samples;
mod spedy;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;

pub use self::header_names::HeaderNames;
pub(crate) use self::object::Object;
pub use self::platform::ApiLanguage;
pub(crate) use self::platform::Platform;
#[cfg(feature = "_sender")]
pub(crate) use self::platform::{Draft, EnvelopeField};
use self::request::Unsigned;
pub use self::rules::Rules;
pub(crate) use self::samples::SampleRequest;
use self::samples::Samples;
use crate::event::{Identity, Json, NoteField, NoteIdentity, NoteSource, Order};
use crate::scheme::{Scheme, SchemeKind};
use crate::{Error, Kind, Result};

/// Turns the list below into the enum, so that a provider is named in one place.
macro_rules! providers {
    ($(#[doc = $doc:literal] $variant:ident => $folder:ident,)*) => {
        /// A platform that sends webhooks.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Provider {
            $(#[doc = $doc] $variant,)*
        }

        impl Provider {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn spec(self) -> &'static ProviderSpec {
                match self {
                    $(Self::$variant => &$folder::SPEC,)*
                }
            }

            pub(crate) fn imitation(self) -> &'static Imitation {
                match self {
                    $(Self::$variant => &$folder::IMITATION,)*
                }
            }
        }
    };
}

providers! {
    /// EmissorNFe.
    EmissorNfe => emissornfe,
    /// emitza.
    Emitza => emitza,
    /// Focus NFe.
    FocusNfe => focusnfe,
    /// Bling.
    Bling => bling,
    /// Asaas.
    Asaas => asaas,
    /// NFE.io.
    NfeIo => nfeio,
    /// Spedy.
    Spedy => spedy,
    /// PlugNotas.
    PlugNotas => plugnotas,
    /// eNotas, now Nota Gateway.
    ENotas => enotas,
}

/// All that is particular to one provider, apart from its [`Imitation`].
pub(crate) struct ProviderSpec {
    /// In lower case. It goes into stored keys, so it can never change.
    pub name: &'static str,
    pub scheme: &'static dyn Scheme,
    pub decoder: &'static dyn Decoder,
    /// The types that the provider documents. One whose kind depends on the note is listed again
    /// for each further kind, and its first row is the one that a sample has.
    pub events: &'static [(&'static str, Kind)],
    /// The headers that it sends beside those of its scheme. A receiver never reads them.
    unsigned_headers: &'static [(&'static str, Unsigned)],
    pub rules: Rules,
    pub order: Order,
    /// The default of the option of that name.
    #[cfg_attr(not(feature = "_store"), expect(dead_code))]
    pub once_per_state: bool,
}

/// How to write a provider's bodies. It is not in the spec, so that the linker can leave it out of a
/// program that only verifies: the WebAssembly would be over its size limit.
pub(crate) struct Imitation {
    pub samples: Samples,
    /// Its platform, if the sender can imitate that.
    platform: Option<&'static Platform>,
}

/// Reads a provider's authentic bodies.
pub(crate) trait Decoder: Sync {
    /// The body to keep in place of one that holds a secret.
    fn stand_in(&self, _body: Json<'_>) -> Option<&'static str> {
        None
    }

    /// Says which event this is. The error is the key of a required string that the body lacks.
    fn identify(&self, body: Json<'_>) -> Result<Identity, &'static str>;

    /// Says which note an event is about, for the kinds that have one.
    fn note_identity(&self, body: Json<'_>) -> NoteIdentity;

    /// The part of the body that is the event's `data`.
    fn data<'a>(&self, body: Json<'a>) -> Json<'a> {
        body
    }

    /// A note field's text. The table of fields then reads it as the field's type.
    fn note_field<'a>(&self, source: NoteSource<'a>, field: NoteField) -> Option<Cow<'a, str>>;

    /// The key of the event's time, if the provider always sends one.
    fn time_key(&self) -> Option<&'static str> {
        None
    }

    fn created_at(&self, body: Json<'_>) -> Option<Timestamp> {
        body.get(self.time_key()?).time()
    }

    /// The issuing company, if the body names it outside the note.
    fn issuer_cnpj<'a>(&self, _body: Json<'a>) -> Option<Cow<'a, str>> {
        None
    }

    fn related_event_id<'a>(&self, _body: Json<'a>) -> Option<Cow<'a, str>> {
        None
    }

    /// The state of a note that the provider's API gave. The defaults of this and the next two are
    /// for a provider whose webhook is that note and no more.
    #[cfg_attr(not(feature = "_store"), expect(dead_code))]
    fn query_kind(&self, note: Json<'_>) -> Kind {
        self.identify(note).map_or(Kind::Unknown, |identity| identity.kind)
    }

    /// The event type for that note, unless it is the first in the table that has this kind.
    #[cfg_attr(not(feature = "_store"), expect(dead_code))]
    fn query_type(&self, _note: Json<'_>, _kind: Kind) -> Option<&'static str> {
        None
    }

    /// The body of a webhook about that note. The type is given as JSON text.
    fn query_envelope(&self, note: Json<'_>, _event_type: &str) -> String {
        note.raw().to_owned()
    }
}

impl Provider {
    /// The provider's name in lower case, such as `emissornfe`.
    pub fn as_str(self) -> &'static str {
        self.spec().name
    }

    /// The name of the header that carries the signature or the token. It is empty for PlugNotas,
    /// where you choose the name.
    pub fn signature_header(self) -> &'static str {
        self.spec().scheme.headers()[0]
    }

    /// The wire name of every event type that the provider documents.
    pub fn event_types(self) -> impl Iterator<Item = &'static str> {
        let names = self.spec().events.iter().map(|&(name, _)| name);
        let rows = names.clone().enumerate();
        rows.filter_map(move |(row, name)| {
            (!names.clone().take(row).any(|earlier| earlier == name)).then_some(name)
        })
    }

    pub(crate) fn scheme_kind(self) -> SchemeKind {
        self.spec().scheme.kind()
    }

    /// A refusal may come from the receiver's own wrong secret. So it must not get a status after
    /// which the provider drops the event.
    pub(crate) fn refusal(self, error: Error) -> Error {
        let is_final = error.http_status() == 401 && self.spec().rules.gives_up_on.contains(&401);
        if is_final { error.with_status(503) } else { error }
    }

    /// The provider's own spelling of a documented type, which may be typed in any letter case.
    pub(crate) fn event_type(self, typed: &str) -> Option<&'static str> {
        self.event_types().find(|known| known.eq_ignore_ascii_case(typed.trim()))
    }

    pub(crate) fn kind_of(self, event_type: &str) -> Kind {
        self.spec().kind_of(event_type)
    }

    /// The first documented type that has this kind.
    #[cfg(feature = "_store")]
    pub(crate) fn type_of(self, kind: Kind) -> Option<&'static str> {
        self.spec().events.iter().find(|&&(_, own)| own == kind).map(|&(name, _)| name)
    }

    /// How to imitate this provider, or an error that names those that can be imitated.
    pub(crate) fn platform(self) -> Result<&'static Platform> {
        self.imitation().platform.ok_or_else(|| {
            let imitated = Self::ALL.iter().filter(|other| other.imitation().platform.is_some());
            let imitated = Self::quoted_list(imitated);
            Error::config(format!("{self} can only be received: to send, use {imitated}"))
        })
    }

    /// Names for a message, as in `"emissornfe" or "emitza"`.
    pub(crate) fn quoted_list<'a>(providers: impl Iterator<Item = &'a Self>) -> String {
        let names: Vec<_> = providers.map(|provider| format!("\"{provider}\"")).collect();
        match names.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => names.concat(),
        }
    }
}

impl ProviderSpec {
    /// Reads a type in any letter case, and gives its documented spelling and its kind.
    fn read_type(&self, value: Json<'_>) -> (String, Kind) {
        let given = fields::text(value).unwrap_or("unknown".into());
        match self.events.iter().find(|(name, _)| name.eq_ignore_ascii_case(&given)) {
            Some(&(name, kind)) => (name.to_owned(), kind),
            None => (given.into_owned(), Kind::Unknown),
        }
    }

    fn kind_of(&self, event_type: &str) -> Kind {
        let known = self.events.iter().find(|&&(name, _)| name == event_type);
        known.map_or(Kind::Unknown, |&(_, kind)| kind)
    }
}

impl FromStr for Provider {
    type Err = Error;

    /// Reads a provider's name in any letter case.
    fn from_str(name: &str) -> Result<Self> {
        let known = Self::ALL.iter().find(|it| it.as_str().eq_ignore_ascii_case(name.trim()));
        // The name is not repeated: with the arguments swapped, it would be the secret.
        known.copied().ok_or_else(|| {
            Error::config(format!("provider must be {}", Self::quoted_list(Self::ALL.iter())))
        })
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A string that an envelope must have, or the error of [`Decoder::identify`].
fn required(body: Json<'_>, key: &'static str) -> Result<String, &'static str> {
    body.get(key).string().filter(|text| !text.is_empty()).map(Cow::into_owned).ok_or(key)
}
