import torch
import triton
import triton.language as tl


@triton.jit
def copy_rows(source, target, stride):
    row, columns = tl.program_id(0).to(tl.int64), tl.arange(0, 128)
    tl.store(target + row * stride + columns, tl.load(source + row * 128 + columns))


model = torch.nn.TransformerEncoderLayer(128, 4).cuda()
inputs = torch.empty(512, 128, device="cuda")
for step in range(10):
    stride = 128 if step < 3 else 1 << 30  # the bug
    copy_rows[(512,)](torch.randn_like(inputs), inputs, stride)
    loss = model(inputs).square().mean()
    loss.backward()
    print(loss.item())
