//! A safe layer over the parts of PHP's engine that ext-php-rs's macros do not reach: typed
//! `readonly` properties that are built on first use, `__unserialize`, `#[\SensitiveParameter]`,
//! and exceptions that carry a stack trace.

mod class;
mod function;
mod object;
mod value;

pub use class::{Class, Entry, Property, Type, register};
pub(crate) use function::handler;
pub use function::{Call, Function};
pub use object::{instance, new_object};
pub use value::{call, date_time, json_decode, json_serializable, set_protected, value};
