"""Stream capture in global mode, then replay: a stray driver call during capture breaks it."""

import torch

torch.manual_seed(0)
a, b = (torch.randn(256, 256, device="cuda", dtype=torch.bfloat16) for _ in range(2))
side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    a @ b
torch.cuda.current_stream().wait_stream(side)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    out = torch.softmax(a @ b, dim=1).float().square().sum()
for _ in range(5):
    graph.replay()
print("RESULT", out.item().hex())
