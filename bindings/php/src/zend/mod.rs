//! A safe layer over the parts of PHP's engine, Zend, that ext-php-rs's macros do not reach: typed
//! `readonly` properties that are built on first use, `__unserialize`, `#[\SensitiveParameter]`,
//! and exceptions that carry a stack trace. A `Zval` is one PHP value, of any type.
//!
//! | Module | Job |
//! |---|---|
//! | `class` | Declares a class at start-up |
//! | `function` | Declares a function or a method, and runs its calls |
//! | `object` | Stores a Rust value in a PHP object, and builds its properties |
//! | `value` | Makes PHP values, and calls PHP's functions |
//! | `fatal` | Guards every way in from PHP and back out to it against fatal errors |
//!
//! `make valgrind-php` checks it.

mod class;
mod fatal;
mod function;
mod object;
mod value;

pub use class::{Class, Entry, Property, Type, register};
pub(crate) use function::handler;
pub use function::{Call, Function};
pub use object::{instance, new_object};
pub use value::{
    call, call_method, date_time, json_decode, json_serializable, log_error, set_protected, value,
};
