//! The order of a note's states, as one number below 2^53.
//!
//! ```text
//! bit 52      the state is settled: authorized, or beyond
//! bit 51      it is beyond authorized, where rank comes first
//! bits 3-50   Unix milliseconds
//! bits 0-2    the rank
//! ```
//!
//! Versions are stored, and users keep them in their own tables, so this can never change.

use jiff::Timestamp;

use crate::Kind;

/// How a provider's settled states are ordered. Any of them beats an unsettled one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// The later wins. An event with no time has no place.
    TimeFirst,
    /// A cancellation beats an authorization whatever their times, or with none.
    RankFirst,
}

impl Order {
    pub fn version(self, kind: Kind, time: Option<Timestamp>) -> Option<i64> {
        let rank = i64::from(kind.rank()?);
        let (time, is_final) = match self {
            Self::TimeFirst => (time?, false),
            Self::RankFirst => (time.unwrap_or_default(), rank > 3),
        };
        let class = (i64::from(kind.is_settled()) << 52) | (i64::from(is_final) << 51);
        Some(class | (time.as_millisecond() << 3) | rank)
    }
}

/// The rank of the state that a version is of.
#[cfg(feature = "_store")]
pub(crate) fn rank_of(version: i64) -> i64 {
    version & 7
}

/// The lowest version of `own`'s rank that is not below `mark`, unless the mark's rank is higher.
#[cfg(feature = "_store")]
pub(crate) fn raised_to(own: i64, mark: i64) -> i64 {
    if rank_of(own) < rank_of(mark) { own } else { own.max(mark - rank_of(mark) + rank_of(own)) }
}
