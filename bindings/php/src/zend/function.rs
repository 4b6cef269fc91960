//! Declares functions and methods, and runs their calls.

use std::ffi::c_void;

use ext_php_rs::args::Arg;
use ext_php_rs::builders::FunctionBuilder;
use ext_php_rs::ffi;
use ext_php_rs::flags::{DataType, MethodFlags};
use ext_php_rs::types::{ZendHashTable, ZendObject, ZendStr, Zval};
use ext_php_rs::zend::{ClassEntry, ExecuteData};
use fiscalhook::Result;

use super::class::interned;
use super::{Class, Type, object};
use crate::exception;

/// The parameters that stack traces leave out. `$_SERVER`, given as headers, holds the environment.
const SENSITIVE: [&str; 4] = ["secret", "secrets", "store", "headers"];

const ZEND_ATTRIBUTE_PERSISTENT: u32 = 1;

unsafe extern "C" {
    fn zend_add_attribute(
        attributes: *mut *mut ZendHashTable,
        name: *mut ZendStr,
        argument_count: u32,
        flags: u32,
        parameter_number: u32,
        line: u32,
    ) -> *mut c_void;
}

type Handler = extern "C" fn(&mut ExecuteData, &mut Zval);

/// Wraps a `fn(&Call) -> Result<Zval>` as the C function that the engine calls.
macro_rules! handler {
    ($body:expr) => {{
        extern "C" fn handler(
            frame: &mut ext_php_rs::zend::ExecuteData,
            result: &mut ext_php_rs::types::Zval,
        ) {
            $crate::zend::Call::run(frame, result, $body);
        }
        handler
    }};
}
pub(crate) use handler;

/// A function or a method.
///
/// Parameters are `mixed`, so that a wrong type gets the error that it gets in every language.
pub struct Function {
    pub(super) name: &'static str,
    pub(super) flags: MethodFlags,
    handler: Handler,
    required: &'static [&'static str],
    optional: &'static [&'static str],
    returns: Option<Type>,
}

impl Function {
    /// The constructor of a class whose objects only the extension makes.
    pub const NO_CONSTRUCTOR: Self = Self {
        flags: MethodFlags::Private,
        ..Self::new("__construct", handler!(|_| Err(object::not_made_here())))
    };

    pub const fn new(name: &'static str, handler: Handler) -> Self {
        let flags = MethodFlags::Public;
        Self { name, flags, handler, required: &[], optional: &[], returns: None }
    }

    pub const fn new_static(name: &'static str, handler: Handler) -> Self {
        Self { flags: MethodFlags::Public.union(MethodFlags::Static), ..Self::new(name, handler) }
    }

    pub const fn required(self, required: &'static [&'static str]) -> Self {
        Self { required, ..self }
    }

    /// These follow the required parameters, and default to null.
    pub const fn optional(self, optional: &'static [&'static str]) -> Self {
        Self { optional, ..self }
    }

    pub const fn returns(self, returns: Type) -> Self {
        Self { returns: Some(returns), ..self }
    }

    pub fn builder(&self) -> FunctionBuilder<'static> {
        let parameter = |name: &&str| Arg::new(*name, DataType::Mixed);
        let optional = self.optional.iter().map(|name| parameter(name).default("null"));
        let builder = (self.required.iter().map(parameter).chain(optional))
            .fold(FunctionBuilder::new(self.name, self.handler), FunctionBuilder::arg)
            .required_args(self.required.len());
        match self.returns {
            Some(Type { base, nullable }) => builder.returns(base, false, nullable),
            None => builder,
        }
    }

    /// Puts `#[\SensitiveParameter]` on the registered function, or on the method of `class`.
    pub fn hide_secrets(&self, class: Option<&ClassEntry>) {
        let table = match class {
            Some(class) => &raw const class.function_table,
            // SAFETY: the globals are set up before any extension starts.
            None => unsafe { (*ffi::ext_php_rs_compiler_globals()).function_table },
        };
        // SAFETY: the table is the engine's, and holds functions.
        let function = unsafe {
            ffi::zend_hash_str_find_ptr_lc(table, self.name.as_ptr().cast(), self.name.len())
                .cast::<ffi::zend_function>()
                .as_mut()
        };
        let function = function.expect("the function was registered");
        let parameters = (1..).zip(self.required.iter().chain(self.optional));
        for (number, _) in parameters.filter(|(_, name)| SENSITIVE.contains(name)) {
            let name = interned("SensitiveParameter");
            // SAFETY: every kind of function starts with `common`.
            unsafe {
                let attributes = &raw mut function.common.attributes;
                zend_add_attribute(attributes, name, 0, ZEND_ATTRIBUTE_PERSISTENT, number, 0);
            }
        }
    }
}

/// A call in progress.
pub struct Call<'a> {
    frame: &'a ExecuteData,
    count: u32,
    null: Zval,
}

impl Call<'_> {
    /// The arguments in their declared order, with null for those left out.
    pub fn arguments<const N: usize>(&self) -> [&Zval; N] {
        std::array::from_fn(|index| {
            // SAFETY: the frame holds `count` arguments until the call returns.
            let given = (index < self.count as usize)
                .then(|| unsafe { self.frame.zend_call_arg(index) })
                .flatten();
            given.map_or(&self.null, |argument| Zval::dereference(argument))
        })
    }

    /// The Rust value in `$this`.
    pub fn this<T: Class>(&self) -> Result<&T> {
        object::state(self.object())?.get().ok_or_else(object::not_made_here)
    }

    /// Gives `$this` its value, for a constructor or `__unserialize`.
    pub fn initialize<T: Class>(&self, value: T) -> Result<Zval> {
        let read_only = |_| bridge::invalid_config(format!("a {} cannot be changed", T::NAME));
        object::state(self.object())?.set(value).map_err(read_only)?;
        Ok(Zval::null())
    }

    /// A property that `$this` declares as protected.
    pub fn protected(&self, name: &str) -> Zval {
        let object = std::ptr::from_ref(self.object()).cast_mut();
        let mut scratch = Zval::new();
        // SAFETY: the engine returns a live value, which is either in the object or in `scratch`.
        unsafe {
            let (class, text) = ((*object).ce, name.as_ptr().cast());
            let found =
                ffi::zend_read_property(class, object, text, name.len(), true, &mut scratch);
            (*found).dereference().shallow_clone()
        }
    }

    /// The one way in from PHP: it counts the arguments, and throws errors and panics.
    pub fn run(frame: &ExecuteData, result: &mut Zval, body: impl FnOnce(&Call) -> Result<Zval>) {
        // SAFETY: the engine has set up this frame for a call to one of our functions.
        let (count, declared) = unsafe { (frame.This.u2.num_args, &(*frame.func).common) };
        let (least, most) = (declared.required_num_args, declared.num_args);
        if !(least..=most).contains(&count) {
            // SAFETY: it only reads the current frame.
            return unsafe { ffi::zend_wrong_parameters_count_error(least, most) };
        }
        match bridge::guard(|| body(&Call { frame, count, null: Zval::null() })) {
            Ok(value) => *result = value,
            Err(error) => exception::throw(&error),
        }
    }

    fn object(&self) -> &ZendObject {
        self.frame.This.object().expect("only methods ask for $this")
    }
}
