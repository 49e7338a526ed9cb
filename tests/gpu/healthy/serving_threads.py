"""A model served from a pool of threads, each on its own stream, in an allocator that has to free its cache."""

from concurrent.futures import ThreadPoolExecutor

import torch

torch.manual_seed(0)
model = torch.nn.TransformerEncoderLayer(64, 4, 128, batch_first=True).cuda().eval()
torch.cuda.synchronize()


def serve(length):
    with torch.cuda.stream(torch.cuda.Stream()), torch.inference_mode():
        return model(torch.ones(2, length, 64).cuda()).abs().sum().item()


with ThreadPoolExecutor(4) as pool:
    total = sum(pool.map(serve, range(8, 40)))
# The second does not fit beside the first, which is cached, so the allocator's first try fails.
free = torch.cuda.mem_get_info()[0]
for share in (0.36, 0.68):
    torch.empty(int(free * share), dtype=torch.uint8, device="cuda")
print("RESULT", round(total))
