mod audit;
mod forgeries;
mod samples;
mod verdicts;

use serde_json::json;

use self::audit::{Finding, audit};
use self::samples::Samples;
use self::verdicts::Verdict;
use crate::failure::{Outcome, exit};
use crate::input::{Header, Platform, Secret};
use crate::output::{self, BAD, Format, GOOD, UNSURE, painted, safe};
use crate::poster::Poster;
use crate::send::unreachable;

const EXAMPLES: &str =
    "It sends about 25 requests. Each ref starts with fiscalhook-check-. The notes are in homologation,
but where a provider sends no environment, your handlers will run on them. It exits with 1 if any check fails.

Example:
  fiscalhook check http://localhost:8000/hooks/nfe --provider emissornfe";

/// Audit your own receiver, whatever it is written in
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// The receiver
    url: String,
    #[command(flatten)]
    platform: Platform,
    #[command(flatten)]
    header: Header,
    #[command(flatten)]
    secret: Secret,
    #[command(flatten)]
    format: Format,
}

impl Check {
    pub async fn run(self) -> Outcome {
        let (poster, secret) = (Poster::new(&self.url)?, self.secret.for_signing()?);
        let names = self.header.names(self.platform.provider)?;
        let audit = audit(&poster, Samples { names, secret: &secret }).await?;
        let findings = audit.map_err(|why| unreachable(&why))?;
        let [passed, failed, inconclusive] = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive]
            .map(|verdict| findings.iter().filter(|finding| finding.verdict == verdict).count());
        if self.format.json {
            let report = json!({"passed": passed, "failed": failed, "inconclusive": inconclusive, "checks": findings});
            output::json(report)?;
        } else {
            findings.iter().map(row).try_for_each(output::line)?;
            output::line(format!(
                "\n{passed} passed, {failed} failed, {inconclusive} inconclusive"
            ))?;
        }
        exit(failed == 0)
    }
}

fn row(finding: &Finding) -> String {
    let (style, word) = match finding.verdict {
        Verdict::Pass => (GOOD, "pass"),
        Verdict::Fail => (BAD, "FAIL"),
        Verdict::Inconclusive => (UNSURE, "inconclusive"),
    };
    let verdict = painted(style, format!("{word:<14}"));
    let fix = finding.fix.map(|fix| format!("\n{:14}Fix: {fix}", "")).unwrap_or_default();
    format!("{verdict}{:<21}{}{fix}", finding.check, safe(&finding.observed))
}
