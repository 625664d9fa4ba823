"""Masks JSON lines as `airstep privacy mask --jsonl` does, with `transformers` in fp32. Usage: masking-peer.py WEIGHTS"""

import json
import sys

import torch
from tokenizers import Tokenizer
from transformers import AutoModelForTokenClassification

tokenizer = Tokenizer.from_file(f"{sys.argv[1]}/tokenizer.json")
model = AutoModelForTokenClassification.from_pretrained(sys.argv[1], dtype=torch.float32).eval()

for line in sys.stdin:
    ids: list[int] = tokenizer.encode(json.loads(line)["text"]).ids
    with torch.inference_mode():
        labels: list[int] = model(torch.tensor([ids])).logits[0].argmax(-1).tolist()
    kept = [token for token, label in zip(ids, labels) if label == 0]
    print(json.dumps({"text": tokenizer.decode(kept)}), flush=True)
