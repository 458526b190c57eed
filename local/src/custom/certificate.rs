//! The certificate of the ResponseURL's server, and the file through which a function trusts it.
//!
//! crhelper speaks TLS whatever the URL's scheme. The certificate is good only for 127.0.0.1, it can sign no
//! other, and its key never leaves this process.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use rcgen::CertifiedKey;
use tempfile::{NamedTempFile, TempPath};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;

pub(super) struct Certificate {
    pub acceptor: TlsAcceptor,
    pem: String,
}

impl Certificate {
    pub fn generate() -> io::Result<Self> {
        let CertifiedKey { cert, signing_key } =
            rcgen::generate_simple_self_signed(["127.0.0.1".into()]).map_err(io::Error::other)?;
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, which loopback does not need")]
        let provider = Arc::new(ring::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_single_cert(vec![cert.der().clone()], signing_key.into())
            .map_err(io::Error::other)?;
        Ok(Self { acceptor: Arc::new(config).into(), pem: cert.pem() })
    }

    /// Writes a file for `SSL_CERT_FILE`. That variable replaces a program's roots, so the file has those too:
    /// the ones in `own_roots`, or else the system's.
    pub fn write_bundle(&self, own_roots: Option<PathBuf>) -> io::Result<TempPath> {
        let mut bundle = NamedTempFile::with_suffix(".pem")?;
        bundle.write_all(self.pem.as_bytes())?;

        // A file that cannot be read would have given the function no roots either.
        let roots = own_roots.or_else(|| openssl_probe::probe().cert_file);
        if let Some(Ok(roots)) = roots.map(std::fs::read) {
            bundle.write_all(&roots)?;
        }
        Ok(bundle.into_temp_path())
    }
}
