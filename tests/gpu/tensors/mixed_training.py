"""A transformer in mixed precision, with a causal mask. Each argument, NAME=VALUE, changes one setting."""

import statistics
import sys
import time

import torch
from torch import nn
from torch.nn import functional

DEFAULTS = {"type": "bfloat16", "attention": "flash", "fault": "", "width": "256", "layers": "2", "length": "200"}
SETTINGS = DEFAULTS | {"steps": "8", "compile": "", "exact": ""} | dict(word.split("=") for word in sys.argv[1:])
WIDTH, LENGTH, WORDS, FAULTY_STEP = int(SETTINGS["width"]), int(SETTINGS["length"]), 4096, 5


def attend(q, k, v):
    if SETTINGS["attention"] == "flash":
        return functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    if SETTINGS["attention"] == "added":
        mask = torch.full((LENGTH, LENGTH), float("-inf"), device="cuda").triu(1)
        return functional.scaled_dot_product_attention(q, k, v, mask)
    future = torch.ones(LENGTH, LENGTH, dtype=torch.bool, device="cuda").triu(1)
    return (q @ k.mT / 8).masked_fill(future, float("-inf")).softmax(-1) @ v


def spoil(x):
    if SETTINGS["fault"] == "root":
        return x.sqrt()  # root
    if SETTINGS["fault"] == "overflow":
        return (x * 1000).exp()  # overflow
    if SETTINGS["fault"] == "element":
        x[0, 0, 0] = float("nan")  # element
    if SETTINGS["fault"] == "product":
        return (x.half() * 300) @ torch.full((WIDTH, WIDTH), 300.0, dtype=torch.half, device="cuda")  # product
    return x


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(2))
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH), nn.Dropout(0.1))

    def forward(self, x):
        q, k, v = self.qkv(self.norms[0](x)).view(len(x), LENGTH, 3, -1, 64).permute(2, 0, 3, 1, 4)
        mixed = self.out(attend(q, k, v).transpose(1, 2).reshape(x.shape))
        x = x + (spoil(mixed) if is_faulty else mixed)
        return x + self.mlp(self.norms[1](x))


torch.manual_seed(0)
torch.use_deterministic_algorithms(bool(SETTINGS["exact"]))
with torch.device("cuda"):
    blocks = (Block() for _ in range(int(SETTINGS["layers"])))
    model = nn.Sequential(nn.Embedding(WORDS, WIDTH), *blocks, nn.Linear(WIDTH, WORDS))
forward = torch.compile(model) if SETTINGS["compile"] else model
optimiser = torch.optim.AdamW(model.parameters(), 1e-3)
# It starts so high that the first gradients overflow.
scaler = torch.amp.GradScaler(init_scale=2.0**34, backoff_factor=2.0**-5, enabled=SETTINGS["type"] == "float16")
times = []
for step in range(int(SETTINGS["steps"])):
    start, is_faulty = time.perf_counter(), step == FAULTY_STEP and SETTINGS["fault"] != ""
    ids = torch.randint(0, WORDS, (8, LENGTH), device="cuda")
    with torch.autocast("cuda", getattr(torch, SETTINGS["type"])):
        loss = functional.cross_entropy(forward(ids).flatten(0, 1), ids.flatten())
    optimiser.zero_grad()
    scaler.scale(loss).backward()
    scaler.unscale_(optimiser)
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    scaler.step(optimiser)
    scaler.update()
    last = loss.item()
    times.append(time.perf_counter() - start)
print("step_ms", 1000 * statistics.median(times[2:]))
print("allocated", torch.cuda.max_memory_allocated())
print("reserved", torch.cuda.max_memory_reserved())
print("RESULT", last)
