//! The product of 8-bit activations and 4-bit weights, in the widest vectors that this processor has.

use std::sync::LazyLock;

use crate::privacy::pack::from_bf16;
use crate::privacy::pack::quantise::{
    BLOCK_BYTES, BLOCK_INPUTS, LINE_BYTES, SCALE_BYTES, TILE_OUTPUTS, inverse, rounded_bits,
};

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Vectors(Set);

#[derive(Clone, Copy, Debug)]
enum Set {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    Portable,
}

impl Vectors {
    /// The widest first.
    fn available() -> Vec<Self> {
        let mut sets = vec![Self(Set::Portable)];
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            sets.push(Self(Set::Avx2));
            if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw") {
                sets.push(Self(Set::Avx512));
            }
        }
        sets.reverse();
        sets
    }

    pub fn best() -> Self {
        static BEST: LazyLock<Vectors> = LazyLock::new(|| Vectors::available()[0]);
        *BEST
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => "AVX-512",
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => "AVX2",
            Set::Portable => "portable",
        }
    }

    /// Compiles `work` for these vectors. It and all that it calls must be `#[inline(always)]`.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            // SAFETY: only `available` makes a `Vectors`, after asking the processor.
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => unsafe { super::x86::with_avx512(work) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { super::x86::with_avx2(work) },
            Set::Portable => work(),
        }
    }

    /// Each row times the matrix, one result after another.
    pub fn multiply(self, rows: &[&[Activations]], matrix: &[u8], outputs: usize) -> Vec<f32> {
        let mut results = vec![0.0; rows.len() * outputs];
        // SAFETY: as in `run`.
        unsafe {
            match self.0 {
                #[cfg(target_arch = "x86_64")]
                Set::Avx512 => super::x86::multiply_avx512(rows, matrix, &mut results),
                #[cfg(target_arch = "x86_64")]
                Set::Avx2 => super::x86::multiply_avx2(rows, matrix, &mut results),
                Set::Portable => multiply::<Portable>(rows, matrix, &mut results),
            }
        }
        results
    }
}

/// One block of a row.
#[derive(Clone, Copy)]
pub struct Activations {
    levels: [u8; BLOCK_INPUTS],
    scale: f32,
    /// Two 16-bit numbers that start the sums, and take out the 8 that was added to every weight.
    offset: i32,
}

impl Activations {
    #[inline(always)]
    pub fn append(blocks: &mut Vec<Self>, row: &[f32]) {
        for values in row.as_chunks::<BLOCK_INPUTS>().0 {
            let mut peak = 0;
            for value in values {
                peak = peak.max(value.abs().to_bits());
            }
            let scale = f32::from_bits(peak) / 127.0;
            let (inverse, mut levels, mut sum) = (inverse(scale), [0; BLOCK_INPUTS], 0);
            for (level, value) in levels.iter_mut().zip(values) {
                *level = rounded_bits(value * inverse) as u8;
                sum += i32::from(level.cast_signed());
            }
            blocks.push(Self { levels, scale, offset: ((-4 * sum) & 0xffff) | ((-4 * sum) << 16) });
        }
    }
}

/// What an instruction set supplies. Each vector has a 32-bit lane for every output of a tile.
///
/// # Safety
/// The processor must have the set.
pub(super) trait Lanes {
    type Integers: Copy;
    type Floats: Copy;
    const ZERO: Self::Floats;

    unsafe fn repeat(word: i32) -> Self::Integers;
    /// The low halves of the bytes, and the high ones.
    unsafe fn unpack(line: &[u8; LINE_BYTES]) -> [Self::Integers; 2];
    /// Adds the products of each two neighbouring bytes to their 16-bit sum. A block's sum stays within ±30,480.
    unsafe fn add_products(sums: Self::Integers, weights: Self::Integers, levels: Self::Integers) -> Self::Integers;
    unsafe fn scales(bf16: &[u8; SCALE_BYTES]) -> Self::Floats;
    /// Adds each lane's two sums, times both scales, to its total.
    unsafe fn add_scaled(totals: Self::Floats, sums: Self::Integers, scales: Self::Floats, scale: f32) -> Self::Floats;
    unsafe fn floats(totals: Self::Floats) -> [f32; TILE_OUTPUTS];
    unsafe fn prefetch(_address: *const u8) {}
}

