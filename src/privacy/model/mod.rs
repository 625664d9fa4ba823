//! `openai/privacy-filter`: a transformer that labels each token of a text.

mod attention;
mod experts;
mod kernel;
#[cfg(test)]
pub mod made_up;
mod math;
mod tokenizer;
mod viterbi;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::collections::BTreeMap;
use std::ops::Range;

use candle_core::Result;
use rayon::prelude::*;
use serde::Deserialize;

use super::pack::quantise::{EIGHT_BITS, unpack_row};
use super::pack::{EMBEDDINGS, Stored, Weights, invalid, widened};
use super::spans::Span;
use attention::{Attention, Rotations};
use experts::Experts;
pub use kernel::Vectors;
use math::{Linear, Norm, add_scaled};
pub use tokenizer::Token;
use tokenizer::Tokenizer;
use viterbi::Label;

/// The model's `config.json`.
#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    head_dim: usize,
    num_attention_heads: usize,
    num_key_value_heads: usize,
    /// How many tokens one sees on each side.
    sliding_window: usize,
    num_local_experts: usize,
    num_experts_per_tok: usize,
    rms_norm_eps: f32,
    rope_parameters: Rope,
    id2label: BTreeMap<usize, String>,
}

#[derive(Deserialize)]
struct Rope {
    rope_theta: f32,
    factor: f32,
    beta_fast: f32,
    beta_slow: f32,
    original_max_position_embeddings: f32,
}

impl Config {
    /// Of all queries, and of all keys or values.
    fn attention_widths(&self) -> (usize, usize) {
        (self.num_attention_heads * self.head_dim, self.num_key_value_heads * self.head_dim)
    }
}

struct Layer {
    before_attention: Norm,
    attention: Attention,
    before_experts: Norm,
    experts: Experts,
}

pub struct Model {
    weights: Weights,
    config: Config,
    tokenizer: Tokenizer,
    labels: Vec<Label>,
    embeddings: Stored,
    layers: Vec<Layer>,
    before_score: Norm,
    score: Linear,
}

impl Model {
    pub fn load(mut weights: Weights) -> Result<Self> {
        let config = Config::deserialize(&weights.config).map_err(invalid)?;
        let vocabulary = std::mem::take(&mut weights.vocabulary);
        let norm = |name: &str| -> Result<_> {
            let weight = weights.floats(&format!("{name}.weight"), &[config.hidden_size])?;
            Ok(Norm { weight, epsilon: config.rms_norm_eps })
        };
        let layer = |number| {
            let name = |part| format!("model.layers.{number}.{part}");
            Ok(Layer {
                before_attention: norm(&name("input_layernorm"))?,
                attention: Attention::load(&weights, &config, &name("self_attn"))?,
                before_experts: norm(&name("post_attention_layernorm"))?,
                experts: Experts::load(&weights, &config, &name("mlp"))?,
            })
        };
        let (tokenizer, layers) = rayon::join(
            || Tokenizer::new(&weights.word_pattern, vocabulary),
            || (0..config.num_hidden_layers).into_par_iter().map(layer).collect::<Result<_>>(),
        );
        let labels: Option<Vec<_>> = config.id2label.values().map(|name| Label::named(name)).collect();
        Ok(Self {
            tokenizer: tokenizer?,
            labels: labels.ok_or_else(|| invalid("it has a label that airstep does not know"))?,
            embeddings: weights.tensor(EMBEDDINGS, &[config.vocab_size, config.hidden_size])?.clone(),
            layers: layers?,
            before_score: norm("model.norm")?,
            score: Linear::load(&weights, config.hidden_size, &[("score".into(), config.id2label.len())])?,
            config,
            weights,
        })
    }

    pub fn tokens(&self, text: &str) -> Vec<Token> {
        self.tokenizer.tokens(text)
    }

    /// The private spans of each text, which may start or end inside a character.
    pub fn spans(&self, texts: &[Vec<Token>]) -> Result<Vec<Vec<Span>>> {
        let spans = texts.iter().zip(self.scores(texts)?).map(|(tokens, scores)| {
            let in_bytes = |(span, kind): (Range<usize>, _)| Span {
                range: tokens[span.start].range.start..tokens[span.end - 1].range.end,
                kind,
            };
            viterbi::spans(&self.labels, &scores).into_iter().map(in_bytes).collect()
        });
        Ok(spans.collect())
    }

    /// The best label of each token by itself.
    pub fn labels(&self, texts: &[Vec<Token>]) -> Result<Vec<Vec<usize>>> {
        let best = |scores: &[f32]| viterbi::best(0..scores.len(), scores);
        Ok(self.scores(texts)?.iter().map(|text| text.chunks_exact(self.labels.len()).map(best).collect()).collect())
    }

