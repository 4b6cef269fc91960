//! Reads a webhook's deliveries, from pages that move as deliveries are added and expire.

use std::collections::BTreeMap;

use fiscalhook::Timestamp;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::api::Api;
use crate::progress::Progress;

/// Bounds the memory and the time that an endless history takes.
const MAX_DELIVERIES: usize = 1_000_000;
const MAX_PAGES: u64 = 40_000;
const MAX_TEXT: usize = 255;

const MAX_PASSES: usize = 3;

#[derive(Deserialize)]
pub struct Delivery {
    pub id: u64,
    #[serde(rename = "evento", deserialize_with = "short_text")]
    pub event_type: String,
    #[serde(rename = "evento_id", deserialize_with = "short_text")]
    pub event_id: String,
    pub status: Status,
    #[serde(rename = "criado_em", deserialize_with = "time")]
    pub created_at: Timestamp,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
pub enum Status {
    #[serde(rename = "pendente")]
    Pending,
    #[serde(rename = "entregue")]
    Delivered,
    #[serde(rename = "falhou")]
    Failed,
    #[serde(other)]
    Unknown,
}

/// Its `links` are never read: they could lead anywhere.
#[derive(Deserialize)]
struct Page {
    data: Vec<Delivery>,
    meta: Meta,
}

#[derive(Deserialize)]
struct Meta {
    current_page: u64,
    last_page: u64,
    total: usize,
}

/// Every delivery that was seen, by its id, which is higher for a later one.
#[derive(Default)]
pub struct History(BTreeMap<u64, Delivery>);

impl History {
    /// Reads every page, and says whether that surely gave every delivery.
    ///
    /// A new delivery only makes a row come twice. One that is removed can hide a row between two
    /// pages, so then the pages are read again, until that finds nothing more.
    pub async fn read(&mut self, api: &Api) -> Result<bool, String> {
        for _ in 0..MAX_PASSES {
            let (known, newest) = (self.len(), self.newest());
            let mut totals = self.read_pages(api, None).await?;
            if totals.len() > 1 {
                totals.push(self.catch_up(api).await?);
            }
            let found_nothing =
                newest.is_some_and(|newest| self.0.range(..=newest).count() == known);
            let has_all = totals.last().is_some_and(|&total| self.len() >= total);
            if has_all && (totals.is_sorted() || found_nothing) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reads the deliveries that were added since the last reading, and gives the history's total.
    pub async fn catch_up(&mut self, api: &Api) -> Result<usize, String> {
        Ok(self.read_pages(api, self.newest()).await?[0])
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Oldest first.
    pub fn deliveries(&self) -> impl DoubleEndedIterator<Item = &Delivery> {
        self.0.values()
    }

    fn newest(&self) -> Option<u64> {
        self.0.keys().next_back().copied()
    }

    /// Reads from the first page to the last, or until only deliveries older than `down_to` are
    /// left. Gives the total that each page stated.
    async fn read_pages(&mut self, api: &Api, down_to: Option<u64>) -> Result<Vec<usize>, String> {
        let (mut totals, mut progress) = (Vec::new(), Progress::new("deliveries read:"));
        for number in 1.. {
            let Page { data, meta } = api.get(&format!("/entregas?page={number}")).await?;
            if meta.current_page != number {
                return Err(format!("the API gave page {} for page {number}", meta.current_page));
            }
            if meta.last_page > MAX_PAGES || self.len() > MAX_DELIVERIES {
                return Err("the history is over the limit of a million deliveries".into());
            }
            // The provider does not document its order, so the page must show that it is newest first.
            let only_older_left = matches!(
                &data[..],
                [first, .., last] if first.id > last.id && Some(last.id) <= down_to
            );
            let is_last = data.is_empty() || number >= meta.last_page || only_older_left;
            totals.push(meta.total);
            self.0.extend(data.into_iter().map(|delivery| (delivery.id, delivery)));
            progress.show(self.len() as u64);
            if is_last {
                break;
            }
        }
        Ok(totals)
    }
}

fn short_text<'a, D: Deserializer<'a>>(value: D) -> Result<String, D::Error> {
    let text = String::deserialize(value)?;
    if text.is_empty() || text.len() > MAX_TEXT {
        return Err(Error::custom("it is empty or too long"));
    }
    Ok(text)
}

fn time<'a, D: Deserializer<'a>>(value: D) -> Result<Timestamp, D::Error> {
    bridge::parse_time(&String::deserialize(value)?).ok_or_else(|| Error::custom("it is no time"))
}
