"""ResNet-18 on small images, so that the host is busy making calls."""

import argparse
import sys
import time
from collections.abc import Iterator

import torch
import torchvision

Batch = tuple[torch.Tensor, torch.Tensor]
BATCH_SIZE = 16


def random_images(count: int) -> Batch:
    return torch.randn(count, 3, 64, 64), torch.randint(0, 10, (count,))


def plain_batches() -> Iterator[Batch]:
    while True:
        images, labels = random_images(BATCH_SIZE)
        yield images.cuda(), labels.cuda()


def loaded_batches() -> Iterator[Batch]:
    """Workers make them, a thread pins them, and a side stream copies them."""
    examples = torch.utils.data.TensorDataset(*random_images(200 * BATCH_SIZE))
    loader = torch.utils.data.DataLoader(examples, BATCH_SIZE, shuffle=True, num_workers=2, pin_memory=True)
    main_stream, side_stream = torch.cuda.current_stream(), torch.cuda.Stream()
    while True:
        for pinned in loader:
            with torch.cuda.stream(side_stream):
                images, labels = (tensor.cuda(non_blocking=True) for tensor in pinned)
            main_stream.wait_stream(side_stream)
            images.record_stream(main_stream)
            labels.record_stream(main_stream)
            yield images, labels


PROGRAMS = {"plain": plain_batches, "loader": loaded_batches}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("length", help="in steps, such as 800, or in seconds, such as 60s")
    parser.add_argument("--program", choices=PROGRAMS, default="plain", help="how batches reach the GPU")
    parser.add_argument("--rate", type=float, default=1e-3, help="of learning")
    options = parser.parse_args()
    torch.manual_seed(0)
    model = torchvision.models.resnet18(num_classes=10).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), options.rate)
    end = time.monotonic() + int(options.length[:-1]) if options.length.endswith("s") else None
    batches = PROGRAMS[options.program]()
    for step in range(sys.maxsize if end else int(options.length)):
        images, labels = next(batches)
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


if __name__ == "__main__":
    main()
