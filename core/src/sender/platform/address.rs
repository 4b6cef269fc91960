//! Where the sender may connect. Users choose the URL, so it must never lead into a private network.

use std::io;
use std::net::{IpAddr, Ipv4Addr, ToSocketAddrs};
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;
use url::{Host, Url};

const MAX_URL_CHARS: usize = 500;

/// All of public IPv6. Most forms that embed an IPv4 address lie outside it.
static GLOBAL_IPV6: LazyLock<IpNet> = LazyLock::new(|| network("2000::/3"));

static RESERVED: LazyLock<[IpNet; 20]> = LazyLock::new(|| {
    [
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        // Azure's platform address, which looks public.
        "168.63.129.16/32",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/4",
        "240.0.0.0/4",
        "2001::/23",
        "2001:db8::/32",
        "2002::/16",
        "3fff::/20",
    ]
    .map(network)
});

fn network(text: &str) -> IpNet {
    text.parse().expect("a well-formed network")
}

fn is_public(address: &IpAddr) -> bool {
    (address.is_ipv4() || GLOBAL_IPV6.contains(address))
        && !RESERVED.iter().any(|network| network.contains(address))
}

type Resolver = Arc<dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync>;

/// The reason why a URL is refused.
pub(super) type Refusal = &'static str;

#[derive(Clone)]
pub(super) struct Policy {
    pub allow_loopback: bool,
    pub resolver: Resolver,
}

impl Default for Policy {
    fn default() -> Self {
        let system =
            |host: &str| Ok((host, 0).to_socket_addrs()?.map(|found| found.ip()).collect());
        Self { allow_loopback: false, resolver: Arc::new(system) }
    }
}

impl Policy {
    /// Checks a URL and all that its host resolves to now.
    pub async fn check(&self, text: &str) -> Result<Url, Refusal> {
        let url = self.parse(text)?;
        let encrypted = url.scheme() == "https";
        // The parser has turned decimal, hex, octal and short spellings into addresses.
        match url.host().ok_or("it has no host")? {
            Host::Domain(name) => self.resolve(name.to_owned(), encrypted).await,
            Host::Ipv4(address) => self.judge(&[address.into()], encrypted),
            Host::Ipv6(address) => self.judge(&[address.into()], encrypted),
        }?;
        Ok(url)
    }

    /// The addresses of a name that may be dialled.
    pub async fn resolve(&self, name: String, encrypted: bool) -> Result<Vec<Ipv4Addr>, Refusal> {
        let resolver = Arc::clone(&self.resolver);
        match tokio::task::spawn_blocking(move || resolver(&name)).await {
            Ok(Ok(addresses)) if !addresses.is_empty() => self.judge(&addresses, encrypted),
            _ => Err("its host name does not resolve"),
        }
    }

    fn parse(&self, text: &str) -> Result<Url, Refusal> {
        if text.chars().nth(MAX_URL_CHARS).is_some() {
            return Err("it is longer than 500 characters");
        }
        // The parser would drop a line break or a tab without a word.
        if text.contains(char::is_control) {
            return Err("it has a control character");
        }
        let url =
            Url::parse(text).map_err(|_| "it is not a URL such as https://example.com/hooks")?;
        if !(url.scheme() == "https" || url.scheme() == "http" && self.allow_loopback) {
            return Err("it must start with https://");
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err("it must hold no user name or password");
        }
        url.as_str()
            .parse::<http::Uri>()
            .map_err(|_| "it has a character that HTTP cannot send")?;
        Ok(url)
    }

    /// One refused address refuses the host. Only IPv4 is dialled.
    fn judge(&self, addresses: &[IpAddr], encrypted: bool) -> Result<Vec<Ipv4Addr>, Refusal> {
        let is_local = |address: &IpAddr| self.allow_loopback && address.is_loopback();
        if !addresses.iter().all(|address| is_local(address) || is_public(address)) {
            // The address is not named: it could tell a stranger about the private network.
            return Err("its host must resolve to public addresses only");
        }
        if !encrypted && !addresses.iter().all(is_local) {
            return Err("it must start with https://, unless its host is loopback");
        }
        let ipv4 = addresses.iter().filter_map(|address| match address {
            IpAddr::V4(address) => Some(*address),
            IpAddr::V6(_) => None,
        });
        Some(ipv4.collect::<Vec<_>>())
            .filter(|ipv4| !ipv4.is_empty())
            .ok_or("its host must have an IPv4 address")
    }
}
