//! The kernel's operations in AVX-512, and in pairs of AVX2 vectors.
//!
//! SAFETY, for every block here: the callers of [`Lanes`] promise the instructions, a load reads only the array that it
//! is given, and any bits are a valid vector.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::kernel::{Activations, Lanes, multiply};

#[target_feature(enable = "avx2,fma")]
pub fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[target_feature(enable = "avx512f,avx512bw")]
pub fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[target_feature(enable = "avx2,fma")]
pub fn multiply_avx2(rows: &[&[Activations]], matrix: &[u8], results: &mut [f32]) {
    unsafe { multiply::<Avx2>(rows, matrix, results) }
}

#[target_feature(enable = "avx512f,avx512bw")]
pub fn multiply_avx512(rows: &[&[Activations]], matrix: &[u8], results: &mut [f32]) {
    unsafe { multiply::<Avx512>(rows, matrix, results) }
}

/// One body for both sets, so that the test of either covers the logic of the other.
macro_rules! lanes {
    ($set:ident: [$integers:ty, $floats:ty, $bf16:ty; $count:literal], $set1:ident $and:ident $shift_right:ident
     $multiply_bytes:ident $add:ident $widen:ident $shift_left:ident $multiply_words:ident $to_floats:ident
     $set1_floats:ident $multiply:ident $multiply_add:ident) => {
        struct $set;

        impl Lanes for $set {
            type Integers = [$integers; $count];
            type Floats = [$floats; $count];
            const ZERO: Self::Floats = unsafe { transmute::<[f32; 16], Self::Floats>([0.0; 16]) };

            #[inline(always)]
            unsafe fn repeat(word: i32) -> Self::Integers {
                [unsafe { $set1(word) }; $count]
            }

            #[inline(always)]
            unsafe fn unpack(line: &[u8; 64]) -> [Self::Integers; 2] {
                unsafe {
                    let [mut low, mut high] = [transmute::<[u8; 64], Self::Integers>(*line); 2];
                    for part in 0..$count {
                        low[part] = $and(low[part], $set1(0x0f0f_0f0f));
                        high[part] = $and($shift_right::<4>(high[part]), $set1(0x0f0f_0f0f));
                    }
                    [low, high]
                }
            }

            #[inline(always)]
            unsafe fn add_products(
                mut sums: Self::Integers,
                weights: Self::Integers,
                levels: Self::Integers,
            ) -> Self::Integers {
                for part in 0..$count {
                    sums[part] = unsafe { $add(sums[part], $multiply_bytes(weights[part], levels[part])) };
                }
                sums
            }

            #[inline(always)]
            unsafe fn scales(bf16: &[u8; 32]) -> Self::Floats {
                unsafe {
                    let (halves, mut scales) = (transmute::<[u8; 32], [$bf16; $count]>(*bf16), Self::ZERO);
                    for part in 0..$count {
                        scales[part] = transmute::<$integers, $floats>($shift_left::<16>($widen(halves[part])));
                    }
                    scales
                }
            }

            #[inline(always)]
            unsafe fn add_scaled(
                mut totals: Self::Floats,
                sums: Self::Integers,
                scales: Self::Floats,
                scale: f32,
            ) -> Self::Floats {
                for part in 0..$count {
                    totals[part] = unsafe {
                        let sums = $to_floats($multiply_words(sums[part], $set1(0x0001_0001)));
                        $multiply_add(sums, $multiply(scales[part], $set1_floats(scale)), totals[part])
                    };
                }
                totals
            }

            #[inline(always)]
            unsafe fn floats(totals: Self::Floats) -> [f32; 16] {
                unsafe { transmute::<Self::Floats, [f32; 16]>(totals) }
            }

            #[inline(always)]
            unsafe fn prefetch(address: *const u8) {
                unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
            }
        }
    };
}

lanes!(Avx2: [__m256i, __m256, __m128i; 2], _mm256_set1_epi32 _mm256_and_si256 _mm256_srli_epi16
    _mm256_maddubs_epi16 _mm256_add_epi16 _mm256_cvtepu16_epi32 _mm256_slli_epi32 _mm256_madd_epi16 _mm256_cvtepi32_ps
    _mm256_set1_ps _mm256_mul_ps _mm256_fmadd_ps);
lanes!(Avx512: [__m512i, __m512, __m256i; 1], _mm512_set1_epi32 _mm512_and_si512 _mm512_srli_epi16
    _mm512_maddubs_epi16 _mm512_add_epi16 _mm512_cvtepu16_epi32 _mm512_slli_epi32 _mm512_madd_epi16 _mm512_cvtepi32_ps
    _mm512_set1_ps _mm512_mul_ps _mm512_fmadd_ps);
