"""training_loop.py STEPS|SECONDSs [LR]: ResNet-18 on small images, so that the host is busy making calls."""

import sys
import time

import torch
import torchvision

torch.manual_seed(0)
model = torchvision.models.resnet18(num_classes=10).cuda()
optimiser = torch.optim.AdamW(model.parameters(), float(sys.argv[2]) if len(sys.argv) > 2 else 1e-3)
length = sys.argv[1]
end = time.monotonic() + int(length[:-1]) if length.endswith("s") else None
for step in range(sys.maxsize if end else int(length)):
    images, labels = torch.randn(16, 3, 64, 64).cuda(), torch.randint(0, 10, (16,)).cuda()
    with torch.autocast("cuda", torch.bfloat16):
        loss = torch.nn.functional.cross_entropy(model(images), labels)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    if step % 10 == 0:
        loss.item()
    if end and time.monotonic() > end:
        break
print("RESULT", step + 1, flush=True)
