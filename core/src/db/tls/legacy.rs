//! The certificates that OpenSSL takes and webpki does not: X.509 version 1, marked as an authority,
//! or named only by their common name. The recipes in PostgreSQL's manual make all three.
//!
//! x509-cert parses them and webpki checks their signatures. The rules here are narrower than
//! OpenSSL's: a chain with a restriction that they do not apply, such as on names, is refused.

use rustls::CertificateError;
use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use webpki::RawPublicKeyEntity;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519::COMMON_NAME, rfc5280::ID_KP_SERVER_AUTH};
use x509_cert::der::{Decode, Encode, EncodeValue};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::{TbsCertificate, Version};

type Result<T = ()> = std::result::Result<T, CertificateError>;
type Algorithm = &'static dyn SignatureVerificationAlgorithm;

/// Bounds the signatures that a server can make us check.
const MAX_INTERMEDIATES: u8 = 6;

pub(super) struct Certificate(x509_cert::Certificate);

impl Certificate {
    pub fn parse(der: &CertificateDer<'_>) -> Result<Self> {
        x509_cert::Certificate::from_der(der).map(Self).map_err(|_| CertificateError::BadEncoding)
    }

    pub fn is_legacy(&self) -> bool {
        self.fields().version == Version::V1
            || self.extension::<BasicConstraints>().is_ok_and(|it| it.is_some_and(|it| it.ca))
    }

    pub fn may_be_root(&self, now: UnixTime) -> bool {
        self.check_dates(now).is_ok()
            && self.extension::<BasicConstraints>().is_ok_and(|it| it.is_none_or(|it| it.ca))
    }

    pub fn public_key(&self) -> Result<SubjectPublicKeyInfoDer<'static>> {
        let key = self.fields().subject_public_key_info.to_der();
        key.map(Into::into).map_err(|_| CertificateError::BadEncoding)
    }

    pub fn check_dates(&self, now: UnixTime) -> Result {
        let validity = self.fields().validity;
        if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
            Err(CertificateError::NotValidYet)
        } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
            Err(CertificateError::Expired)
        } else {
            Ok(())
        }
    }

    /// Follows the issuers from this server's certificate to one of `roots`.
    pub fn check_chain(
        &self,
        intermediates: &[CertificateDer<'_>],
        roots: &[CertificateDer<'_>],
        algorithms: &[Algorithm],
        now: UnixTime,
    ) -> Result {
        let parse = |der| Self::parse(der).ok();
        let roots: Vec<_> = roots.iter().filter_map(parse).collect();
        let intermediates = intermediates.iter().take(MAX_INTERMEDIATES.into());
        let mut intermediates: Vec<_> = intermediates.filter_map(parse).collect();
        // Only a root is an authority without saying so.
        intermediates.retain(|it| matches!(it.extension::<BasicConstraints>(), Ok(Some(_))));

        self.check_use(now)?;
        let mut subject = self;
        for depth in 0..=MAX_INTERMEDIATES {
            let is_issuer = |issuer: &&Self| {
                issuer.has_signed(subject, algorithms) && issuer.may_issue(depth, now)
            };
            if roots.iter().any(|root| is_issuer(&root)) {
                return Ok(());
            }
            let Some(issuer) = intermediates.iter().find(is_issuer) else { break };
            subject = issuer;
        }
        Err(CertificateError::UnknownIssuer)
    }

    /// Whether it lists host names, or IP addresses if `name` is one. Its common name counts only
    /// if it does not.
    pub fn has_alternative_names_like(&self, name: &ServerName<'_>) -> bool {
        let is_like = |listed: &GeneralName| match name {
            ServerName::IpAddress(_) => matches!(listed, GeneralName::IpAddress(_)),
            _ => matches!(listed, GeneralName::DnsName(_)),
        };
        let names = self.extension::<SubjectAltName>();
        names.map_or(true, |names| names.is_some_and(|names| names.0.iter().any(is_like)))
    }

    pub fn check_common_name(&self, name: &ServerName<'_>) -> Result {
        let mut attributes = self.fields().subject.0.iter().flat_map(|part| part.0.iter());
        let common = attributes.find(|attribute| attribute.oid == COMMON_NAME);
        let common = common.map(|it| it.value.value()).ok_or(CertificateError::NotValidForName)?;
        let host = name.to_str();
        let wildcard = match (name, host.split_once('.')) {
            (ServerName::DnsName(_), Some((_, parent))) => Some(format!("*.{parent}")),
            _ => None,
        };
        let is_common = |text: &str| text.as_bytes().eq_ignore_ascii_case(common);
        if is_common(&host) || wildcard.as_deref().is_some_and(is_common) {
            Ok(())
        } else {
            Err(CertificateError::NotValidForName)
        }
    }

    /// What every certificate of a chain must pass.
    fn check_use(&self, now: UnixTime) -> Result {
        self.check_dates(now)?;
        let known =
            [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID, SubjectAltName::OID];
        let is_unhandled = |it: &Extension| {
            it.extn_id == NameConstraints::OID || it.critical && !known.contains(&it.extn_id)
        };
        if self.fields().extensions.iter().flatten().any(is_unhandled) {
            return Err(CertificateError::UnhandledCriticalExtension);
        }
        match self.extension::<ExtendedKeyUsage>()? {
            Some(uses) if !uses.0.contains(&ID_KP_SERVER_AUTH) => {
                Err(CertificateError::InvalidPurpose)
            }
            _ => Ok(()),
        }
    }

    /// `depth` is the number of authorities between this one and the server.
    fn may_issue(&self, depth: u8, now: UnixTime) -> bool {
        let allows =
            |it: BasicConstraints| it.ca && it.path_len_constraint.is_none_or(|most| depth <= most);
        self.check_use(now).is_ok()
            && self.extension::<BasicConstraints>().is_ok_and(|it| it.is_none_or(allows))
            && self.extension::<KeyUsage>().is_ok_and(|it| it.is_none_or(|it| it.key_cert_sign()))
    }

    fn has_signed(&self, subject: &Self, algorithms: &[Algorithm]) -> bool {
        let check = || {
            let mut id = Vec::new();
            subject.fields().signature.encode_value(&mut id).ok()?;
            let named = algorithms.iter().filter(|it| *it.signature_alg_id() == *id);
            let (message, signature) = (subject.fields().to_der().ok()?, &subject.0.signature);
            Some(is_signed(&self.public_key().ok()?, named, &message, signature.as_bytes()?))
        };
        self.fields().subject == subject.fields().issuer && check() == Some(true)
    }

    /// An extension that is damaged, or is there twice, is an error.
    fn extension<'a, T: Decode<'a> + AssociatedOid>(&'a self) -> Result<Option<T>> {
        let found = self.fields().get().map_err(|_| CertificateError::BadEncoding)?;
        Ok(found.map(|(_critical, extension)| extension))
    }

    fn fields(&self) -> &TbsCertificate {
        &self.0.tbs_certificate
    }
}

/// Whether `key` signed `message`, by one of `algorithms`.
pub(super) fn is_signed<'a>(
    key: &SubjectPublicKeyInfoDer<'_>,
    mut algorithms: impl Iterator<Item = &'a Algorithm>,
    message: &[u8],
    signature: &[u8],
) -> bool {
    RawPublicKeyEntity::try_from(key).is_ok_and(|key| {
        algorithms.any(|&algorithm| key.verify_signature(algorithm, message, signature).is_ok())
    })
}
