//! Turns result rows into values. Every driver selects the same columns, in the order read here.
//!
//! Reading never fails, because one damaged row would then fail the query for all the others. A
//! value that cannot be read is replaced by an empty one, and the row carries an error about it.

use crate::Timestamp;
use crate::sender::platform::model::{Delivery, DeliveryStatus, Endpoint};

pub(super) trait Row {
    fn value(&self, column: usize) -> Value<'_>;
}

pub(super) enum Value<'a> {
    Null,
    Number(i64),
    /// Text or binary data.
    Bytes(&'a [u8]),
    Unreadable,
}

/// A leased delivery, with all that is needed to send it.
pub(crate) struct Claimed {
    pub id: i64,
    pub endpoint: String,
    pub attempts: u32,
    pub event_id: String,
    pub event_type: String,
    pub body: Vec<u8>,
    pub url: String,
    pub secret: Vec<u8>,
    /// Names the first value that could not be read.
    pub damage: Option<String>,
    /// Only for logs, so damage to it fails nothing.
    pub account: String,
}

/// A delivery that a claim found.
pub(crate) struct Due {
    pub delivery: Claimed,
    /// The size of a body that the claim had no room for. The delivery is then not leased, and
    /// comes without its body.
    pub too_large: Option<usize>,
}

/// A delivery of a newly stored event. An event that no endpoint wants has one with no endpoint.
pub(crate) struct FanOut {
    /// The event's token.
    pub token: i64,
    pub endpoint: Option<String>,
}

pub(crate) struct StoredEvent {
    /// Higher for an event that was published later.
    pub position: i64,
    pub id: String,
    pub body: Vec<u8>,
}

pub(crate) struct StoredSecret {
    pub endpoint: String,
    pub secret: Vec<u8>,
}

pub(super) fn endpoint(row: &dyn Row) -> Endpoint {
    let mut row = Columns::of(row);
    let split = |list: String| list.trim_matches(',').split(',').map(str::to_owned).collect();
    Endpoint {
        id: row.text("id"),
        url: row.text("URL"),
        events: row.optional(Columns::text, "events").map(split),
        issuer_cnpj: row.optional(Columns::text, "CNPJ"),
        description: row.optional(Columns::text, "description"),
        active: row.number::<i64>("active") == 1,
        created_at: row.time("creation time"),
    }
}

pub(super) fn delivery(row: &dyn Row) -> Delivery {
    use DeliveryStatus::{Delivered, Failed, Pending};
    let mut row = Columns::of(row);
    let id = row.number("id");
    let (event_id, event_type) = (row.text("event id"), row.text("event type"));
    let stored: i64 = row.number("status");
    let status = [Pending, Delivered].into_iter().find(|&it| it as i64 == stored).unwrap_or(Failed);
    let (attempts, due_at) = (row.number("number of attempts"), row.time("due time"));
    let created_at = row.time("creation time");
    let last_http_status = row.optional(Columns::number, "last status");
    let last_error = row.optional(Columns::text, "last error");
    let last_response = row.optional(Columns::text, "last response");
    Delivery {
        id,
        event_type,
        event_id,
        status,
        attempts,
        next_attempt_at: (status == Pending).then_some(due_at),
        last_http_status,
        last_error: row.damage.or(last_error),
        last_response,
        delivered_at: (status == Delivered).then_some(due_at),
        created_at,
    }
}

pub(super) fn claimed(row: &dyn Row) -> Claimed {
    take_claimed(&mut Columns::of(row))
}

pub(super) fn due(row: &dyn Row) -> Due {
    let mut row = Columns::of(row);
    Due { delivery: take_claimed(&mut row), too_large: row.optional(Columns::number, "size") }
}

fn take_claimed(row: &mut Columns<'_>) -> Claimed {
    Claimed {
        id: row.number("id"),
        endpoint: row.text("endpoint id"),
        attempts: row.number("number of attempts"),
        event_id: row.text("event id"),
        event_type: row.text("event type"),
        body: row.bytes("event body"),
        url: row.text("URL"),
        secret: row.bytes("secret"),
        damage: row.damage.take(),
        account: row.text("account"),
    }
}

pub(super) fn fan_out(row: &dyn Row) -> FanOut {
    let mut row = Columns::of(row);
    FanOut { token: row.number("token"), endpoint: row.optional(Columns::text, "endpoint id") }
}

pub(super) fn event(row: &dyn Row) -> StoredEvent {
    let mut row = Columns::of(row);
    StoredEvent {
        position: row.number("position"),
        id: row.text("event id"),
        body: row.bytes("event body"),
    }
}

pub(super) fn secret(row: &dyn Row) -> StoredSecret {
    let mut row = Columns::of(row);
    StoredSecret { endpoint: row.text("endpoint id"), secret: row.bytes("secret") }
}

/// The first column, which is an id or a count.
pub(super) fn number(row: &dyn Row) -> i64 {
    Columns::of(row).number("number")
}

pub(super) fn endpoint_id(row: &dyn Row) -> String {
    Columns::of(row).text("endpoint id")
}

/// Takes a row's columns in order. Each method is given the value's name, for the error.
struct Columns<'a> {
    row: &'a dyn Row,
    next: usize,
    damage: Option<String>,
}

impl<'a> Columns<'a> {
    fn of(row: &'a dyn Row) -> Self {
        Self { row, next: 0, damage: None }
    }

    fn number<T: TryFrom<i64> + Default>(&mut self, name: &str) -> T {
        let number = match self.take() {
            Value::Number(number) => number.try_into().ok(),
            _ => None,
        };
        number.unwrap_or_else(|| self.damaged(name, T::default()))
    }

    fn time(&mut self, name: &str) -> Timestamp {
        Timestamp::from_millisecond(self.number(name))
            .unwrap_or_else(|_| self.damaged(name, Timestamp::UNIX_EPOCH))
    }

    fn bytes(&mut self, name: &str) -> Vec<u8> {
        match self.take() {
            Value::Bytes(bytes) => bytes.to_vec(),
            _ => self.damaged(name, Vec::new()),
        }
    }

    fn text(&mut self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap_or_else(|error| {
            self.damaged(name, String::from_utf8_lossy(error.as_bytes()).into_owned())
        })
    }

    fn optional<T>(&mut self, read: fn(&mut Self, &str) -> T, name: &str) -> Option<T> {
        if let Value::Null = self.row.value(self.next) {
            self.next += 1;
            return None;
        }
        Some(read(self, name))
    }

    fn take(&mut self) -> Value<'a> {
        self.next += 1;
        self.row.value(self.next - 1)
    }

    fn damaged<T>(&mut self, name: &str, replacement: T) -> T {
        self.damage.get_or_insert_with(|| format!("the stored {name} cannot be read"));
        replacement
    }
}
