//! The mixture of experts. Tokens are grouped by expert, so that each matrix is read once for a whole batch.

use candle_core::{Device, Result, Tensor};
use rayon::prelude::*;

use super::Config;
use super::kernel::{Activations, Vectors};
use super::math::{Linear, add_scaled, add_to_rows, exp, product, softmax};
use crate::privacy::pack::quantise::{BLOCK_INPUTS, FOUR_BITS};
use crate::privacy::pack::{Stored, Weights, widened};

const GATE_SLOPE: f32 = 1.702;
const GATE_LIMIT: f32 = 7.0;
/// A popular expert's tokens are shared among the cores in lots of this many.
const LOT: usize = 64;

/// One matrix and one bias for each expert. The matrices stay in the mapped file.
struct Matrices {
    stored: Stored,
    biases: Vec<f32>,
}

/// Rows in both the forms that a matrix may want.
struct Rows {
    floats: Vec<f32>,
    blocks: Vec<Activations>,
}

impl Rows {
    #[inline(always)]
    fn new(floats: Vec<f32>) -> Self {
        let mut blocks = Vec::with_capacity(floats.len() / BLOCK_INPUTS);
        Activations::append(&mut blocks, &floats);
        Self { floats, blocks }
    }
}

impl Matrices {
    fn load(weights: &Weights, name: &str, shape: [usize; 3]) -> Result<Self> {
        let biases = weights.floats(&format!("{name}_bias"), &[shape[0], shape[2]])?;
        Ok(Self { stored: weights.tensor(name, &shape)?.clone(), biases })
    }

    #[inline(always)]
    fn apply(&self, file: &[u8], expert: usize, rows: &Rows, chosen: impl Iterator<Item = usize>) -> Result<Vec<f32>> {
        let Stored { dtype, shape, range } = &self.stored;
        let (length, inputs, outputs) = (range.len() / shape[0], shape[1], shape[2]);
        let matrix = &file[range.start + expert * length..][..length];
        let mut results = if dtype == FOUR_BITS {
            let blocks = inputs / BLOCK_INPUTS;
            let chosen: Vec<_> = chosen.map(|row| &rows.blocks[row * blocks..][..blocks]).collect();
            Vectors::best().multiply(&chosen, matrix, outputs)
        } else {
            let chosen = chosen.flat_map(|row| &rows.floats[row * inputs..][..inputs]).copied().collect();
            let matrix = Tensor::from_vec(widened(matrix), (inputs, outputs), &Device::Cpu)?;
            product(&Tensor::from_vec(chosen, ((), inputs), &Device::Cpu)?, &matrix)?
        };
        add_to_rows(&mut results, &self.biases[expert * outputs..][..outputs]);
        Ok(results)
    }
}

pub struct Experts {
    router: Linear,
    gate_and_up: Matrices,
    down: Matrices,
}

impl Experts {
    pub fn load(weights: &Weights, config: &Config, name: &str) -> Result<Self> {
        let (count, width, inner) = (config.num_local_experts, config.hidden_size, config.intermediate_size);
        Ok(Self {
            router: Linear::load(weights, width, &[(format!("{name}.router"), count)])?,
            gate_and_up: Matrices::load(weights, &format!("{name}.experts.gate_up_proj"), [count, width, 2 * inner])?,
            down: Matrices::load(weights, &format!("{name}.experts.down_proj"), [count, inner, width])?,
        })
    }

    /// Adds what the experts make of `rows` to `totals`.
    pub fn add(&self, config: &Config, file: &[u8], rows: Vec<f32>, totals: &mut [f32]) -> Result<()> {
        let routes = self.route(config, rows.clone())?;
        let rows = Vectors::best().run(
            #[inline(always)]
            || Rows::new(rows),
        );
        let lots: Vec<_> =
            routes.iter().enumerate().flat_map(|(expert, all)| all.chunks(LOT).map(move |lot| (expert, lot))).collect();
        let results = lots.par_iter().with_max_len(1).map(|&(expert, lot)| {
            Vectors::best().run(
                #[inline(always)]
                || {
                    let both = self.gate_and_up.apply(file, expert, &rows, lot.iter().map(|(token, _)| *token))?;
                    self.down.apply(file, expert, &Rows::new(gated(&both, config.intermediate_size)), 0..lot.len())
                },
            )
        });
        let width = config.hidden_size;
        for ((_, lot), results) in lots.iter().zip(results.collect::<Result<Vec<_>>>()?) {
            for ((token, share), result) in lot.iter().zip(results.chunks_exact(width)) {
                add_scaled(&mut totals[token * width..], result, *share);
            }
        }
        Ok(())
    }

    /// For each expert, its tokens and its share in each.
    fn route(&self, config: &Config, rows: Vec<f32>) -> Result<Vec<Vec<(usize, f32)>>> {
        let (count, active) = (config.num_local_experts, config.num_experts_per_tok);
        let mut routes = vec![Vec::new(); count];
        let mut experts: Vec<_> = (0..count).collect();
        for (token, scores) in self.router.apply(rows)?.chunks_exact(count).enumerate() {
            let better = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
            experts.select_nth_unstable_by(active - 1, better);
            experts[..active].sort_unstable();
            let mut shares: Vec<_> = experts[..active].iter().map(|expert| scores[*expert]).collect();
            softmax(&mut shares, f32::NEG_INFINITY);
            experts.iter().zip(shares).for_each(|(expert, share)| routes[*expert].push((token, share)));
        }
        Ok(routes)
    }
}

#[inline(always)]
fn gated(both: &[f32], width: usize) -> Vec<f32> {
    let mut results = vec![0.0; both.len() / 2];
    for (results, both) in results.chunks_exact_mut(width).zip(both.chunks_exact(2 * width)) {
        for ((result, gate), up) in results.iter_mut().zip(&both[..width]).zip(&both[width..]) {
            let gate = gate.clamp(f32::MIN, GATE_LIMIT);
            *result = (up.clamp(-GATE_LIMIT, GATE_LIMIT) + 1.0) * gate / (1.0 + exp(-GATE_SLOPE * gate));
        }
    }
    results
}
