//! `FiscalhookException` and its three subclasses.

use ext_php_rs::builders::{ClassBuilder, ClassProperty};
use ext_php_rs::error::Result;
use ext_php_rs::exception::throw_object;
use ext_php_rs::flags::{MethodFlags, PropertyFlags};
use ext_php_rs::types::{ZendStr, Zval};
use ext_php_rs::zend::{ExecutorGlobals, ce};
use fiscalhook::{Error, ErrorClass, ErrorCode};

use crate::arguments::entries;
use crate::event::JSON_SERIALIZABLE;
use crate::plain;
use crate::zend::{self, Call, Entry, Function, Type, handler, set_protected, value};

const CODE: &str = "errorCode";
const STATUS: &str = "httpStatus";
const TRACE: &str = "\0Exception\0trace";

const GETTERS: [Function; 2] = [
    Function::new("getErrorCode", handler!(|call| Ok(value(call.protected::<String>(CODE)))))
        .returns(Type::STRING),
    Function::new("getHttpStatus", handler!(|call| Ok(value(call.protected::<i64>(STATUS)))))
        .returns(Type::INT),
];

const SERIALIZERS: [Function; 2] = [
    Function::new("jsonSerialize", handler!(|call| Ok(json(call)))).returns(Type::ARRAY),
    Function::new("__serialize", handler!(|call| Ok(serialize(call)))).returns(Type::ARRAY),
];

static BASE: Entry = Entry::new();
static VERIFICATION: Entry = Entry::new();
static CONFIG: Entry = Entry::new();
static STORE: Entry = Entry::new();

/// Throws an error, unless PHP code that we called has already thrown its own.
pub fn throw(error: &Error) {
    if !ExecutorGlobals::has_exception() {
        // It refuses only what is not an object.
        let _ = throw_object(object(error));
    }
}

pub fn object(error: &Error) -> Zval {
    let class = match error.class() {
        ErrorClass::Verification => &VERIFICATION,
        ErrorClass::Config => &CONFIG,
        ErrorClass::Store => &STORE,
        _ => &BASE,
    };
    let mut exception = class.get().new();
    set_protected(&mut exception, "message", value(error.to_string()));
    set_protected(&mut exception, CODE, value(error.code().as_str()));
    set_protected(&mut exception, STATUS, value(error.http_status()));
    value(exception)
}

fn json(call: &Call) -> Zval {
    plain::map([
        ("message", value(call.protected::<String>("message"))),
        (CODE, value(call.protected::<String>(CODE))),
        (STATUS, value(call.protected::<i64>(STATUS))),
    ])
}

/// Leaves the arguments out of the trace: one may be a secret, and PHP cannot serialise a hidden one.
fn serialize(call: &Call) -> Zval {
    let without_arguments =
        |frame: &Zval| copy(frame, |name, item| (name != "args").then(|| item.shallow_clone()));
    let Some(properties) = zend::call("get_mangled_object_vars", vec![&call.this_value()]) else {
        return Zval::null();
    };
    copy(&properties, |name, item| match item.array() {
        Some(frames) if name == TRACE => {
            Some(value(entries(frames).map(|(_, it)| without_arguments(it)).collect::<Vec<_>>()))
        }
        _ => Some(item.shallow_clone()),
    })
}

/// A new array of an array's named items, as `keep` gives them.
fn copy(array: &Zval, keep: impl Fn(&str, &Zval) -> Option<Zval>) -> Zval {
    let items = array.array().into_iter().flat_map(entries);
    let named: Vec<_> = items.filter_map(|(key, item)| Some((key.string()?, item))).collect();
    plain::map(named.iter().filter_map(|(name, item)| Some((&**name, keep(name, item)?))))
}

pub fn register() -> Result<()> {
    let mut base = class("Fiscalhook\\FiscalhookException", ErrorCode::InternalError, 500);
    for getter in GETTERS {
        base = base.method(getter.builder(), MethodFlags::Public | MethodFlags::Final);
    }
    for serializer in SERIALIZERS {
        base = base.method(serializer.builder(), MethodFlags::Public);
    }
    base.extends((ce::exception, "\\Exception"))
        .implements(JSON_SERIALIZABLE)
        .registration(|class, tables| BASE.set(class, tables))
        .register()?;

    let subclass = |name, code, status| {
        class(name, code, status).extends((|| BASE.get(), "\\Fiscalhook\\FiscalhookException"))
    };
    subclass("Fiscalhook\\VerificationException", ErrorCode::SignatureMismatch, 401)
        .registration(|class, tables| VERIFICATION.set(class, tables))
        .register()?;
    subclass("Fiscalhook\\ConfigException", ErrorCode::InvalidConfig, 500)
        .registration(|class, tables| CONFIG.set(class, tables))
        .register()?;
    subclass("Fiscalhook\\StoreException", ErrorCode::StoreUnavailable, 503)
        .registration(|class, tables| STORE.set(class, tables))
        .register()
}

/// The code and the status are those of an exception that PHP code makes with `new`.
fn class(name: &str, code: ErrorCode, status: u16) -> ClassBuilder {
    let mut default_code = Zval::new();
    default_code.set_zend_string(ZendStr::new_interned(code.as_str(), true));
    ClassBuilder::new(name)
        .property(protected(CODE, default_code))
        .property(protected(STATUS, value(status)))
}

fn protected(name: &str, default: Zval) -> ClassProperty {
    ClassProperty {
        name: name.to_owned(),
        flags: PropertyFlags::Protected,
        default: Some(Box::new(|| Ok(default))),
        docs: &[],
        ty: None,
        nullable: false,
        readonly: false,
        default_stub: None,
    }
}
