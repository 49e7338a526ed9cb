"""Ways of using streams and graphs. The argument names one; with "mended" behind it, the fault is put right."""

import sys

import torch

IS_MENDED = sys.argv[2:] == ["mended"]
SIZE = 1 << 22
main, side = torch.cuda.current_stream(), torch.cuda.Stream()


def in_place():
    weights = torch.ones(SIZE, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        weights.mul_(2)
    if IS_MENDED:
        main.wait_stream(side)
    return (weights + 1).sum()


def side_starts_early():
    inputs = torch.randn(1024, 1024, device="cuda")
    if IS_MENDED:
        side.wait_stream(main)
    with torch.cuda.stream(side):
        outputs = torch.softmax(inputs, 1)
    main.wait_stream(side)
    return outputs.sum()


def product_not_awaited():
    inputs = torch.randn(1024, 1024, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        product = inputs @ inputs
    if IS_MENDED:
        main.wait_stream(side)
    return torch.relu(product).sum()


def reused_early():
    inputs = torch.ones(SIZE, device="cuda")
    side.wait_stream(main)
    with torch.cuda.stream(side):
        outputs = inputs.exp()
    if IS_MENDED:
        inputs.record_stream(side)
    del inputs
    zeros = torch.zeros(SIZE, device="cuda")
    main.wait_stream(side)
    return outputs.sum() + zeros.sum()


def graph_outlives_input():
    static, graph = torch.ones(SIZE, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = (static * 2).sin()
    for step in range(3):
        if IS_MENDED:
            static.copy_(torch.full((SIZE,), float(step), device="cuda"))
        else:
            static = torch.full((SIZE,), float(step), device="cuda")
        graph.replay()
    return outputs.sum()


def slices():
    """Always right: each stream keeps to its part of a tensor, or only reads it."""
    source, table = torch.ones(4, SIZE).pin_memory(), torch.ones(4, SIZE, device="cuda")
    staged, results = torch.empty_like(table), torch.empty_like(table)
    side.wait_stream(main)
    for row in range(4):
        with torch.cuda.stream(side):
            staged[row].copy_(source[row], non_blocking=True)
            table.sum()
        main.wait_stream(side)
        torch.add(staged[row], table[row], out=results[row])
    side.wait_stream(main)
    for row, stream in enumerate((main, side)):
        with torch.cuda.stream(stream):
            results[row].mul_(2)
    main.wait_stream(side)
    return results.sum()


print("RESULT", globals()[sys.argv[1]]().item())
