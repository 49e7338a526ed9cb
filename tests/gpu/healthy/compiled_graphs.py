"""torch.compile with CUDA graphs, for training and then for another shape."""

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(128, 256), torch.nn.GELU(), torch.nn.Linear(256, 8)).cuda()
compiled = torch.compile(model, mode="reduce-overhead", dynamic=False)
optimiser = torch.optim.AdamW(model.parameters())
for _ in range(6):
    optimiser.zero_grad()
    loss = compiled(torch.randn(64, 128, device="cuda")).square().mean()
    loss.backward()
    optimiser.step()
result = loss.item()
with torch.no_grad():
    for _ in range(4):
        result += compiled(torch.ones(16, 128, device="cuda")).sum().item()
print("RESULT", round(result, 3))
