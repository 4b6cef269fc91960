//! The TLS settings of a connection to a store.

mod legacy;
mod verify;

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, SupportedProtocolVersion};

use self::verify::Verifier;
use crate::{Error, Result};

/// What is checked in the server's certificate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    /// Encrypted, to whoever answers.
    Nothing,
    Authority,
    AuthorityAndName,
}

/// A file, and the option that names it.
pub(super) struct PemFile {
    pub option: &'static str,
    pub path: PathBuf,
}

pub(super) struct Tls {
    pub check: Check,
    pub system_roots: bool,
    pub roots: Option<PemFile>,
    /// The client's certificate and key.
    pub identity: Option<(PemFile, PemFile)>,
    pub versions: Vec<&'static SupportedProtocolVersion>,
    pub send_name: bool,
}

impl Tls {
    pub fn new(check: Check) -> Self {
        let versions = rustls::ALL_VERSIONS.to_vec();
        Self { check, system_roots: false, roots: None, identity: None, versions, send_name: true }
    }

    /// Reads the files. Call it for each connection, so that a renewed certificate needs no restart.
    pub fn load(&self) -> Result<ClientConfig> {
        let roots = self.roots()?;
        let provider = Arc::new(crate::tls::provider());
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_protocol_versions(&self.versions)
            .map_err(|_| Error::config("the store's options allow neither TLS 1.2 nor TLS 1.3"))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier::new(
                self.check, roots, algorithms,
            )));
        let mut config = match &self.identity {
            None => builder.with_no_client_auth(),
            Some((certificate, key)) => {
                let signer = PrivateKeyDer::from_pem_file(&key.path)
                    .ok()
                    .and_then(|der| provider.key_provider.load_private_key(der).ok())
                    .ok_or_else(|| key.unusable("it is not a readable, unencrypted PEM key"))?;
                // `with_client_auth_cert` would refuse an X.509 version 1 certificate.
                let identity = CertifiedKey::new(certificate.certificates()?, signer);
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
            }
        };
        config.enable_sni = self.send_name;
        Ok(config)
    }

    /// The authorities that may vouch for the server.
    pub fn roots(&self) -> Result<Vec<CertificateDer<'static>>> {
        let mut roots = Vec::new();
        if self.check != Check::Nothing {
            if self.system_roots {
                roots = rustls_native_certs::load_native_certs().certs;
            }
            if let Some(file) = &self.roots {
                roots.extend(file.certificates()?);
            }
        }
        Ok(roots)
    }
}

impl PemFile {
    #[cfg(feature = "mysql")]
    pub fn read(&self) -> Result<Vec<u8>> {
        std::fs::read(&self.path).map_err(|error| self.unusable(error))
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>> {
        let certificates = CertificateDer::pem_file_iter(&self.path).and_then(Iterator::collect);
        certificates.map_err(|error| self.unusable(error))
    }

    fn unusable(&self, cause: impl Display) -> Error {
        Error::config(format!("the file of the store's {} cannot be used: {cause}", self.option))
    }
}
