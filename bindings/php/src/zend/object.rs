//! The objects of a [`Class`]: PHP's own object, with a Rust value stored just ahead of it.
//!
//! Their properties are ordinary `readonly` ones that start unset. Each handler builds what is
//! asked for and leaves the rest to PHP's standard handler, so the semantics and the errors are
//! PHP's own, and reading a property again does not come here at all.

use std::any::Any;
use std::cell::OnceCell;
use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::ptr;
use std::sync::LazyLock;

use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, ZendObject, ZendStr, Zval};
use ext_php_rs::zend::{ClassEntry, ZendObjectHandlers};
use fiscalhook::{Error, Result};

use super::{Class, fatal, value};

const UNCOMPARABLE: c_int = 1;

/// Where the engine remembers a property's position between two runs of one instruction.
type Cache = *mut *mut c_void;

/// PHP's part comes last, because its property slots run on past its end.
#[repr(C)]
struct Object {
    /// Empty until a constructor has run.
    contents: OnceCell<Box<dyn Contents>>,
    php: ZendObject,
}

/// What the handlers need from the Rust value of any class.
trait Contents: Any {
    fn property_index(&self, name: &[u8]) -> Option<usize>;
    fn build_property(&self, index: usize) -> Zval;
    fn duplicate(&self) -> Box<dyn Contents>;
}

impl<T: Class> Contents for T {
    fn property_index(&self, name: &[u8]) -> Option<usize> {
        T::properties().position(|(own, _)| own.as_bytes() == name)
    }

    fn build_property(&self, index: usize) -> Zval {
        self.property(index)
    }

    fn duplicate(&self) -> Box<dyn Contents> {
        Box::new(self.clone())
    }
}

/// Hands a Rust value to PHP.
pub fn new_object<T: Class>(contents: T) -> Zval {
    let object = value(T::entry().get().new());
    initialize(&object, contents).expect("a new object is empty");
    object
}

/// The Rust value in an argument, if it is a constructed object of `T`'s class.
pub fn instance<T: Class>(argument: &Zval) -> Option<&T> {
    let contents: &dyn Any = &**contents(argument)?.get()?;
    contents.downcast_ref()
}

pub(super) fn initialize<T: Class>(object: &Zval, value: T) -> Result<()> {
    let read_only = |_| bridge::invalid_config(format!("a {} cannot be changed", T::NAME));
    contents(object).ok_or_else(not_made_here)?.set(Box::new(value)).map_err(read_only)
}

pub(super) fn not_made_here() -> Error {
    bridge::invalid_config(
        "this object was not made by fiscalhook: get it from the call that returns one",
    )
}

/// Gives `None` for an object of any other extension, or of PHP code.
///
/// It goes through the engine's own pointer. A `&ZendObject` would promise the compiler that nothing
/// is written through it, and covers neither our part nor the slots.
fn contents(value: &Zval) -> Option<&OnceCell<Box<dyn Contents>>> {
    // SAFETY: only `create` gives an object these handlers, and the value keeps it alive.
    ptr::eq(value.object()?.handlers, &*HANDLERS)
        .then(|| unsafe { &(*whole(value.value.obj)).contents })
}

fn whole(object: *mut ZendObject) -> *mut Object {
    object.wrapping_byte_sub(offset_of!(Object, php)).cast()
}

/// The classes are final and have no parent, so slot `n` holds property `n`.
fn slots(object: *mut ZendObject) -> *mut Zval {
    object.wrapping_byte_add(offset_of!(ZendObject, properties_table)).cast()
}

// SAFETY, for all below: the engine calls a handler with live arguments, and with an object that
// came from `create`.

unsafe fn slot_count(object: *mut ZendObject) -> c_int {
    unsafe { (*(*object).ce).default_properties_count }
}

/// Builds the named property, or all of them, unless that is done. It gives false if it threw.
unsafe fn build_properties(object: *mut ZendObject, only: Option<&ZendStr>) -> bool {
    fatal::enter(|| unsafe {
        let count = slot_count(object) as usize;
        let contents = match (*whole(object)).contents.get() {
            Some(contents) => contents,
            None if count == 0 => return Ok(()),
            None => return Err(not_made_here()),
        };
        let wanted = match only {
            Some(name) => contents.property_index(name.as_bytes()).map_or(0..0, |it| it..it + 1),
            None => 0..count,
        };
        for index in wanted {
            let slot = slots(object).add(index);
            if (*slot).u1.type_info == ffi::IS_UNDEF {
                let built = contents.build_property(index);
                // A shutdown function may yet read the property.
                if !fatal::has_crashed() {
                    slot.write(built);
                }
            }
        }
        Ok(())
    })
}

