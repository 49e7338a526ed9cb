"""training_loop.py STEPS [LR]: ResNet-18 on small images, so that the host is busy making calls."""

import sys

import torch
import torchvision

torch.manual_seed(0)
model = torchvision.models.resnet18(num_classes=10).cuda()
optimiser = torch.optim.AdamW(model.parameters(), float(sys.argv[2]) if len(sys.argv) > 2 else 1e-3)
for step in range(int(sys.argv[1])):
    images, labels = torch.randn(16, 3, 64, 64).cuda(), torch.randint(0, 10, (16,)).cuda()
    with torch.autocast("cuda", torch.bfloat16):
        loss = torch.nn.functional.cross_entropy(model(images), labels)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    if step % 10 == 0:
        loss.item()
print("RESULT", step + 1)
