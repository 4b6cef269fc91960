//! Declares a final PHP class whose objects each hold a Rust value.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use ext_php_rs::builders::ClassBuilder;
use ext_php_rs::class::ClassEntryInfo;
use ext_php_rs::error::Result;
use ext_php_rs::ffi;
use ext_php_rs::flags::{ClassFlags, DataType};
use ext_php_rs::types::{ZendStr, Zval};
use ext_php_rs::zend::{ClassEntry, ZendType};

use super::{Function, object};

const ZEND_ACC_READONLY: u32 = 1 << 7;

unsafe extern "C" {
    fn zend_declare_typed_property(
        class: *mut ClassEntry,
        name: *mut ZendStr,
        default: *mut Zval,
        flags: c_int,
        doc_comment: *mut ZendStr,
        r#type: ZendType,
    ) -> *mut c_void;
}

/// A Rust type that PHP sees as a class. It can be serialised only if it has `__serialize`.
pub trait Class: Clone + 'static {
    const NAME: &'static str;
    const INTERFACES: &'static [ClassEntryInfo] = &[];
    const PROPERTIES: &'static [Property<Self>] = &[];
    const METHODS: &'static [Function];

    /// Each property's name and type. A class that takes them from a table overrides this and
    /// [`property`](Self::property), in place of `PROPERTIES`.
    fn properties() -> impl Iterator<Item = (&'static str, Type)> {
        Self::PROPERTIES.iter().map(|&Property(name, r#type, _)| (name, r#type))
    }

    /// Builds the value of the property at this place in [`properties`](Self::properties).
    fn property(&self, index: usize) -> Zval {
        let Property(_, _, get) = Self::PROPERTIES[index];
        get(self)
    }

    /// A static of this class's own, which Rust cannot give to a generic function.
    fn entry() -> &'static Entry;
}

/// A public `readonly` property: its name, its type, and what builds its value, once for each object.
pub struct Property<T>(pub &'static str, pub Type, pub fn(&T) -> Zval);

/// A declared PHP type, of a property or of a result.
#[derive(Clone, Copy)]
pub struct Type {
    pub(super) base: DataType,
    pub(super) nullable: bool,
}

impl Type {
    pub const ARRAY: Self = Self::of(DataType::Array);
    pub const BOOL: Self = Self::of(DataType::Bool);
    pub const INT: Self = Self::of(DataType::Long);
    pub const MIXED: Self = Self::of(DataType::Mixed);
    pub const STRING: Self = Self::of(DataType::String);
    pub const VOID: Self = Self::of(DataType::Void);

    pub const fn object(class: &'static str) -> Self {
        Self::of(DataType::object(class))
    }

    pub const fn or_null(self) -> Self {
        Self { nullable: true, ..self }
    }

    const fn of(base: DataType) -> Self {
        Self { base, nullable: false }
    }

    /// A property names its class by a PHP string, where a function uses a C string.
    fn for_property(self) -> ZendType {
        let Some(class) = self.base.class_name() else {
            return ZendType::empty_from_type(self.base, false, false, self.nullable)
                .expect("only a class name can be refused");
        };
        let nullable = if self.nullable { ffi::_ZEND_TYPE_NULLABLE_BIT } else { 0 };
        ZendType { ptr: interned(class).cast(), type_mask: ffi::_ZEND_TYPE_NAME_BIT | nullable }
    }
}

/// Where a class is kept from start-up on. PHP calls its description of a class an entry.
pub struct Entry(AtomicPtr<ClassEntry>);

impl Entry {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn get(&self) -> &'static ClassEntry {
        // SAFETY: the engine keeps an internal class for as long as the extension is loaded.
        unsafe { self.0.load(Relaxed).as_ref() }.expect("classes are registered at start-up")
    }

    /// Keeps a registered class, and the argument tables that the engine goes on pointing to.
    pub fn set(&self, class: &'static mut ClassEntry, argument_tables: impl Sized) {
        std::mem::forget(argument_tables);
        self.0.store(class, Relaxed);
    }
}

/// Declares `T` to PHP. Only the module's start-up may call this.
pub fn register<T: Class>() -> Result<()> {
    let mut flags = ClassFlags::Final | ClassFlags::NoDynamicProperties;
    if !T::METHODS.iter().any(|method| method.name == "__serialize") {
        flags |= ClassFlags::NotSerializable;
    }
    let mut builder = ClassBuilder::new(T::NAME).flags(flags);
    for interface in T::INTERFACES {
        builder = builder.implements(*interface);
    }
    for method in T::METHODS {
        builder = builder.method(method.builder(), method.flags);
    }
    builder.registration(finish_class::<T>).register()
}

/// Adds what ext-php-rs's builder cannot declare.
fn finish_class<T: Class>(class: &'static mut ClassEntry, argument_tables: impl Sized) {
    for (name, r#type) in T::properties() {
        let mut no_default = Zval::new();
        no_default.u1.type_info = ffi::IS_UNDEF;
        let flags = (ffi::ZEND_ACC_PUBLIC | ZEND_ACC_READONLY) as c_int;
        let (name, r#type) = (interned(name), r#type.for_property());
        // SAFETY: this is start-up, and the strings last as long as the class.
        unsafe {
            zend_declare_typed_property(
                class,
                name,
                &mut no_default,
                flags,
                ptr::null_mut(),
                r#type,
            )
        };
    }
    for method in T::METHODS {
        method.hide_secrets(Some(class));
    }
    class.__bindgen_anon_2.create_object = Some(object::create);
    T::entry().set(class, argument_tables);
}

/// A string that PHP keeps for the life of the process.
pub(super) fn interned(text: &str) -> *mut ZendStr {
    ZendStr::new_interned(text, true).into_raw()
}
