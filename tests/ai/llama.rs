//! Both APIs against a real server: llama.cpp with SmolLM2-135M-Instruct. scripts/long.sh fetches them.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use candle_core::quantized::gguf_file::{self, Value as Meta};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};
use serde_json::Value;

use crate::host::flow;
use crate::support::*;

/// llama.cpp reads only its own format, and its converter would need PyTorch.
fn convert(folder: &Path, to: &Path) {
    let read = |name: &str| serde_json::from_slice::<Value>(&std::fs::read(folder.join(name)).unwrap()).unwrap();
    let (config, tokenizer) = (read("config.json"), read("tokenizer.json"));
    let (size, text) = (|name: &str| config[name].as_u64().unwrap() as u32, |text: &str| Meta::String(text.into()));
    let mut tokens: Vec<_> = tokenizer["model"]["vocab"].as_object().unwrap().iter().collect();
    tokens.sort_by_key(|(_, id)| id.as_u64());
    let special = tokenizer["added_tokens"].as_array().unwrap().len();
    let merges = tokenizer["model"]["merges"].as_array().unwrap().iter().map(|merge| text(merge.as_str().unwrap()));
    let metadata = [
        ("general.architecture", text("llama")),
        ("llama.block_count", Meta::U32(size("num_hidden_layers"))),
        ("llama.context_length", Meta::U32(size("max_position_embeddings"))),
        ("llama.embedding_length", Meta::U32(size("hidden_size"))),
        ("llama.feed_forward_length", Meta::U32(size("intermediate_size"))),
        ("llama.attention.head_count", Meta::U32(size("num_attention_heads"))),
        ("llama.attention.head_count_kv", Meta::U32(size("num_key_value_heads"))),
        ("llama.attention.layer_norm_rms_epsilon", Meta::F32(config["rms_norm_eps"].as_f64().unwrap() as f32)),
        ("llama.rope.freq_base", Meta::F32(size("rope_theta") as f32)),
        ("tokenizer.ggml.model", text("gpt2")),
        ("tokenizer.ggml.pre", text("smollm")),
        ("tokenizer.ggml.tokens", Meta::Array(tokens.iter().map(|(token, _)| text(token)).collect())),
        (
            "tokenizer.ggml.token_type",
            Meta::Array((0..tokens.len()).map(|id| Meta::I32(if id < special { 3 } else { 1 })).collect()),
        ),
        ("tokenizer.ggml.merges", Meta::Array(merges.collect())),
        ("tokenizer.ggml.bos_token_id", Meta::U32(size("bos_token_id"))),
        ("tokenizer.ggml.eos_token_id", Meta::U32(size("eos_token_id"))),
        ("tokenizer.chat_template", text(read("tokenizer_config.json")["chat_template"].as_str().unwrap())),
    ];
    let names = [
        ("model.layers", "blk"),
        ("model.embed_tokens", "token_embd"),
        ("model.norm", "output_norm"),
        ("input_layernorm", "attn_norm"),
        ("post_attention_layernorm", "ffn_norm"),
        ("self_attn.o_proj", "attn_output"),
        ("self_attn.", "attn_"),
        ("mlp.", "ffn_"),
        ("_proj", ""),
    ];
    // Its rotary embedding pairs neighbouring rows, where the original pairs the two halves of a head.
    let interleave = |weights: &Tensor| {
        let ((rows, width), head) = (weights.dims2()?, (size("hidden_size") / size("num_attention_heads")) as usize);
        weights.reshape((rows / head, 2, head / 2, width))?.transpose(1, 2)?.reshape((rows, width))
    };
    let weights = candle_core::safetensors::load(folder.join("model.safetensors"), &Device::Cpu).unwrap();
    let tensors: Vec<_> = weights
        .into_iter()
        .map(|(name, weights)| {
            let weights = if name.contains("q_proj") || name.contains("k_proj") {
                interleave(&weights).unwrap()
            } else {
                weights
            };
            (
                names.iter().fold(name, |name, (from, to)| name.replace(from, to)),
                QTensor::quantize(&weights, GgmlDType::F32).unwrap(),
            )
        })
        .collect();
    let metadata: Vec<_> = metadata.iter().map(|(name, value)| (*name, value)).collect();
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();
    gguf_file::write(&mut std::io::BufWriter::new(std::fs::File::create(to).unwrap()), &metadata, &tensors).unwrap();
}

struct Llama(Child);

impl Drop for Llama {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
#[ignore = "scripts/long.sh"]
fn a_real_local_server_answers_over_both_apis() {
    let (Some(folder), Some(engine)) = (std::env::var_os("AIRSTEP_TEST_CHAT_MODEL"), engine("servo")) else {
        return skip("AIRSTEP_TEST_CHAT_MODEL names no folder of weights");
    };
    let project = Project::new();
    let (gguf, log) = (project.path("model.gguf"), project.path("log"));
    convert(Path::new(&folder), &gguf);
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let mut server = Command::new("llama-server");
    server.args([
        "--host",
        "127.0.0.1",
        "--port",
        &port,
        "--temp",
        "0",
        "--predict",
        "150",
        "--ctx-size",
        "4096",
        "--model",
    ]);
    let _server =
        Llama(server.arg(gguf).stdout(Stdio::null()).stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap());
    wait_until("the model is loaded", || project.read("log").contains("server is listening"));

    let site = Site::new().page("/", "<title>Order</title><p>The order number is 4471.</p>").serve();
    let project = project.env("RUNNER_AI_ENDPOINT", format!("http://127.0.0.1:{port}")).env("RUNNER_AI_MODEL", "smol");
    let steps = ["extractTextWithAI: {query: the order number}", "assertTrue: {contains: ['${aiText}', '4471']}"];
    project.write("extract.yaml", flow(&site.url("/"), &steps));
    println!(
        "{}",
        project.test(&["extract.yaml", "--engine", engine, "-v"]).exits(0).says("the model reads only text")
    );

    // A model this small is no judge, so the rest checks only that replies arrive whole.
    let project = project.env("RUNNER_AI_KEY", "sk-ant-for-a-local-server");
    project.write("fail.yaml", flow(&site.url("/"), &["assertVisible: {text: Nothing, timeout: 1}"]));
    let run = project.test(&["fail.yaml", "--engine", engine, "--analyze"]).exits(1);
    println!("{run}");
    assert!(run.flows()[0]["analysis"].is_string() || run.stdout.contains("passed its limit of length"));
}
