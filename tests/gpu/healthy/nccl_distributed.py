"""DistributedDataParallel and each kind of collective over NCCL, in a job of one rank."""

import os
import tempfile

import torch
import torch.distributed as dist

torch.manual_seed(0)
store = os.path.join(tempfile.mkdtemp(), "store")
dist.init_process_group("nccl", init_method=f"file://{store}", rank=0, world_size=1, device_id=torch.device("cuda:0"))
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(256, 64).cuda())
optimiser = torch.optim.SGD(model.parameters(), 0.1)
for _ in range(4):
    optimiser.zero_grad()
    loss = model(torch.randn(32, 256, device="cuda")).square().mean()
    loss.backward()
    optimiser.step()
values, gathered = torch.arange(1024.0, device="cuda"), torch.empty(1024, device="cuda")
dist.all_reduce(values, async_op=True).wait()
dist.all_gather_into_tensor(gathered, values)
dist.reduce_scatter_tensor(values, gathered)
dist.all_to_all_single(gathered, values)
dist.broadcast(gathered, 0)
group = dist.new_group([0])
dist.reduce(gathered, 0, group=group)
dist.barrier()
print("RESULT", loss.item(), gathered.sum().item())
dist.destroy_process_group()
