"""A few deterministic training steps of a small convolutional net (cuDNN, cuBLAS, autograd threads)."""

import os
import sys

os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
import torch
from torch import nn

batch = int(sys.argv[1]) if len(sys.argv) > 1 else 32
learning_rate = float(sys.argv[2]) if len(sys.argv) > 2 else 1e-3
new_element = float(sys.argv[3]) if len(sys.argv) > 3 else None  # of the input, from step 10
torch.manual_seed(0)
torch.use_deterministic_algorithms(True)
net = nn.Sequential(
    nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 30 * 30, 10)
).cuda()
opt = torch.optim.Adam(net.parameters(), lr=learning_rate)
x, y = torch.randn(batch, 3, 32, 32, device="cuda"), torch.randn(batch, 10, device="cuda")
for step in range(20):
    if step == 10 and new_element is not None:
        x.view(-1)[:1].copy_(torch.tensor([new_element]))
    opt.zero_grad()
    loss = (net(x) - y).square().mean()
    loss.backward()
    opt.step()
print("RESULT", loss.item().hex())
