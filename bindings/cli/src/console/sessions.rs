//! Who has signed in. Sessions are random numbers in memory, so a restart ends them all.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use axum::http::header::COOKIE;
use subtle::ConstantTimeEq;

/// A working day.
const LIFETIME: Duration = Duration::from_secs(12 * 3600);

/// Past this many, the oldest ends.
const MAX_SESSIONS: usize = 1000;

pub struct Sessions {
    token: String,
    cookie_name: String,
    open: Mutex<VecDeque<Session>>,
}

#[derive(Clone)]
pub struct Session {
    id: String,
    /// Each of its forms carries this, which another site cannot read.
    pub csrf: String,
    began: Instant,
}

impl Sessions {
    pub fn new(token: String, port: u16) -> Self {
        // A host's ports share their cookies, and may each have a console.
        Self { token, cookie_name: format!("fiscalhook_{port}"), open: Mutex::default() }
    }

    pub fn is_token(&self, given: &str) -> bool {
        // People paste the whole line that the command printed.
        let given = given.trim();
        let value = given.strip_prefix("FISCALHOOK_TOKEN=").unwrap_or(given);
        is_same(given, &self.token) || is_same(value, &self.token)
    }

    /// Gives the value of a `Set-Cookie`.
    pub fn begin(&self, is_https: bool) -> fiscalhook::Result<String> {
        let (id, csrf) = (bridge::random_hex::<32>()?, bridge::random_hex::<32>()?);
        let cookie = self.cookie(&id, LIFETIME, is_https);
        let mut open = self.open();
        if open.len() == MAX_SESSIONS {
            open.pop_front();
        }
        open.push_back(Session { id, csrf, began: Instant::now() });
        Ok(cookie)
    }

    /// Gives the value of a `Set-Cookie`.
    pub fn end(&self, session: &Session, is_https: bool) -> String {
        self.open().retain(|other| other.id != session.id);
        self.cookie("", Duration::ZERO, is_https)
    }

    pub fn find(&self, headers: &HeaderMap) -> Option<Session> {
        // Another program's cookie on this host may be any bytes.
        let lines = headers.get_all(COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
        let cookies = Vec::from_iter(lines).join(";");
        let mut pairs = cookies.split(';').filter_map(|cookie| cookie.trim().split_once('='));
        let (_, id) = pairs.find(|(name, _)| *name == self.cookie_name)?;
        self.open().iter().find(|it| is_same(id, &it.id) && it.began.elapsed() < LIFETIME).cloned()
    }

    /// `Lax` lets a link in a support ticket open its page. No GET changes anything.
    fn cookie(&self, id: &str, lifetime: Duration, is_https: bool) -> String {
        let (name, seconds) = (&self.cookie_name, lifetime.as_secs());
        let secure = if is_https { "; Secure" } else { "" };
        format!("{name}={id}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}")
    }

    fn open(&self) -> MutexGuard<'_, VecDeque<Session>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Session {
    pub fn made_form(&self, csrf: &str) -> bool {
        is_same(csrf, &self.csrf)
    }
}

fn is_same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}
