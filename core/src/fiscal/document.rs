//! The types of invoice.

use std::fmt;

/// A type of electronic invoice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Document {
    /// NF-e, for goods.
    Nfe,
    /// NFS-e, for services.
    Nfse,
    /// NFC-e, for goods sold to a consumer.
    Nfce,
}

impl Document {
    /// `nfe`, `nfce` or `nfse`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Nfe => "nfe",
            Self::Nfse => "nfse",
            Self::Nfce => "nfce",
        }
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
