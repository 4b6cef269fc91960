//! What a diagnosis is made of.

/// One thing that went wrong.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Cause {
    /// A stable name, for programs.
    pub code: &'static str,
    /// What happened, and what to do.
    pub explanation: String,
}

pub fn cause(code: &'static str, explanation: impl Into<String>) -> Cause {
    Cause { code, explanation: explanation.into() }
}

/// A guess at what was signed, and the mistake that it would prove. The first is always no mistake.
pub type Guess<T> = (T, Option<Cause>);
