//! The one choice of TLS implementation.

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with cc alone")]
pub(crate) fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
