//! One behaviour suite for every store, and what is particular to each. Run it under
//! `scripts/with-servers`.

/// Makes each named function of the calling module a test on each of the given stores.
macro_rules! on_stores {
    ([$($store:ident),+], $tests:tt) => { $(on_stores!($store, $tests);)+ };
    ($store:ident, [$($test:ident),+ $(,)?]) => {
        mod $store {
            $(
                #[test]
                fn $test() {
                    super::$test(&crate::fixture::Store::$store());
                }
            )+
        }
    };
}

mod claims;
mod fixture;
mod inbox;
mod opening;
mod receiver;
#[path = "../support/mod.rs"]
mod support;
mod table;
