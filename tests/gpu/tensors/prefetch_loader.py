"""A prefetcher copies and normalises the next batch on a side stream while this one trains. LR and BATCH change it."""

import os

import torch
from torch import nn


class Prefetcher:
    def __init__(self, loader):
        self.batches, self.stream = iter(loader), torch.cuda.Stream()
        self.preload()

    def preload(self):
        self.ready = next(self.batches, None)
        if self.ready is not None:
            with torch.cuda.stream(self.stream):
                images, labels = (part.cuda(non_blocking=True) for part in self.ready)
                self.ready = images.float().sub_(127).div_(64), labels

    def __iter__(self):
        while self.ready is not None:
            torch.cuda.current_stream().wait_stream(self.stream)
            batch = self.ready
            for part in batch:
                part.record_stream(torch.cuda.current_stream())
            self.preload()
            yield batch


torch.manual_seed(0)
net = nn.Sequential(nn.Flatten(), nn.Linear(3 * 64 * 64, 512), nn.GELU(), nn.Dropout(0.1), nn.Linear(512, 10)).cuda()
optimiser = torch.optim.AdamW(net.parameters(), float(os.environ.get("LR", "0.001")))
pictures = torch.randint(0, 255, (1000, 3, 64, 64), dtype=torch.uint8)
data = torch.utils.data.TensorDataset(pictures, torch.randint(0, 10, (1000,)))
loader = torch.utils.data.DataLoader(data, int(os.environ.get("BATCH", "64")), True, num_workers=2, pin_memory=True)
for _ in range(2):
    for images, labels in Prefetcher(loader):
        loss = nn.functional.cross_entropy(net(images), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
print("RESULT", loss.item().hex())
