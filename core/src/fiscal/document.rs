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
    /// What a 44-digit [`AccessKey`](crate::AccessKey) of another model names, such as a CT-e.
    Other,
}

impl Document {
    /// `nfe`, `nfce`, `nfse` or `other`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Nfe => "nfe",
            Self::Nfse => "nfse",
            Self::Nfce => "nfce",
            Self::Other => "other",
        }
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
