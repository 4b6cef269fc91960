//! One behaviour suite for both outboxes, against loopback servers. Run it under
//! `scripts/with-servers`.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod addresses;
mod connections;
mod damage;
mod delivering;
mod endpoints;
mod fixture;
mod health;
mod publishing;
mod sharing;
mod sink;
mod sweeping;
