//! The objects of a [`Class`].
//!
//! Their properties are ordinary `readonly` ones that start unset. Each handler fills in what is
//! asked for and leaves the rest to PHP's standard handler, so the semantics and the errors are
//! PHP's own, and reading a property again does not come here at all.

use std::cell::OnceCell;
use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, ZendObject, ZendStr, Zval};
use ext_php_rs::zend::{ClassEntry, ZendObjectHandlers};
use fiscalhook::{Error, Result};

use super::{Class, Property};
use crate::exception;

const UNCOMPARABLE: c_int = 1;

type Cache = *mut *mut c_void;

/// The engine's part comes last, as its property slots run on past its end.
#[repr(C)]
struct Object<T> {
    state: OnceCell<T>,
    std: ZendObject,
}

/// Hands a Rust value to PHP.
pub fn new_object<T: Class>(value: T) -> Zval {
    let mut zval = Zval::new();
    // SAFETY: the class is `T`'s, and the new object's one reference passes to `zval`.
    zval.value.obj = unsafe { allocate(OnceCell::from(value)) };
    zval.u1.type_info = ffi::IS_OBJECT_EX;
    zval
}

/// The Rust value in an argument, if it is a constructed object of `T`'s class.
pub fn instance<T: Class>(argument: &Zval) -> Option<&T> {
    state(argument.object()?).ok()?.get()
}

/// Where an object keeps its value. It is empty until a constructor has run.
pub(super) fn state<T: Class>(object: &ZendObject) -> Result<&OnceCell<T>> {
    if !ptr::eq(object.handlers, T::entry().handlers.load(Relaxed)) {
        return Err(not_made_here());
    }
    // SAFETY: only `allocate::<T>` gives an object these handlers.
    Ok(unsafe { &*cell(ptr::from_ref(object).cast_mut()) })
}

pub(super) fn not_made_here() -> Error {
    bridge::invalid_config(
        "this object was not made by fiscalhook: get it from the call that returns one",
    )
}

pub(super) fn handlers<T: Class>() -> ZendObjectHandlers {
    ZendObjectHandlers {
        offset: offset_of!(Object<T>, std) as _,
        free_obj: Some(free::<T>),
        clone_obj: Some(clone::<T>),
        read_property: Some(read::<T>),
        write_property: Some(write::<T>),
        has_property: Some(has::<T>),
        unset_property: Some(unset::<T>),
        get_property_ptr_ptr: Some(borrow::<T>),
        get_properties: Some(list::<T>),
        get_gc: Some(references),
        compare: Some(compare::<T>),
        // SAFETY: the engine never changes its standard handlers.
        ..unsafe { ffi::std_object_handlers }
    }
}

// SAFETY, for all below: the engine calls a handler with live arguments, and with an object that
// came from `allocate::<T>`. The classes are final and have no parent, so slot `n` is property `n`.

pub(super) unsafe extern "C" fn create<T: Class>(_: *mut ClassEntry) -> *mut ZendObject {
    unsafe { allocate(OnceCell::<T>::new()) }
}

unsafe fn allocate<T: Class>(state: OnceCell<T>) -> *mut ZendObject {
    const { assert!(align_of::<T>() <= ffi::ZEND_MM_ALIGNMENT as usize) };
    let class = ptr::from_ref(T::entry().get()).cast_mut();
    unsafe {
        let object =
            ffi::ext_php_rs_zend_object_alloc(size_of::<Object<T>>(), class).cast::<Object<T>>();
        (&raw mut (*object).state).write(state);
        let std = &raw mut (*object).std;
        ffi::zend_object_std_init(std, class);
        ffi::object_properties_init(std, class);
        (*std).handlers = T::entry().handlers.load(Relaxed);
        std
    }
}

unsafe fn cell<T>(object: *mut ZendObject) -> *mut OnceCell<T> {
    unsafe { object.byte_sub(offset_of!(Object<T>, std)).cast() }
}

unsafe fn slots(object: *mut ZendObject) -> *mut Zval {
    unsafe { (&raw mut (*object).properties_table).cast() }
}

