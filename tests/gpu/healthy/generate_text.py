"""Greedy, sampled and beam decoding with a small language model of random weights."""

import torch
from transformers import LlamaConfig, LlamaForCausalLM

torch.manual_seed(0)
config = LlamaConfig(
    vocab_size=1000, hidden_size=128, intermediate_size=256, num_hidden_layers=2, num_attention_heads=4
)
model = LlamaForCausalLM(config).to("cuda", torch.bfloat16).eval()
prompt = torch.randint(3, 1000, (2, 8), device="cuda")
ways = [{}, {"do_sample": True, "top_p": 0.9}, {"num_beams": 2}]
print("RESULT", [model.generate(prompt, max_new_tokens=8, pad_token_id=0, **way).sum().item() for way in ways])
