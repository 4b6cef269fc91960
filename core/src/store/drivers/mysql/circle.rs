//! Visits the accounts that have a row in the queue, in a circle, as [`Exchange`] describes.
//!
//! No server can be made to skip through an index. So each step is a statement of its own, which
//! leaves its account in a variable for the next. A round trip takes twice the steps of the last.

use crate::db::mysql::{Connection, Fault, NOW, Results, Script, list};
use crate::store::drivers::{Exchange, LOOK_AHEAD};

/// Two steps are enough to find that there is only one account.
const FIRST_STEPS: usize = 2;

pub struct Circle<'a> {
    /// The condition that chooses the rows of the exchange's namespace and provider.
    owner: &'a str,
    slots: usize,
    /// The account that was visited last.
    last: Option<i64>,
    visited: Vec<i64>,
    /// The accounts that have a note ready.
    pub ready: Vec<i64>,
    is_over: bool,
}

impl<'a> Circle<'a> {
    pub fn new(exchange: &Exchange<'_>, owner: &'a str) -> Self {
        let last = exchange.first_account.and_then(|bytes| bytes.try_into().ok());
        let (last, slots) = (last.map(i64::from_be_bytes), exchange.tokens.len());
        Self { owner, slots, last, visited: Vec::new(), ready: Vec::new(), is_over: slots == 0 }
    }

    pub fn next_account(&self) -> Option<Vec<u8>> {
        self.last.map(|last| last.to_be_bytes().into())
    }

    /// Whether no note of any account was ready.
    pub fn is_idle(&self) -> bool {
        self.ready.is_empty() && self.visited.len() < LOOK_AHEAD
    }

    /// A step gives one number: twice its account, and one more if that has a note ready.
    pub fn ask(&self, script: &mut Script) {
        if self.is_over {
            return;
        }
        let Self { owner, visited, .. } = self;
        let first_account = |condition: &str| {
            format!(
                "(SELECT account * 2 + (ready_at <= {NOW}) FROM fiscalhook_queue \
                 FORCE INDEX (of_account) WHERE {owner}{condition} ORDER BY account, ready_at LIMIT 1)"
            )
        };
        // An only account is taken to be ready. Finding out would step over its rows that await the
        // server's purge, as the search for its notes is about to.
        let after = |account: String| {
            let [next, first] =
                [">", "<"].map(|is| first_account(&format!(" AND account {is} {account}")));
            format!("COALESCE({next}, {first}, {account} * 2 + 1)")
        };
        let first = match self.last {
            Some(last) => after(last.to_string()),
            None => format!(
                "(SELECT account * 2 + 1 FROM fiscalhook_queue FORCE INDEX (ready) \
                 WHERE {owner} AND ready_at <= {NOW} ORDER BY ready_at, position LIMIT 1)"
            ),
        };
        let steps = (visited.len() + FIRST_STEPS).min(LOOK_AHEAD - visited.len());
        // In a SET, the same query would lock the rows that it reads.
        script.add(format!("SELECT {first} INTO @step0"));
        for step in 1..steps {
            let next = after(format!("@step{} DIV 2", step - 1));
            script.add(format!("SELECT {next} INTO @step{step}"));
        }
        script.add(format!("SELECT {}", list((0..steps).map(|step| format!("@step{step}")))));
    }

    /// Takes the answer to [`ask`](Self::ask), and goes on until there is an account for each slot.
    pub async fn finish(
        &mut self,
        db: &mut Connection,
        results: &mut Results,
    ) -> Result<(), Fault> {
        self.read(results);
        while !self.is_over {
            let mut script = Script::default();
            self.ask(&mut script);
            self.read(&mut db.run(script).await?);
        }
        Ok(())
    }

    fn read(&mut self, results: &mut Results) {
        if self.is_over {
            return;
        }
        let mut steps = results.row();
        while !self.is_over && !steps.is_empty() {
            match steps.optional_number().filter(|step| !self.visited.contains(&(step / 2))) {
                Some(step) => self.visit(step / 2, step % 2 == 1),
                None => self.is_over = true,
            }
        }
    }

    fn visit(&mut self, account: i64, is_ready: bool) {
        self.last = Some(account);
        self.visited.push(account);
        self.ready.extend(is_ready.then_some(account));
        self.is_over = self.ready.len() == self.slots || self.visited.len() == LOOK_AHEAD;
    }
}
