//! A tiny model for tests, in the real one's files. Its layers add noise, and it takes only `Marta` for a person.

use std::fs;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

const WIDTH: usize = 64;
const WORDS: [&str; 4] = ["Ma", "Mar", "Mart", "Marta"];
const TOKENS: usize = 256 + WORDS.len();

pub fn weights() -> TempDir {
    let config = json!({
        "vocab_size": TOKENS, "hidden_size": WIDTH, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 8,
        "num_attention_heads": 4, "num_key_value_heads": 2, "sliding_window": 3, "num_local_experts": 4,
        "num_experts_per_tok": 2, "rms_norm_eps": 1e-5, "id2label": { "0": "O", "1": "S-private_person" },
        "rope_parameters": {
            "rope_theta": 1e4, "factor": 32, "beta_fast": 32, "beta_slow": 1, "original_max_position_embeddings": 4096,
        },
    });
    let letters = ('!'..='~').chain('¡'..='¬').chain('®'..='\u{143}').map(String::from);
    let vocabulary: Map<_, _> = letters.chain(WORDS.map(String::from)).zip((0..).map(Value::from)).collect();
    let tokenizer = json!({
        "model": { "vocab": vocabulary },
        "pre_tokenizer": { "pretokenizers": [{ "pattern": { "Regex": r"\p{L}+|\S|\s+(?!\S)|\s+" } }] },
    });
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
    fs::write(folder.path().join("model.safetensors"), tensors()).unwrap();
    folder
}

fn tensors() -> Vec<u8> {
    let (mut header, mut data, mut random) = (Map::new(), Vec::new(), StdRng::seed_from_u64(7));
    let mut add = |name: &str, shape: &[usize], value: &dyn Fn(usize) -> f32| {
        let start = data.len();
        for at in 0..shape.iter().product() {
            data.extend(&(value(at) + random.random_range(-0.1..0.1)).to_le_bytes()[2..]);
        }
        header.insert(name.into(), json!({ "dtype": "BF16", "shape": shape, "data_offsets": [start, data.len()] }));
    };
    // The first dimension tells the name from every other token.
    let sign = |token| if token == TOKENS - 1 { 8.0 } else { -8.0 };
    add("model.embed_tokens.weight", &[TOKENS, WIDTH], &|at| if at % WIDTH == 0 { sign(at / WIDTH) } else { 0.0 });
    add("model.norm.weight", &[WIDTH], &|_| 1.0);
    add("score.weight", &[2, WIDTH], &|at| f32::from(at == WIDTH));
    add("score.bias", &[2], &|_| 0.0);
    for layer in 0..2 {
        let name = |part: &str| format!("model.layers.{layer}.{part}");
        for norm in ["input_layernorm.weight", "post_attention_layernorm.weight"] {
            add(&name(norm), &[WIDTH], &|_| 1.0);
        }
        let mut noise = |part: &str, shape: &[usize]| add(&name(part), shape, &|_| 0.0);
        for (letter, outputs, inputs) in [('q', 32, WIDTH), ('k', 16, WIDTH), ('v', 16, WIDTH), ('o', WIDTH, 32)] {
            noise(&format!("self_attn.{letter}_proj.weight"), &[outputs, inputs]);
            noise(&format!("self_attn.{letter}_proj.bias"), &[outputs]);
        }
        noise("self_attn.sinks", &[4]);
        noise("mlp.router.weight", &[4, WIDTH]);
        noise("mlp.router.bias", &[4]);
        for (matrix, inputs) in [("gate_up", WIDTH), ("down", 32)] {
            noise(&format!("mlp.experts.{matrix}_proj"), &[4, inputs, 64]);
            noise(&format!("mlp.experts.{matrix}_proj_bias"), &[4, 64]);
        }
    }
    let header = Value::from(header).to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}