#[inline(always)]
pub(super) unsafe fn multiply<L: Lanes>(rows: &[&[Activations]], matrix: &[u8], results: &mut [f32]) {
    let Some(first) = rows.first() else { return };
    let outputs = results.len() / rows.len();
    for (index, tile) in matrix.as_chunks().0.chunks_exact(first.len()).enumerate() {
        // Four rows share each unpacked weight, and their sums just fit in AVX2's registers.
        for (rows, results) in rows.chunks(4).zip(results.chunks_mut(4 * outputs)) {
            let results = &mut results[index * TILE_OUTPUTS..];
            // SAFETY: the caller's promise.
            unsafe {
                match *rows {
                    [a, b, c, d] => multiply_tile::<L, 4>([a, b, c, d], tile, results, outputs),
                    [a, b, c] => multiply_tile::<L, 3>([a, b, c], tile, results, outputs),
                    [a, b] => multiply_tile::<L, 2>([a, b], tile, results, outputs),
                    _ => multiply_tile::<L, 1>([rows[0]], tile, results, outputs),
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn multiply_tile<L: Lanes, const ROWS: usize>(
    rows: [&[Activations]; ROWS],
    tile: &[[u8; BLOCK_BYTES]],
    results: &mut [f32],
    outputs: usize,
) {
    let rows = rows.map(|row| &row[..tile.len()]);
    // With a count that it knows, the compiler unrolls the loop and runs out of registers, which costs a quarter.
    let lines = std::hint::black_box((BLOCK_BYTES - SCALE_BYTES) / LINE_BYTES);
    // SAFETY: the caller's promise. A prefetch may name any address.
    unsafe {
        let mut totals = [L::ZERO; ROWS];
        for (index, block) in tile.iter().enumerate() {
            // The next tile comes from memory while this one is worked on.
            for line in 0..BLOCK_BYTES.div_ceil(64) {
                L::prefetch(block.as_ptr().wrapping_add(size_of_val(tile) + 64 * line));
            }
            let mut sums = [L::repeat(0); ROWS];
            for row in 0..ROWS {
                sums[row] = L::repeat(rows[row][index].offset);
            }
            for (number, line) in block[SCALE_BYTES..].as_chunks().0.iter().enumerate().take(lines) {
                for (half, weights) in L::unpack(line).into_iter().enumerate() {
                    for row in 0..ROWS {
                        let levels = i32::from_le_bytes(rows[row][index].levels.as_chunks().0[2 * number + half]);
                        sums[row] = L::add_products(sums[row], weights, L::repeat(levels));
                    }
                }
            }
            let scales = L::scales(&block.as_chunks().0[0]);
            for row in 0..ROWS {
                totals[row] = L::add_scaled(totals[row], sums[row], scales, rows[row][index].scale);
            }
        }
        for (row, totals) in totals.into_iter().enumerate() {
            results[row * outputs..][..TILE_OUTPUTS].copy_from_slice(&L::floats(totals));
        }
    }
}

struct Portable;

impl Lanes for Portable {
    type Integers = [i16; 2 * TILE_OUTPUTS];
    type Floats = [f32; TILE_OUTPUTS];
    const ZERO: Self::Floats = [0.0; TILE_OUTPUTS];

    unsafe fn repeat(word: i32) -> Self::Integers {
        std::array::from_fn(|at| (word >> (at % 2 * 16)) as i16)
    }

    unsafe fn unpack(line: &[u8; LINE_BYTES]) -> [Self::Integers; 2] {
        [0, 4].map(|shift| std::array::from_fn(|at| i16::from_le_bytes(line.as_chunks().0[at]) >> shift & 0x0f0f))
    }

    unsafe fn add_products(sums: Self::Integers, weights: Self::Integers, levels: Self::Integers) -> Self::Integers {
        std::array::from_fn(|at| {
            let (low, high) = ((weights[at] & 0xff) * (levels[at] << 8 >> 8), (weights[at] >> 8) * (levels[at] >> 8));
            sums[at].wrapping_add(low + high)
        })
    }

    unsafe fn scales(bf16: &[u8; SCALE_BYTES]) -> Self::Floats {
        std::array::from_fn(|at| from_bf16(bf16.as_chunks().0[at]))
    }

    unsafe fn add_scaled(totals: Self::Floats, sums: Self::Integers, scales: Self::Floats, scale: f32) -> Self::Floats {
        std::array::from_fn(|at| {
            totals[at] + (f32::from(sums[2 * at]) + f32::from(sums[2 * at + 1])) * (scales[at] * scale)
        })
    }

    unsafe fn floats(totals: Self::Floats) -> [f32; TILE_OUTPUTS] {
        totals
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::privacy::pack::quantise;

    /// The numbers are ones that quantising keeps exactly, so a plain sum gives the right result.
    #[test]
    fn every_instruction_set_of_this_processor_gives_the_exact_product() {
        let (inputs, outputs, mut random) = (96, 48, StdRng::seed_from_u64(7));
        for count in 1..=9 {
            // The last outputs and the first rows are the ones that come nearest to an overflow.
            let weights: Vec<f32> = (0..inputs * outputs)
                .map(|at| match (at / outputs % BLOCK_INPUTS, at % outputs) {
                    (0, _) | (_, 47) => -8.0,
                    (_, 46) => 7.0,
                    _ => random.random_range(-8..=7) as f32,
                } * [0.5, -0.25, 2.0][at % outputs % 3])
                .collect();
            let values: Vec<f32> = (0..count * inputs)
                .map(|at| match (at / inputs, at % BLOCK_INPUTS) {
                    (1, input) if input % 4 < 2 => -127.0,
                    (0 | 1, _) | (_, 0) => 127.0,
                    _ => random.random_range(-127..=127) as f32,
                })
                .collect();
            let expected: Vec<f32> = (0..count * outputs)
                .map(|at| {
                    (0..inputs).map(|i| values[at / outputs * inputs + i] * weights[i * outputs + at % outputs]).sum()
                })
                .collect();
            let mut blocks = Vec::new();
            Activations::append(&mut blocks, &values);
            let rows: Vec<_> = blocks.chunks(inputs / BLOCK_INPUTS).collect();
            for vectors in Vectors::available() {
                assert_eq!(
                    vectors.multiply(&rows, &quantise::matrix(&weights, outputs), outputs),
                    expected,
                    "{vectors:?}"
                );
            }
        }
    }
}
