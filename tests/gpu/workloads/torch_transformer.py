"""A small transformer under torch.compile, then eager: fused attention, TMA descriptors, compile workers."""

import torch
from torch import nn

torch.manual_seed(0)
layer = nn.TransformerEncoderLayer(512, 8, 2048, dropout=0.0, batch_first=True).cuda().bfloat16()
x = torch.randn(8, 256, 512, device="cuda", dtype=torch.bfloat16)
with torch.no_grad():
    out = torch.compile(lambda t: torch.relu(t) * 2 + 1)(x)
    for _ in range(10):
        out = layer(out)
print("RESULT", out[0, 0, 0].item().hex())
