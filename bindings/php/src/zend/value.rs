//! Makes PHP values, and calls PHP's own functions.

use std::ffi::{CString, c_char, c_int};
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr;

use ext_php_rs::convert::{IntoZval, IntoZvalDyn};
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendLong, ZendObject, Zval};
use ext_php_rs::zend::{ClassEntry, ExecutorGlobals};
use fiscalhook::Timestamp;

use super::fatal::call_engine;
use super::function;

const JSON_OBJECT_AS_ARRAY: ZendLong = 1;

/// `json_decode`'s default, which is well over the core's limit.
const JSON_DEPTH: ZendLong = 512;

const LOG_NOTICE: c_int = 5;

unsafe extern "C" {
    /// JSON is built into PHP, and starts before any loaded extension.
    safe static php_json_serializable_ce: &'static ClassEntry;

    fn php_json_decode_ex(
        result: *mut Zval,
        text: *const c_char,
        length: usize,
        options: ZendLong,
        depth: ZendLong,
    ) -> c_int;

    fn php_log_err_with_severity(line: *const c_char, severity: c_int);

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
    call_method(&object, "__construct", vec![&text]);
    value(object)
}

/// What a call returned. Freeing it may run a destructor, which is PHP code too.
pub struct Returned(ManuallyDrop<Zval>);

impl Deref for Returned {
    type Target = Zval;

    fn deref(&self) -> &Zval {
        &self.0
    }
}

impl Drop for Returned {
    fn drop(&mut self) {
        // After a fatal error this is skipped, and the end of the request frees the value.
        call_engine(|| self.0.set_null());
    }
}

/// Calls one of PHP's own functions. It gives `None` if the function fails or is disabled.
pub fn call(function: &str, arguments: Vec<&dyn IntoZvalDyn>) -> Option<Returned> {
    invoke(None, function, arguments)
}

/// Calls a method. It gives `None` if the method fails.
pub fn call_method(
    object: &ZendObject,
    method: &str,
    arguments: Vec<&dyn IntoZvalDyn>,
) -> Option<Returned> {
    invoke(Some(object), method, arguments)
}

/// ext-php-rs's `try_call` owns its arguments, which a fatal error would jump over.
fn invoke(
    this: Option<&ZendObject>,
    name: &str,
    arguments: Vec<&dyn IntoZvalDyn>,
) -> Option<Returned> {
    let function = function::find(this.map(ZendObject::get_class_entry), name)?.as_ptr();
    let converted = arguments.iter().map(|argument| argument.as_zval(false).ok());
    let mut arguments: Vec<Zval> = converted.collect::<Option<_>>()?;
    let (this, class) = match this {
        Some(object) => (ptr::from_ref(object).cast_mut(), object.ce),
        None => (ptr::null_mut(), ptr::null_mut()),
    };
    let mut result = Returned(ManuallyDrop::new(Zval::new()));
    let (count, given, named) = (arguments.len() as u32, arguments.as_mut_ptr(), ptr::null_mut());
    // SAFETY: the function, the object and the arguments all outlive the call.
    call_engine(|| unsafe {
        ffi::zend_call_known_function(function, this, class, &mut *result.0, count, given, named)
    })?;
    (!ExecutorGlobals::has_exception()).then_some(result)
}

/// Writes to PHP's error log. Unlike a call to `error_log`, it works while objects are being freed.
pub fn log_error(line: &str) {
    let line = CString::new(line.replace('\0', "\\0")).expect("it has no NUL left");
    // SAFETY: the text ends in a NUL.
    call_engine(|| unsafe { php_log_err_with_severity(line.as_ptr(), LOG_NOTICE) });
}

/// Sets a property as the object's own methods would.
pub fn set_protected(object: &mut ZendObject, name: &str, mut value: Zval) {
    // SAFETY: all the pointers are live, and the engine takes its own reference to the value.
    unsafe { zend_update_property(object.ce, object, name.as_ptr().cast(), name.len(), &mut value) }
}

pub fn json_serializable() -> &'static ClassEntry {
    php_json_serializable_ce
}
