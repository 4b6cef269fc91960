//! Declares functions and methods, and runs their calls.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::slice;

use ext_php_rs::args::Arg;
use ext_php_rs::builders::FunctionBuilder;
use ext_php_rs::convert::FromZval;
use ext_php_rs::ffi;
use ext_php_rs::flags::{DataType, MethodFlags};
use ext_php_rs::types::{ZendHashTable, ZendStr, Zval};
use ext_php_rs::zend::{ClassEntry, ExecuteData};
use fiscalhook::Result;

use super::class::interned;
use super::{Class, Type, fatal, object};

/// The parameters that stack traces leave out. `$_SERVER`, given as headers, holds the environment.
const SENSITIVE: [&str; 4] = ["secret", "secrets", "store", "headers"];

const ZEND_ATTRIBUTE_PERSISTENT: u32 = 1;

/// The size of a call's frame, counted in values.
const FRAME_SLOTS: usize = size_of::<ExecuteData>().div_ceil(size_of::<Zval>());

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
        let function = find(class, self.name).expect("the function was registered");
        let parameters = (1..).zip(self.required.iter().chain(self.optional));
        for (number, _) in parameters.filter(|(_, name)| SENSITIVE.contains(name)) {
            let name = interned("SensitiveParameter");
            // SAFETY: every kind of function starts with `common`, and the name is never freed.
            unsafe {
                let attributes = &raw mut (*function.as_ptr()).common.attributes;
                zend_add_attribute(attributes, name, 0, ZEND_ATTRIBUTE_PERSISTENT, number, 0);
            }
        }
    }
}

/// A method of `class`, or else a global function.
///
/// ext-php-rs's own lookup returns a copy, and reads past the end of a built-in function to make it.
pub(super) fn find(class: Option<&ClassEntry>, name: &str) -> Option<NonNull<ffi::zend_function>> {
    // SAFETY: the engine's tables are set up before any extension starts, and hold functions.
    NonNull::new(unsafe {
        let table = match class {
            Some(class) => &raw const class.function_table,
            None => (*ffi::ext_php_rs_compiler_globals()).function_table,
        };
        ffi::zend_hash_str_find_ptr_lc(table, name.as_ptr().cast(), name.len()).cast()
    })
}

/// A call in progress.
pub struct Call<'a> {
    frame: &'a ExecuteData,
    given: &'a [Zval],
    null: Zval,
}

impl Call<'_> {
    /// The arguments in their declared order, with null for those left out.
    pub fn arguments<const N: usize>(&self) -> [&Zval; N] {
        std::array::from_fn(|index| self.given.get(index).map_or(&self.null, Zval::dereference))
    }

    /// The Rust value in `$this`.
    pub fn this<T: Class>(&self) -> Result<&T> {
        object::instance(&self.frame.This).ok_or_else(object::not_made_here)
    }

    /// Gives `$this` its value, for a constructor or `__unserialize`.
    pub fn initialize<T: Class>(&self, value: T) -> Result<Zval> {
        object::initialize(&self.frame.This, value)?;
        Ok(Zval::null())
    }

    /// A property that `$this` declares as protected.
    pub fn protected<T: for<'a> FromZval<'a>>(&self, name: &str) -> Option<T> {
        self.frame.This.object()?.get_property(name).ok()
    }

    /// `$this` as an ordinary value. The frame's own has the call's flags mixed into its type.
    pub fn this_value(&self) -> Zval {
        let mut this = Zval::new();
        if self.frame.This.is_object() {
            // SAFETY: the frame keeps its object alive, and `set_object` takes its own reference.
            this.set_object(unsafe { &mut *self.frame.This.value.obj });
        }
        this
    }

    /// Runs a call from PHP: it counts the arguments, and throws errors and panics.
    pub fn run(frame: &ExecuteData, result: &mut Zval, body: impl FnOnce(&Call) -> Result<Zval>) {
        // SAFETY: the engine has set up this frame for a call to one of our functions. The
        // arguments follow it, one after another, until the call returns.
        let given = unsafe {
            let (count, declared) = (frame.This.u2.num_args, &(*frame.func).common);
            let (least, most) = (declared.required_num_args, declared.num_args);
            if !(least..=most).contains(&count) {
                return ffi::zend_wrong_parameters_count_error(least, most);
            }
            let first = ptr::from_ref(frame).cast::<Zval>().add(FRAME_SLOTS);
            slice::from_raw_parts(first, count as usize)
        };
        fatal::enter(|| {
            *result = body(&Call { frame, given, null: Zval::null() })?;
            Ok(())
        });
    }
}
