//! Tickets let a plain link download one job's files for a while, so that no token has to go in a URL.

use std::time::{Duration, SystemTime};

use taskbag_client::Token;

const LIFETIME: Duration = Duration::from_secs(600);

/// Signs tickets with a key that all servers with the same admin's token have.
#[derive(Clone)]
pub struct Tickets([u8; 32]);

impl Tickets {
    pub fn new(Token(hash): Token) -> Self {
        Self(hash.0)
    }

    /// A ticket stands for the token that asked for it, so revoking the token ends it.
    pub fn issue(&self, token_id: &str, job: &str, now: SystemTime) -> String {
        let expiry = unix_seconds(now + LIFETIME);
        format!("{expiry}.{token_id}.{}", self.signature(token_id, job, expiry))
    }

    /// Returns the token's id if the ticket is valid for the job.
    pub fn verify<'a>(&self, ticket: &'a str, job: &str, now: SystemTime) -> Option<&'a str> {
        let mut fields = ticket.splitn(3, '.');
        let (expiry, token_id) = (fields.next()?.parse().ok()?, fields.next()?);
        let signature: blake3::Hash = fields.next()?.parse().ok()?;
        (unix_seconds(now) <= expiry && signature == self.signature(token_id, job, expiry)).then_some(token_id)
    }

    fn signature(&self, token_id: &str, job: &str, expiry: u64) -> blake3::Hash {
        blake3::keyed_hash(&self.0, format!("{token_id}.{expiry}.{job}").as_bytes())
    }
}

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_holds_for_one_token_one_job_one_server_and_ten_minutes() {
        let [ours, theirs] = ["ours", "theirs"].map(|token| Tickets::new(token.parse().unwrap()));
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
        let ticket = ours.issue("viewer", "a", now);
        assert_eq!(ours.verify(&ticket, "a", now + LIFETIME), Some("viewer"));
        assert_eq!(ours.verify(&ticket, "a", now + LIFETIME + Duration::from_secs(1)), None);
        assert_eq!(ours.verify(&ticket, "b", now), None);
        assert_eq!(ours.verify(&ticket.replacen("1600.", "9600.", 1), "a", now), None);
        assert_eq!(ours.verify(&ticket.replacen("viewer", "admin", 1), "a", now), None);
        assert_eq!(theirs.verify(&ticket, "a", now), None);
    }
}
