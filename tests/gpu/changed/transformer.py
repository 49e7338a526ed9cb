"""Training steps of a small transformer. Each argument, NAME=VALUE, changes one setting."""

import sys

import torch
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

DEFAULTS = {"tf32": "0", "attention": "FLASH", "batch": "32", "rate": "0.001", "dropout": "0.1", "scale": "0.1"}
SETTINGS = DEFAULTS | dict(word.split("=") for word in sys.argv[1:])
WIDTH, HEADS, LENGTH, WORDS = 256, 4, 128, 1000


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        qkv = self.qkv(self.norm(x))
        q, k, v = qkv.bfloat16().view(len(x), LENGTH, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        with sdpa_kernel(getattr(SDPBackend, SETTINGS["attention"] + "_ATTENTION")):
            mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        mixed = self.out(mixed.transpose(1, 2).reshape(x.shape).float())
        mixed = functional.dropout(mixed, float(SETTINGS["dropout"]))
        return x + mixed * float(SETTINGS["scale"])


torch.manual_seed(0)
torch.backends.cuda.matmul.allow_tf32 = SETTINGS["tf32"] == "1"
model = nn.Sequential(nn.Embedding(WORDS, WIDTH), Block(), Block(), nn.Linear(WIDTH, WORDS)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=float(SETTINGS["rate"]))
for _ in range(5):
    ids = torch.randint(0, WORDS, (int(SETTINGS["batch"]), LENGTH), device="cuda")
    loss = functional.cross_entropy(model(ids).flatten(0, 1), ids.flatten())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print("RESULT", loss.item())
