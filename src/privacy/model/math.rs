//! Dense layers, on candle, and the steps between them in a form that the compiler turns into vectors.

use candle_core::{Device, Result, Tensor};

use crate::privacy::pack::Weights;
use crate::privacy::pack::quantise::{ROUNDER, rounded_bits};

const LANES: usize = 16;

pub struct Linear {
    /// A row for each input.
    weight: Tensor,
    bias: Vec<f32>,
}

impl Linear {
    /// Layers that read the same input become one, with their outputs side by side.
    pub fn load(weights: &Weights, inputs: usize, layers: &[(String, usize)]) -> Result<Self> {
        let (mut weight, mut bias) = (Vec::new(), Vec::new());
        for (name, outputs) in layers {
            weight.extend(weights.floats(&format!("{name}.weight"), &[*outputs, inputs])?);
            bias.extend(weights.floats(&format!("{name}.bias"), &[*outputs])?);
        }
        Ok(Self { weight: Tensor::from_vec(weight, (bias.len(), inputs), &Device::Cpu)?.t()?, bias })
    }

    pub fn apply(&self, rows: Vec<f32>) -> Result<Vec<f32>> {
        let mut results = product(&Tensor::from_vec(rows, ((), self.weight.dim(0)?), &Device::Cpu)?, &self.weight)?;
        add_to_rows(&mut results, &self.bias);
        Ok(results)
    }
}

pub fn product(left: &Tensor, right: &Tensor) -> Result<Vec<f32>> {
    left.matmul(right)?.flatten_all()?.to_vec1()
}

#[inline(always)]
pub fn add_to_rows(rows: &mut [f32], addend: &[f32]) {
    for row in rows.chunks_exact_mut(addend.len()) {
        add_scaled(row, addend, 1.0);
    }
}

#[inline(always)]
pub fn add_scaled(totals: &mut [f32], values: &[f32], scale: f32) {
    for (total, value) in totals.iter_mut().zip(values) {
        *total += value * scale;
    }
}

/// Root-mean-square normalisation.
pub struct Norm {
    pub weight: Vec<f32>,
    pub epsilon: f32,
}

impl Norm {
    pub fn apply(&self, rows: &[f32]) -> Vec<f32> {
        let mut results = Vec::with_capacity(rows.len());
        for row in rows.chunks_exact(self.weight.len()) {
            let squares = reduce(row, 0.0, |sum, value| sum + value * value, |left, right| left + right);
            let scale = (squares / row.len() as f32 + self.epsilon).sqrt().recip();
            results.extend(row.iter().zip(&self.weight).map(|(value, weight)| value * scale * weight));
        }
        results
    }
}

/// A fold in several lanes, which the compiler may not arrange by itself for floats.
#[inline(always)]
fn reduce(values: &[f32], start: f32, step: impl Fn(f32, f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [start; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = step(lanes[lane], chunk[lane]);
        }
    }
    join(lanes.into_iter().fold(start, &join), rest.iter().copied().fold(start, step))
}

/// To six digits. The standard one is a call for each number.
#[inline(always)]
pub fn exp(power: f32) -> f32 {
    let twos = power.clamp(-87.0, 87.0) * std::f32::consts::LOG2_E;
    let rest = (twos - (twos + ROUNDER - ROUNDER)) * std::f32::consts::LN_2;
    let high = 1.0 / 24.0 + rest * (1.0 / 120.0 + rest * (1.0 / 720.0));
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * high)));
    series * f32::from_bits(rounded_bits(twos).wrapping_add(127) << 23)
}

/// `sink` is one more score, whose share is dropped.
#[inline(always)]
pub fn softmax(scores: &mut [f32], sink: f32) {
    let larger = |left: f32, right: f32| if left > right { left } else { right };
    let peak = reduce(scores, sink, larger, larger);
    for score in &mut *scores {
        // A share this small counts for nothing, and smaller ones lead to subnormal numbers, which are slow.
        *score = exp(larger(*score - peak, -40.0));
    }
    let add = |left, right| left + right;
    let scale = (reduce(scores, 0.0, add, add) + exp(sink - peak)).recip();
    for score in scores {
        *score *= scale;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_close_to_the_standard_one() {
        for power in (-800..800).map(|tenths| tenths as f32 / 10.0) {
            assert!((super::exp(power) / power.exp() - 1.0).abs() < 1e-5, "{power}");
        }
    }
}