/// Builds the named property, or all of them. It returns false once it has thrown.
unsafe fn fill<T: Class>(object: *mut ZendObject, name: Option<&ZendStr>) -> bool {
    let wanted = |own: &str| name.is_none_or(|name| name.as_bytes() == own.as_bytes());
    let filled = bridge::guard(|| unsafe {
        for (index, Property(own, _, get)) in T::PROPERTIES.iter().enumerate() {
            let slot = slots(object).add(index);
            if wanted(own) && (*slot).u1.type_info == ffi::IS_UNDEF {
                slot.write(get((*cell(object)).get().ok_or_else(not_made_here)?));
            }
        }
        Ok(())
    });
    filled.inspect_err(exception::throw).is_ok()
}

unsafe extern "C" fn free<T: Class>(object: *mut ZendObject) {
    unsafe {
        let state = (*cell::<T>(object)).take();
        // Nothing can be thrown while an object is freed, but a panic must still stop here.
        let _ = bridge::guard(|| {
            drop(state);
            Ok::<_, Error>(())
        });
        ffi::zend_object_std_dtor(object);
    }
}

unsafe extern "C" fn clone<T: Class>(object: *mut ZendObject) -> *mut ZendObject {
    unsafe { allocate((*cell::<T>(object)).clone()) }
}

unsafe extern "C" fn read<T: Class>(
    object: *mut ZendObject,
    name: *mut ZendStr,
    mode: c_int,
    cache: Cache,
    scratch: *mut Zval,
) -> *mut Zval {
    unsafe {
        if fill::<T>(object, name.as_ref()) {
            return ffi::zend_std_read_property(object, name, mode, cache, scratch);
        }
        &raw mut (*ffi::ext_php_rs_executor_globals()).uninitialized_zval
    }
}

unsafe extern "C" fn write<T: Class>(
    object: *mut ZendObject,
    name: *mut ZendStr,
    value: *mut Zval,
    cache: Cache,
) -> *mut Zval {
    unsafe {
        if fill::<T>(object, name.as_ref()) {
            return ffi::zend_std_write_property(object, name, value, cache);
        }
        &raw mut (*ffi::ext_php_rs_executor_globals()).error_zval
    }
}

unsafe extern "C" fn borrow<T: Class>(
    object: *mut ZendObject,
    name: *mut ZendStr,
    mode: c_int,
    cache: Cache,
) -> *mut Zval {
    unsafe {
        if fill::<T>(object, name.as_ref()) {
            return ffi::zend_std_get_property_ptr_ptr(object, name, mode, cache);
        }
        &raw mut (*ffi::ext_php_rs_executor_globals()).error_zval
    }
}

unsafe extern "C" fn has<T: Class>(
    object: *mut ZendObject,
    name: *mut ZendStr,
    check: c_int,
    cache: Cache,
) -> c_int {
    unsafe {
        let filled = fill::<T>(object, name.as_ref());
        if filled { ffi::zend_std_has_property(object, name, check, cache) } else { 0 }
    }
}

unsafe extern "C" fn unset<T: Class>(object: *mut ZendObject, name: *mut ZendStr, cache: Cache) {
    unsafe {
        if fill::<T>(object, name.as_ref()) {
            ffi::zend_std_unset_property(object, name, cache);
        }
    }
}

unsafe extern "C" fn list<T: Class>(object: *mut ZendObject) -> *mut ZendHashTable {
    unsafe {
        fill::<T>(object, None);
        ffi::zend_std_get_properties(object)
    }
}

/// The standard handler would go through `list`, and so build values inside the cycle collector.
unsafe extern "C" fn references(
    object: *mut ZendObject,
    table: *mut *mut Zval,
    count: *mut c_int,
) -> *mut ZendHashTable {
    unsafe {
        *table = slots(object);
        *count = (*(*object).ce).default_properties_count;
    }
    ptr::null_mut()
}

unsafe extern "C" fn compare<T: Class>(left: *mut Zval, right: *mut Zval) -> c_int {
    unsafe {
        for side in [left, right] {
            let is_ours = (*side).object().is_some_and(|object| state::<T>(object).is_ok());
            // With no properties to tell them apart, any two objects would be equal.
            if is_ours && (T::PROPERTIES.is_empty() || !fill::<T>((*side).value.obj, None)) {
                return UNCOMPARABLE;
            }
        }
        ffi::zend_std_compare_objects(left, right)
    }
}
