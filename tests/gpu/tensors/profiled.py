"""PyTorch's profiler and memory history listen to the allocator too."""

import torch
from torch.profiler import ProfilerActivity, profile

torch.cuda.memory._record_memory_history()
with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
    kept = [torch.ones(size, device="cuda") * 2 for size in (100, 1 << 20, 1 << 24)]
used = sum(event.self_device_memory_usage for event in profiler.key_averages())
print("allocated", torch.cuda.max_memory_allocated())
print("RESULT", used, len(torch.cuda.memory._snapshot()["device_traces"][0]))
