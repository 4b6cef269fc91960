//! Makes PHP values.

use std::ffi::{CString, c_char, c_int};

use ext_php_rs::convert::{IntoZval, IntoZvalDyn};
use ext_php_rs::types::{ZendLong, ZendObject, Zval};
use ext_php_rs::zend::{ClassEntry, Function};
use fiscalhook::Timestamp;

const JSON_OBJECT_AS_ARRAY: ZendLong = 1;

/// `json_decode`'s default, which is well over the core's limit.
const JSON_DEPTH: ZendLong = 512;

unsafe extern "C" {
    static php_json_serializable_ce: &'static ClassEntry;

    fn php_json_decode_ex(
        result: *mut Zval,
        text: *const c_char,
        length: usize,
        options: ZendLong,
        depth: ZendLong,
    ) -> c_int;

    fn zend_update_property(
        scope: *mut ClassEntry,
        object: *mut ZendObject,
        name: *const c_char,
        length: usize,
        value: *mut Zval,
    );
}

/// Converts a string, a number, an array or an `Option` of one.
pub fn value(value: impl IntoZval) -> Zval {
    value.into_zval(false).expect("PHP holds every value that the core gives")
}

/// `json_decode($json, true)`, without touching `json_last_error()`. The text must be valid.
pub fn json_decode(json: &str) -> Zval {
    let text = CString::new(json).expect("valid JSON has no NUL");
    let mut result = Zval::new();
    // SAFETY: the text ends in the NUL that PHP's scanner needs.
    let status = unsafe {
        php_json_decode_ex(&mut result, text.as_ptr(), json.len(), JSON_OBJECT_AS_ARRAY, JSON_DEPTH)
    };
    assert_eq!(status, 0, "PHP refused JSON that the core accepted");
    result
}

/// A `DateTimeImmutable` in the zone named UTC. `Z` would give a nameless offset.
pub fn date_time(time: Timestamp) -> Zval {
    let text = bridge::format_time(time).replace('Z', " UTC");
    let object = ClassEntry::try_find("DateTimeImmutable").expect("PHP always has it").new();
    object.try_call_method("__construct", vec![&text]).expect("it has a constructor");
    value(object)
}

/// Calls one of PHP's own functions. It gives `None` if the function throws or is disabled.
pub fn call(function: &str, arguments: Vec<&dyn IntoZvalDyn>) -> Option<Zval> {
    let result = Function::try_from_function(function)?.try_call(arguments).ok()?;
    (!ext_php_rs::zend::ExecutorGlobals::has_exception()).then_some(result)
}

/// Sets a property as the object's own methods would.
pub fn set_protected(object: &mut ZendObject, name: &str, mut value: Zval) {
    // SAFETY: all the pointers are live, and the engine takes its own reference to the value.
    unsafe { zend_update_property(object.ce, object, name.as_ptr().cast(), name.len(), &mut value) }
}

pub fn json_serializable() -> &'static ClassEntry {
    // SAFETY: JSON is built into PHP, and starts before any loaded extension.
    unsafe { php_json_serializable_ce }
}
