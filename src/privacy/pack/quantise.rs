//! How weights are stored in fewer bits.
//!
//! An expert's matrix is cut into tiles of 16 outputs, and each tile into blocks of 32 inputs. A block holds a bf16
//! scale for each output, then four lines of 64 bytes. Byte `4 * output + i` of line `n` holds the weights of inputs
//! `8 * n + i` (low half) and `8 * n + 4 + i` (high half), each as `weight / scale + 8`. A vector of any width thus
//! holds whole outputs, and needs no shuffle and no sum across its lanes.

use std::array;

pub const FOUR_BITS: &str = "Q4";
pub const EIGHT_BITS: &str = "Q8";
pub const TILE_OUTPUTS: usize = 16;
pub const BLOCK_INPUTS: usize = 32;
pub const SCALE_BYTES: usize = 2 * TILE_OUTPUTS;
pub const LINE_BYTES: usize = 4 * TILE_OUTPUTS;
pub const BLOCK_BYTES: usize = SCALE_BYTES + TILE_OUTPUTS * BLOCK_INPUTS / 2;

/// The levels that a block's largest weight may be put on. Clipping it a little often serves the others better.
const PEAK_LEVELS: [f32; 5] = [-8.0, -7.0, -7.5, -8.4, -8.9];

type Outputs = [f32; TILE_OUTPUTS];

pub fn matrix_bytes(inputs: usize, outputs: usize) -> usize {
    inputs / BLOCK_INPUTS * (outputs / TILE_OUTPUTS) * BLOCK_BYTES
}

pub fn row_bytes(width: usize) -> usize {
    size_of::<f32>() + width
}

/// The nearest whole number, in the low bits of a float. Unlike `round` and `as`, it is a vector instruction anywhere.
#[inline(always)]
pub fn rounded_bits(value: f32) -> u32 {
    (value + ROUNDER).to_bits()
}

/// A sum with this keeps no fraction.
pub const ROUNDER: f32 = 12_582_912.0;

/// Four bits a weight, for a matrix with a row for each input.
pub fn matrix(weights: &[f32], outputs: usize) -> Vec<u8> {
    let mut packed = Vec::with_capacity(matrix_bytes(weights.len() / outputs, outputs));
    for tile in 0..outputs / TILE_OUTPUTS {
        for rows in weights.chunks_exact(BLOCK_INPUTS * outputs) {
            let block: [Outputs; BLOCK_INPUTS] = array::from_fn(|input| rows[input * outputs..].as_chunks().0[tile]);
            let scales = best_scales(&block);
            packed.extend(scales.iter().flat_map(|scale| ((scale.to_bits() >> 16) as u16).to_le_bytes()));
            let inverses = scales.map(inverse);
            let stored = |input: usize, output: usize| (level(block[input][output], inverses[output]) + 8.0) as u8;
            for line in 0..4 {
                packed.extend((0..LINE_BYTES).map(|byte| {
                    let (input, output) = (8 * line + byte % 4, byte / 4);
                    stored(input, output) | stored(input + 4, output) << 4
                }));
            }
        }
    }
    packed
}

#[inline(always)]
pub fn inverse(scale: f32) -> f32 {
    if scale.is_normal() { 1.0 / scale } else { 0.0 }
}

fn level(weight: f32, inverse_scale: f32) -> f32 {
    (weight * inverse_scale).clamp(-8.0, 7.0) + ROUNDER - ROUNDER
}

fn best_scales(block: &[Outputs; BLOCK_INPUTS]) -> Outputs {
    let peaks = block.iter().fold([0.0; TILE_OUTPUTS], |peaks: Outputs, row| {
        array::from_fn(|output| if row[output].abs() > peaks[output].abs() { row[output] } else { peaks[output] })
    });
    let (mut best, mut least) = ([0.0; TILE_OUTPUTS], [f32::INFINITY; TILE_OUTPUTS]);
    for peak_level in PEAK_LEVELS {
        let scales = peaks.map(|peak| f32::from_bits(((peak / peak_level).to_bits() + 0x8000) & 0xffff_0000));
        let inverses = scales.map(inverse);
        let errors = block.iter().fold([0.0; TILE_OUTPUTS], |errors: Outputs, row| {
            array::from_fn(|output| {
                let error = row[output] - level(row[output], inverses[output]) * scales[output];
                errors[output] + error * error
            })
        });
        for output in 0..TILE_OUTPUTS {
            if errors[output] < least[output] {
                (best[output], least[output]) = (scales[output], errors[output]);
            }
        }
    }
    best
}

/// Eight bits a weight, after one scale.
pub fn row(weights: &[f32]) -> Vec<u8> {
    let scale = weights.iter().fold(0.0, |peak, weight| weight.abs().max(peak)) / 127.0;
    let inverse = inverse(scale);
    scale.to_le_bytes().into_iter().chain(weights.iter().map(|weight| rounded_bits(weight * inverse) as u8)).collect()
}

pub fn unpack_row(packed: &[u8]) -> Vec<f32> {
    let Some((scale, levels)) = packed.split_first_chunk() else { return Vec::new() };
    levels.iter().map(|level| f32::from(level.cast_signed()) * f32::from_le_bytes(*scale)).collect()
}
