//! One behaviour suite for every store, and what is particular to each. Run it under
//! `scripts/with-servers`.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod claims;
mod fixture;
mod inbox;
mod opening;
mod receiver;
mod table;
mod worker;
