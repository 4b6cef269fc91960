//! One behaviour suite for every store, and what is particular to each. Run it under
//! `scripts/with-servers`.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod claims;
mod damage;
mod files;
mod first_time;
mod fixture;
mod history;
mod inbox;
#[path = "../support/logs.rs"]
mod logs;
mod lost_reply;
mod mysql;
mod observing;
mod opening;
mod put_off;
mod queries;
mod queue;
mod receiver;
mod schema;
mod slots;
mod states;
mod table;
mod upkeep;
mod worker;
