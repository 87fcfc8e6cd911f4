//! What `sslmode`, `sslrootcert`, `sslcert` and `sslkey` mean.

use std::path::Path;
use std::sync::Arc;

use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::pem::{self, PemObject};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::parameters::Parameters;

/// The value of `sslrootcert` that stands for the public authorities.
const PUBLIC: &str = "system";

pub(super) fn configure(parameters: &Parameters) -> Result<(SslMode, MakeRustlsConnect), String> {
    let names_public = parameters.get("sslrootcert") == Some(PUBLIC);
    let root_file = parameters.file("sslrootcert", ".postgresql/root.crt").filter(|_| !names_public);
    let mode = parameters.get("sslmode").unwrap_or(if names_public { "verify-full" } else { "prefer" });
    let (ssl_mode, authorities) = match (mode, root_file) {
        ("disable", _) => (SslMode::Disable, None),
        ("verify-full", None) => (SslMode::Require, Some(Authorities::public())),
        // Anyone can get a certificate from a public authority, so it proves nothing without its name.
        _ if names_public => return Err(format!("sslrootcert={PUBLIC} needs sslmode=verify-full")),
        ("verify-ca", None) => {
            return Err("sslmode=verify-ca needs the authority's certificate: set sslrootcert".into());
        }
        ("allow" | "prefer", _) => (SslMode::Prefer, None),
        ("require", None) => (SslMode::Require, None),
        ("require" | "verify-ca" | "verify-full", Some(file)) => (SslMode::Require, Some(Authorities::read(&file)?)),
        _ => return Err("its sslmode must be disable, allow, prefer, require, verify-ca or verify-full".into()),
    };
    #[expect(deprecated, reason = "the provider with post-quantum key exchange needs a second cryptography library")]
    let provider = crypto::ring::default_provider();
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Verifier { authorities, checks_name: mode == "verify-full", algorithms };
    let builder = ClientConfig::builder_with_provider(Arc::new(provider)).with_safe_default_protocol_versions();
    let builder =
        builder.map_err(|error| error.to_string())?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match parameters.file("sslcert", ".postgresql/postgresql.crt") {
        None => builder.with_no_client_auth(),
        Some(certificate) => {
            let key = parameters.file("sslkey", ".postgresql/postgresql.key").ok_or("sslcert needs sslkey too")?;
            let key = PrivateKeyDer::from_pem_file(&key).map_err(|error| unreadable(&key, &error))?;
            let config = builder.with_client_auth_cert(read_certificates(&certificate)?, key);
            config.map_err(|error| format!("sslkey does not suit sslcert: {error}"))?
        }
    };
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok((ssl_mode, MakeRustlsConnect::new(config)))
}

fn read_certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if certificates.is_empty() => Err(unreadable(file, &pem::Error::NoItemsFound)),
        certificates => certificates.map_err(|error| unreadable(file, &error)),
    }
}

fn unreadable(file: &Path, error: &pem::Error) -> String {
    match error {
        pem::Error::Io(error) => format!("cannot read {}: {error}", file.display()),
        // The other errors may quote a line of a key.
        _ => format!("{} is not an unencrypted PEM file of the right kind", file.display()),
    }
}

#[derive(Debug)]
struct Authorities {
    roots: RootCertStore,
    /// A server may present one of these itself, as one with a self-signed certificate does.
    certificates: Vec<CertificateDer<'static>>,
}

impl Authorities {
    fn public() -> Self {
        Self { roots: webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect(), certificates: Vec::new() }
    }

    fn read(file: &Path) -> Result<Self, String> {
        let (mut roots, certificates) = (RootCertStore::empty(), read_certificates(file)?);
        roots.add_parsable_certificates(certificates.iter().cloned());
        Ok(Self { roots, certificates })
    }
}

/// Unlike the verifier of rustls, it can leave out the check of the name, or of the authority too.
#[derive(Debug)]
struct Verifier {
    authorities: Option<Authorities>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(Authorities { roots, certificates }) = &self.authorities {
            let parsed = ParsedCertificate::try_from(certificate)?;
            if !certificates.contains(certificate) {
                verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.algorithms.all)?;
            }
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
