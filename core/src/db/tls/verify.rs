//! Checks a server's certificate with webpki, or by [`legacy`] if it is of a kind that webpki does
//! not take.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::Check;
use super::legacy::{self, Certificate};

#[derive(Debug)]
pub(super) struct Verifier {
    check: Check,
    roots: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(
        check: Check,
        roots: Vec<CertificateDer<'static>>,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Self {
        Self { check, roots, algorithms }
    }

    fn verify(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: Option<&ServerName<'_>>,
        now: UnixTime,
    ) -> Result<(), Error> {
        // webpki takes any root at its word. OpenSSL refuses one that has expired or is no authority.
        let may_sign = |root| Certificate::parse(root).map_or(true, |root| root.may_be_root(now));
        let authorities: Vec<_> =
            self.roots.iter().filter(|root| may_sign(root)).cloned().collect();
        let Err(refusal) = self.verify_modern(der, intermediates, &authorities, name, now) else {
            return Ok(());
        };

        let Ok(certificate) = Certificate::parse(der) else { return Err(refusal) };
        let by_common_name = name.filter(|name| !certificate.has_alternative_names_like(name));
        if self.roots.contains(der) {
            certificate.check_dates(now)?;
        } else if certificate.is_legacy() || by_common_name.is_some() {
            certificate.check_chain(intermediates, &authorities, self.algorithms.all, now)?;
        } else {
            return Err(refusal);
        }
        match (name, by_common_name) {
            (None, _) => Ok(()),
            (Some(name), None) => verify_server_name(&ParsedCertificate::try_from(der)?, name),
            (_, Some(name)) => Ok(certificate.check_common_name(name)?),
        }
    }

    fn verify_modern(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        authorities: &[CertificateDer<'_>],
        name: Option<&ServerName<'_>>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(authorities.iter().cloned());
        let (parsed, all) = (ParsedCertificate::try_from(der)?, self.algorithms.all);
        verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, all)?;
        name.map_or(Ok(()), |name| verify_server_name(&parsed, name))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.check {
            Check::Nothing => {}
            Check::Authority => self.verify(certificate, intermediates, None, now)?,
            Check::AuthorityAndName => self.verify(certificate, intermediates, Some(name), now)?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = schemes.flat_map(|(_, algorithms)| *algorithms);
        if legacy::is_signed(&public_key(certificate)?, algorithms, message, signed.signature()) {
            Ok(HandshakeSignatureValid::assertion())
        } else {
            Err(CertificateError::BadSignature.into())
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(certificate)?;
        verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn public_key(der: &CertificateDer<'_>) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
    match ParsedCertificate::try_from(der) {
        Ok(parsed) => Ok(parsed.subject_public_key_info()),
        Err(_) => Ok(Certificate::parse(der)?.public_key()?),
    }
}
