//! The border between Python's values and the core's.

pub mod argument;
pub mod headers;
pub mod json;
pub mod native;
