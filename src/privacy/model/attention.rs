//! Attention within a band around each token, so that time is linear in length.

use std::f32::consts::TAU;
use std::ops::Range;

use candle_core::{Device, Result, Tensor};
use rayon::prelude::*;

use super::Config;
use super::kernel::Vectors;
use super::math::{Linear, product, softmax};
use crate::privacy::pack::Weights;

/// Queries that go through one product. With more, more of it falls outside the band.
const BLOCK: usize = 64;

/// The sine and cosine for each position and pair of dimensions, stretched as in YaRN.
pub struct Rotations(Vec<(f32, f32)>);

impl Rotations {
    pub fn new(config: &Config, positions: usize) -> Self {
        let (rope, pairs) = (&config.rope_parameters, config.head_dim / 2);
        let pair_turning = |times: f32| {
            pairs as f32 * (rope.original_max_position_embeddings / (times * TAU)).ln() / rope.rope_theta.ln()
        };
        let (fast, slow) = (pair_turning(rope.beta_fast), pair_turning(rope.beta_slow));
        let frequencies: Vec<_> = (0..pairs)
            .map(|pair| {
                let stretched = ((pair as f32 - fast) / (slow - fast)).clamp(0.0, 1.0);
                (1.0 - stretched + stretched / rope.factor) / rope.rope_theta.powf(pair as f32 / pairs as f32)
            })
            .collect();
        // Queries and keys each take half of the scaling of their product.
        let scale = (0.1 * rope.factor.ln() + 1.0) * (config.head_dim as f32).powf(-0.25);
        let angles = (0..positions).flat_map(|position| frequencies.iter().map(move |one| one * position as f32));
        Self(angles.map(|angle| (angle.sin() * scale, angle.cos() * scale)).collect())
    }

    fn turn(&self, heads: &mut [f32], position: usize, head_dim: usize) {
        let rotations = &self.0[position * head_dim / 2..];
        for head in heads.chunks_exact_mut(head_dim) {
            for ([x, y], (sin, cos)) in head.as_chunks_mut().0.iter_mut().zip(rotations) {
                (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
            }
        }
    }
}

pub struct Attention {
    /// Queries, keys and values.
    input: Linear,
    output: Linear,
    sinks: Vec<f32>,
}

impl Attention {
    pub fn load(weights: &Weights, config: &Config, name: &str) -> Result<Self> {
        let (queries, keys) = config.attention_widths();
        let layer = |letter, outputs| (format!("{name}.{letter}_proj"), outputs);
        Ok(Self {
            input: Linear::load(
                weights,
                config.hidden_size,
                &[layer('q', queries), layer('k', keys), layer('v', keys)],
            )?,
            output: Linear::load(weights, queries, &[layer('o', config.hidden_size)])?,
            sinks: weights.floats(&format!("{name}.sinks"), &[config.num_attention_heads])?,
        })
    }

    /// `texts` are the rows of each text. No token sees another text.
    pub fn apply(
        &self,
        config: &Config,
        rows: Vec<f32>,
        texts: &[Range<usize>],
        turns: &Rotations,
    ) -> Result<Vec<f32>> {
        let (queries, keys) = config.attention_widths();
        let mut projected = self.input.apply(rows)?;
        let positions = texts.iter().flat_map(|text| 0..text.len());
        for (row, position) in projected.chunks_exact_mut(queries + 2 * keys).zip(positions) {
            turns.turn(&mut row[..queries + keys], position, config.head_dim);
        }
        let projected = Tensor::from_vec(projected, ((), queries + 2 * keys), &Device::Cpu)?;
        let blocks = texts
            .iter()
            .flat_map(|text| text.clone().step_by(BLOCK).map(move |start| (start..text.end.min(start + BLOCK), text)));
        let mixed =
            blocks.collect::<Vec<_>>().into_par_iter().map(|(block, text)| self.mix(config, &projected, block, text));
        self.output.apply(mixed.collect::<Result<Vec<_>>>()?.concat())
    }

    fn mix(&self, config: &Config, projected: &Tensor, block: Range<usize>, text: &Range<usize>) -> Result<Vec<f32>> {
        let (reach, groups) = (config.sliding_window, config.num_key_value_heads);
        let (queries, keys) = config.attention_widths();
        let sharing = config.num_attention_heads / groups;
        let seen = block.start.saturating_sub(reach).max(text.start)..text.end.min(block.end + reach);
        // For each group of heads that share their keys, a row for each token and head.
        let by_group = |rows: &Range<usize>, column: usize, width: usize| {
            let part = projected.narrow(0, rows.start, rows.len())?.narrow(1, column, width)?;
            part.reshape((rows.len(), groups, ()))?.transpose(0, 1)?.contiguous()?.reshape((
                groups,
                (),
                config.head_dim,
            ))
        };
        let mut scores = product(&by_group(&block, 0, queries)?, &by_group(&seen, queries, keys)?.t()?)?;
        Vectors::best().run(
            #[inline(always)]
            || {
                for (index, scores) in scores.chunks_exact_mut(seen.len()).enumerate() {
                    let (group, token) = (index / sharing / block.len(), block.start + index / sharing % block.len());
                    let (start, end) = (token.saturating_sub(reach).max(seen.start), seen.end.min(token + reach + 1));
                    let band = start - seen.start..end - seen.start;
                    scores[..band.start].fill(0.0);
                    scores[band.end..].fill(0.0);
                    softmax(&mut scores[band], self.sinks[group * sharing + index % sharing]);
                }
            },
        );
        let shares = Tensor::from_vec(scores, (groups, (), seen.len()), &Device::Cpu)?;
        let mixed = shares.matmul(&by_group(&seen, queries + keys, keys)?)?;
        mixed.reshape((groups, block.len(), ()))?.transpose(0, 1)?.flatten_all()?.to_vec1()
    }
}