/// A handler that builds the property and then calls PHP's `$standard` one, or gives `$if_thrown`.
macro_rules! build_then {
    ($standard:ident($($rest:ident: $type:ty),*) -> $result:ty, or $if_thrown:expr) => {{
        unsafe extern "C" fn handler(
            object: *mut ZendObject,
            name: *mut ZendStr,
            $($rest: $type),*
        ) -> $result {
            unsafe {
                let is_built = build_properties(object, name.as_ref());
                if is_built { ffi::$standard(object, name, $($rest),*) } else { $if_thrown }
            }
        }
        Some(handler)
    }};
}

static HANDLERS: LazyLock<ZendObjectHandlers> = LazyLock::new(|| ZendObjectHandlers {
    offset: offset_of!(Object, php) as _,
    free_obj: Some(free),
    clone_obj: Some(clone),
    read_property: build_then!(
        zend_std_read_property(mode: c_int, cache: Cache, scratch: *mut Zval) -> *mut Zval,
        or &raw mut (*ffi::ext_php_rs_executor_globals()).uninitialized_zval
    ),
    write_property: build_then!(
        zend_std_write_property(value: *mut Zval, cache: Cache) -> *mut Zval,
        or &raw mut (*ffi::ext_php_rs_executor_globals()).error_zval
    ),
    get_property_ptr_ptr: build_then!(
        zend_std_get_property_ptr_ptr(mode: c_int, cache: Cache) -> *mut Zval,
        or &raw mut (*ffi::ext_php_rs_executor_globals()).error_zval
    ),
    has_property: build_then!(zend_std_has_property(check: c_int, cache: Cache) -> c_int, or 0),
    unset_property: build_then!(zend_std_unset_property(cache: Cache) -> (), or ()),
    get_properties: Some(all_properties),
    get_gc: Some(references),
    compare: Some(compare),
    ..unsafe { ffi::std_object_handlers }
});

pub(super) unsafe extern "C" fn create(class: *mut ClassEntry) -> *mut ZendObject {
    unsafe {
        let object = ffi::ext_php_rs_zend_object_alloc(size_of::<Object>(), class).cast::<Object>();
        (&raw mut (*object).contents).write(OnceCell::new());
        let php = &raw mut (*object).php;
        ffi::zend_object_std_init(php, class);
        ffi::object_properties_init(php, class);
        (*php).handlers = &*HANDLERS;
        php
    }
}

/// PHP calls this for every object by the end of the request, even after `exit` or a fatal error.
unsafe extern "C" fn free(object: *mut ZendObject) {
    fatal::enter(|| {
        let contents = unsafe { (*whole(object)).contents.take() };
        // Nothing can be thrown while an object is freed, but a panic must still stop here.
        let _ = bridge::guard(|| {
            drop(contents);
            Ok::<_, Error>(())
        });
        Ok(())
    });
    unsafe { ffi::zend_object_std_dtor(object) }
}

unsafe extern "C" fn clone(object: *mut ZendObject) -> *mut ZendObject {
    unsafe {
        let copy = create((*object).ce);
        if let Some(contents) = (*whole(object)).contents.get() {
            (*whole(copy)).contents = contents.duplicate().into();
        }
        copy
    }
}

unsafe extern "C" fn all_properties(object: *mut ZendObject) -> *mut ZendHashTable {
    unsafe {
        build_properties(object, None);
        ffi::zend_std_get_properties(object)
    }
}

/// The standard handler would call `all_properties`, and so build values inside the cycle collector.
unsafe extern "C" fn references(
    object: *mut ZendObject,
    table: *mut *mut Zval,
    count: *mut c_int,
) -> *mut ZendHashTable {
    unsafe { (*table, *count) = (slots(object), slot_count(object)) };
    ptr::null_mut()
}

unsafe extern "C" fn compare(left: *mut Zval, right: *mut Zval) -> c_int {
    unsafe {
        // With no properties to tell them apart, any two of our objects would be equal.
        let is_comparable = |side: &Zval| {
            contents(side).is_none()
                || (slot_count(side.value.obj) > 0 && build_properties(side.value.obj, None))
        };
        let both_are = is_comparable(&*left) && is_comparable(&*right);
        if both_are { ffi::zend_std_compare_objects(left, right) } else { UNCOMPARABLE }
    }
}
