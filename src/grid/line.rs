//! A runner's line to a submitter: sealed questions and answers of any size, which the broker passes on and never stores.
//!
//! A question goes up in parts. The reply to its last part starts the answer, and the runner fetches the rest.

use std::collections::HashMap;
use std::time::Duration;

use async_nats::Client;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::archive::MAX_BYTES;
use super::protocol::{Answer, Question};
use super::seal::{KeyPair, PublicKey, Seal};

/// Small enough to cross a slow link within [`PART_PATIENCE`], and to leave room for heartbeats.
const LARGEST_PART: usize = 256 << 10;
const PART_PATIENCE: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_millis(100);
const ABANDONED_AFTER: Duration = Duration::from_secs(30);
const HEAD_BYTES: usize = 48;

/// One part of a question, or with a `total` of 0 the wish for one part of its answer.
struct Part<'a> {
    from: PublicKey,
    question: u64,
    offset: u32,
    total: u32,
    bytes: &'a [u8],
}

impl<'a> Part<'a> {
    fn write(&self) -> Vec<u8> {
        let Self { from, question, offset, total, bytes } = self;
        [&from[..], &question.to_be_bytes(), &offset.to_be_bytes(), &total.to_be_bytes(), bytes].concat()
    }

    fn read(payload: &'a [u8]) -> Option<Self> {
        let (from, rest) = payload.split_first_chunk()?;
        let (question, rest) = rest.split_first_chunk()?;
        let (offset, rest) = split_length(rest)?;
        let (total, bytes) = split_length(rest)?;
        Some(Self { from: *from, question: u64::from_be_bytes(*question), offset, total, bytes })
    }
}

fn split_length(bytes: &[u8]) -> Option<(u32, &[u8])> {
    bytes.split_first_chunk().map(|(length, rest)| (u32::from_be_bytes(*length), rest))
}

pub fn part_size(client: &Client) -> usize {
    client.max_payload().saturating_sub(HEAD_BYTES).clamp(1, LARGEST_PART)
}

fn pack(seal: &Seal, message: &impl Serialize, files: &[u8]) -> Vec<u8> {
    let json = serde_json::to_vec(message).expect("a message has only text as keys");
    seal.close([&(json.len() as u32).to_be_bytes(), &json[..], files].concat())
}

fn unpack<T: DeserializeOwned>(seal: &Seal, sealed: Vec<u8>) -> Option<(T, Vec<u8>)> {
    let bytes = seal.open(sealed)?;
    let (length, rest) = split_length(&bytes)?;
    let (json, files) = rest.split_at_checked(length as usize)?;
    Some((serde_json::from_slice(json).ok()?, files.into()))
}

/// The runner's end.
pub struct Line {
    client: Client,
    subject: String,
    own: PublicKey,
    seal: Seal,
}

impl Line {
    pub fn new(client: Client, subject: String, submitter: &PublicKey) -> Option<Self> {
        let keys = KeyPair::generate();
        Some(Self { client, subject, own: keys.public, seal: keys.seal_with(submitter)? })
    }

    /// Asks until there is an answer, so a question must bear repeating.
    pub async fn ask(&self, question: &Question, files: &[u8]) -> (Answer, Vec<u8>) {
        let sealed = pack(&self.seal, question, files);
        loop {
            match self.exchange(&sealed).await {
                Some(answer) => return answer,
                None => sleep(RETRY_PAUSE).await,
            }
        }
    }

    pub async fn ask_by(&self, deadline: Instant, question: &Question) -> Option<Answer> {
        timeout_at(deadline, self.ask(question, &[])).await.ok().map(|(answer, _)| answer)
    }

    async fn exchange(&self, sealed: &[u8]) -> Option<(Answer, Vec<u8>)> {
        let (question, size) = (rand::random(), part_size(&self.client));
        let mut last = (0, Vec::new());
        for (index, bytes) in sealed.chunks(size).enumerate() {
            last = self.send(question, index * size, sealed.len(), bytes).await?;
        }
        let (total, mut answer) = last;
        while answer.len() < total {
            answer.extend(self.send(question, answer.len(), 0, &[]).await?.1);
        }
        unpack(&self.seal, answer)
    }

    /// Gives the length of the whole answer, and a part of it.
    async fn send(&self, question: u64, offset: usize, total: usize, bytes: &[u8]) -> Option<(usize, Vec<u8>)> {
        let part = Part { from: self.own, question, offset: offset as u32, total: total as u32, bytes };
        let reply = timeout(PART_PATIENCE, self.client.request(self.subject.clone(), part.write().into())).await;
        split_length(&reply.ok()?.ok()?.payload).map(|(total, bytes)| (total as usize, bytes.into()))
    }
}

/// The submitter's end of every runner's line.
pub struct Desk {
    keys: KeyPair,
    /// Questions that have partly arrived, and answers that have partly gone.
    under_way: HashMap<(PublicKey, u64), (Instant, Vec<u8>)>,
}

impl Desk {
    pub fn new(keys: KeyPair) -> Self {
        Self { keys, under_way: HashMap::new() }
    }

    /// The reply to one part. `None` for one that makes no sense, after which the runner starts over.
    pub fn receive<'a>(
        &mut self,
        payload: &[u8],
        part_size: usize,
        answer: impl FnOnce(Question, Vec<u8>) -> (Answer, &'a [u8]),
    ) -> Option<Vec<u8>> {
        self.under_way.retain(|_, (touched, _)| touched.elapsed() < ABANDONED_AFTER);
        let part = Part::read(payload)?;
        let (key, mut offset, total) = ((part.from, part.question), part.offset as usize, part.total as usize);
        let mut bytes = self.under_way.remove(&key).map(|(_, bytes)| bytes).unwrap_or_default();
        if total > 0 {
            if bytes.len() != offset || total > 2 * MAX_BYTES as usize {
                return None;
            }
            bytes.extend(part.bytes);
            if bytes.len() < total {
                self.under_way.insert(key, (Instant::now(), bytes));
                return Some(0u32.to_be_bytes().into());
            }
            let seal = self.keys.seal_with(&part.from)?;
            let (question, files) = unpack(&seal, bytes)?;
            let (answer, files) = answer(question, files);
            (bytes, offset) = (pack(&seal, &answer, files), 0);
        }
        let chunk = bytes.get(offset..)?.chunks(part_size).next()?;
        let reply = [&(bytes.len() as u32).to_be_bytes(), chunk].concat();
        if offset + chunk.len() < bytes.len() {
            self.under_way.insert(key, (Instant::now(), bytes));
        }
        Some(reply)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn bytes_that_no_runner_sealed_get_no_answer(offset in 0u32..3, total in 0u32..40, bytes in proptest::collection::vec(0u8.., 0..60), cut in 0usize..200) {
            let mut payload = Part { from: [9; 32], question: 1, offset, total, bytes: &bytes }.write();
            payload.truncate(cut);
            let reply = Desk::new(KeyPair::generate()).receive(&payload, 100, |_, _| panic!("it was taken for a question"));
            proptest::prop_assert!(reply.is_none_or(|reply| reply == [0; 4]));
        }
    }
}