    /// For each text, the score of each label for each token.
    fn scores(&self, texts: &[Vec<Token>]) -> Result<Vec<Vec<f32>>> {
        let (mut state, mut rows) = (Vec::new(), Vec::new());
        for tokens in texts {
            let start = state.len() / self.config.hidden_size;
            rows.push(start..start + tokens.len());
            state.extend(tokens.iter().flat_map(|token| self.embedding(token.id)));
        }
        if state.is_empty() {
            return Ok(vec![Vec::new(); texts.len()]);
        }
        let turns = Rotations::new(&self.config, texts.iter().map(Vec::len).max().unwrap_or_default());
        // On a thread of the pool, the many short parallel steps need not each wake one up.
        let scores = rayon::scope(|_| {
            for layer in &self.layers {
                let attended =
                    layer.attention.apply(&self.config, layer.before_attention.apply(&state), &rows, &turns)?;
                add_scaled(&mut state, &attended, 1.0);
                layer.experts.add(
                    &self.config,
                    self.weights.bytes(),
                    layer.before_experts.apply(&state),
                    &mut state,
                )?;
            }
            self.score.apply(self.before_score.apply(&state))
        })?;
        if !scores.iter().all(|score| score.is_finite()) {
            return Err(invalid("its scores are not numbers").into());
        }
        let count = self.labels.len();
        Ok(rows.iter().map(|rows| scores[rows.start * count..rows.end * count].to_vec()).collect())
    }

    fn embedding(&self, id: u32) -> Vec<f32> {
        let table = &self.weights.bytes()[self.embeddings.range.clone()];
        let length = table.len() / self.config.vocab_size;
        let row = &table[id as usize * length..][..length];
        if self.embeddings.dtype == EIGHT_BITS { unpack_row(row) } else { widened(row) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::privacy::pack;

    fn scores(model: &Model, texts: &[&str]) -> Vec<Vec<f32>> {
        model.scores(&texts.iter().map(|text| model.tokens(text)).collect::<Vec<_>>()).unwrap()
    }

    fn distance(left: &[f32], right: &[f32]) -> f32 {
        assert_eq!(left.len(), right.len());
        left.iter().zip(right).map(|(left, right)| (left - right).abs()).fold(0.0, f32::max)
    }

    #[test]
    fn the_pack_scores_nearly_as_the_weights_do_and_a_text_is_not_swayed_by_its_batch() {
        let folder = made_up::weights();
        let path = folder.path().join("pack");
        pack::convert(folder.path(), &path).unwrap();
        let packed = Weights::packed(Box::new(std::fs::read(path).unwrap())).unwrap();
        packed.verify().unwrap();
        let (packed, exact) =
            (Model::load(packed).unwrap(), Model::load(Weights::original(folder.path()).unwrap()).unwrap());
        let text = "Write to Marta, and then to Ёжик. ".repeat(3);
        let alone = &scores(&exact, &[&text])[0];
        assert!(distance(alone, &scores(&exact, &["before", "", &text, "after"])[2]) < 1e-4);
        assert!((1e-4..0.3).contains(&distance(alone, &scores(&packed, &[&text])[0])));
    }

    #[test]
    fn a_token_sees_as_far_as_the_band_reaches_and_no_farther() {
        let model = Model::load(Weights::original(made_up::weights().path()).unwrap()).unwrap();
        let (reach, labels) = (model.config.sliding_window * model.layers.len(), model.labels.len());
        let [plain, changed] =
            ["-", "+"].map(|sign| scores(&model, &[&format!("{0}{sign}{0}", "-".repeat(63))]).remove(0));
        let moved = plain.chunks(labels).zip(changed.chunks(labels)).map(|(one, other)| distance(one, other) > 0.0);
        let moved: Vec<_> = moved.enumerate().filter(|(_, moved)| *moved).map(|(token, _)| token).collect();
        assert_eq!(moved, (63 - reach..=63 + reach).collect::<Vec<_>>());
    }

    #[test]
    fn tokens_cover_any_text() {
        let model = Model::load(Weights::original(made_up::weights().path()).unwrap()).unwrap();
        let config =
            proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..Default::default() };
        proptest::proptest!(config, |(text in "(Marta|Mar|[ \n\t\u{a0}]|\\PC){0,30}")| {
            let tokens = model.tokens(&text);
            assert!(tokens.iter().flat_map(|token| token.range.clone()).eq(0..text.len()));
        });
    }
}
