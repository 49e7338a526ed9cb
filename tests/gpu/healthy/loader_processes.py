"""Two epochs from forked workers that stay alive, through a pinning thread and a stream for the copies."""

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.Flatten(), torch.nn.LazyLinear(4)).cuda()
data = torch.utils.data.TensorDataset(torch.randn(192, 3, 32, 32), torch.randint(0, 4, (192,)))
loader = torch.utils.data.DataLoader(data, 16, num_workers=3, pin_memory=True, persistent_workers=True)
copying = torch.cuda.Stream()
total = torch.zeros((), device="cuda")
for _ in range(2):
    for batch in loader:
        with torch.cuda.stream(copying):
            images, labels = (part.cuda(non_blocking=True) for part in batch)
        torch.cuda.current_stream().wait_stream(copying)
        for part in (images, labels):
            part.record_stream(torch.cuda.current_stream())
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        total += loss.detach()
    torch.cuda.empty_cache()
print("RESULT", round(total.item(), 3))
