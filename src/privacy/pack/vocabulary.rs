//! The tokenizer's vocabulary as a table that is searched in place, since parsing its 28 MB of JSON takes a second.
//!
//! The table is a count, then each token's id, start and end in the order of its bytes, then those bytes.

use std::collections::HashMap;

use serde_json::Value;

const ENTRY_BYTES: usize = 12;

/// The word pattern and the table of a `tokenizer.json`.
pub(super) fn compile(tokenizer: &Value) -> Option<(String, Vec<u8>)> {
    // The file spells a printable byte as itself, and the others as the characters from U+0100 on.
    let (printable, others): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..));
    let bytes: HashMap<char, u8> =
        printable.into_iter().map(|byte| (byte.into(), byte)).chain(('\u{100}'..).zip(others)).collect();
    let tokens = tokenizer["model"]["vocab"].as_object()?.iter().map(|(token, id)| {
        Some((token.chars().map(|letter| bytes.get(&letter).copied()).collect::<Option<_>>()?, id.as_u64()? as u32))
    });
    let mut tokens: Vec<(Vec<u8>, u32)> = tokens.collect::<Option<_>>()?;
    tokens.sort_unstable();

    let (mut table, mut start) = ((tokens.len() as u32).to_le_bytes().to_vec(), 0);
    for (token, id) in &tokens {
        let end = start + token.len() as u32;
        table.extend([*id, start, end].map(u32::to_le_bytes).as_flattened());
        start = end;
    }
    table.extend(tokens.iter().flat_map(|(token, _)| token));
    Some((tokenizer["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"].as_str()?.to_owned(), table))
}

pub fn id_of(table: &[u8], token: &[u8]) -> Option<u32> {
    let (count, rest) = table.split_first_chunk()?;
    let (entries, bytes) = rest.split_at_checked(u32::from_le_bytes(*count) as usize * ENTRY_BYTES)?;
    let entries = entries.as_chunks::<ENTRY_BYTES>().0;
    let field = |entry: &[u8; ENTRY_BYTES], index: usize| u32::from_le_bytes(entry.as_chunks().0[index]);
    let found = entries
        .binary_search_by_key(&Some(token), |entry| bytes.get(field(entry, 1) as usize..field(entry, 2) as usize));
    Some(field(&entries[found.ok()?], 0))
}
