//! What happened, in words that every provider shares.

use std::fmt;

/// What an event reports, whichever provider sent it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// The note has no result yet: it is being processed, or waits for a problem to be mended.
    Pending,
    /// The tax authority never answered. The note may still have been authorized.
    Failed,
    /// The note was rejected. It can still be authorized or voided.
    Rejected,
    /// The note was authorized.
    Authorized,
    /// Use of the note was denied.
    Denied,
    /// The note's number was voided.
    Voided,
    /// The note was cancelled.
    Cancelled,
    /// A cancellation was refused, so the note stays authorized.
    CancellationRefused,
    /// A correction letter was registered.
    CorrectionRegistered,
    /// A correction letter was refused.
    CorrectionRefused,
    /// A cancellation, a correction letter or a voiding was refused.
    EventRefused,
    /// A range of numbers was voided.
    RangeVoided,
    /// A request to void a range of numbers was refused.
    RangeVoidRefused,
    /// The company's certificate expires soon.
    CertificateExpiring,
    /// The company's certificate has expired.
    CertificateExpired,
    /// The provider's test event.
    Test,
    /// A type that this version does not know.
    Unknown,
}

impl Kind {
    const ALL: [Self; 17] = [
        Self::Pending,
        Self::Failed,
        Self::Rejected,
        Self::Authorized,
        Self::Denied,
        Self::Voided,
        Self::Cancelled,
        Self::CancellationRefused,
        Self::CorrectionRegistered,
        Self::CorrectionRefused,
        Self::EventRefused,
        Self::RangeVoided,
        Self::RangeVoidRefused,
        Self::CertificateExpiring,
        Self::CertificateExpired,
        Self::Test,
        Self::Unknown,
    ];

    /// Reads a kind's name in any letter case.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(name.trim()))
    }

    /// The kind as every language spells it, such as `correction_registered`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Failed => "failed",
            Self::Rejected => "rejected",
            Self::Authorized => "authorized",
            Self::Denied => "denied",
            Self::Voided => "voided",
            Self::Cancelled => "cancelled",
            Self::CancellationRefused => "cancellation_refused",
            Self::CorrectionRegistered => "correction_registered",
            Self::CorrectionRefused => "correction_refused",
            Self::EventRefused => "event_refused",
            Self::RangeVoided => "range_voided",
            Self::RangeVoidRefused => "range_void_refused",
            Self::CertificateExpiring => "certificate_expiring",
            Self::CertificateExpired => "certificate_expired",
            Self::Test => "test",
            Self::Unknown => "unknown",
        }
    }

    /// How far along a note is in this state. Kinds that change no state have no rank.
    pub(crate) fn rank(self) -> Option<u8> {
        match self {
            Self::Pending | Self::Failed => Some(1),
            Self::Rejected => Some(2),
            Self::Authorized => Some(3),
            Self::Denied | Self::Voided | Self::Cancelled => Some(4),
            _ => None,
        }
    }

    /// Whether a note in this state is authorized or beyond, and so cannot be submitted again.
    pub(crate) fn is_settled(self) -> bool {
        self.rank().is_some_and(|rank| rank >= 3)
    }

    /// Whether something was turned down, so that the provider may say why.
    pub(crate) fn has_reason(self) -> bool {
        matches!(
            self,
            Self::Failed
                | Self::Rejected
                | Self::Denied
                | Self::CancellationRefused
                | Self::CorrectionRefused
                | Self::EventRefused
        )
    }

    pub(crate) fn has_note(self) -> bool {
        self.rank().is_some()
            || matches!(
                self,
                Self::CancellationRefused
                    | Self::CorrectionRegistered
                    | Self::CorrectionRefused
                    | Self::EventRefused
            )
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
