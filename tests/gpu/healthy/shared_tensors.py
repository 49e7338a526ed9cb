"""Tensors and an event that one process makes and another uses."""

import torch
import torch.multiprocessing as multiprocessing


def consume(inbox, outbox):
    while (message := inbox.get()) is not None:
        first, second, ready = message
        ready.wait()
        second.copy_(first * 2)
        torch.cuda.synchronize()
        del message, first, second, ready
        outbox.put("done")


if __name__ == "__main__":
    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Queue(), context.Queue()
    worker = context.Process(target=consume, args=(inbox, outbox))
    worker.start()
    total = 0.0
    for size in (1 << 10, 1 << 22, 1 << 10, 1 << 23):
        first, second = torch.ones(size, device="cuda"), torch.empty(size, device="cuda")
        ready = torch.cuda.Event(interprocess=True)
        ready.record()
        inbox.put((first, second, ready))
        outbox.get()
        total += second.cpu().sum().item()
        torch.cuda.ipc_collect()
        torch.cuda.empty_cache()
    inbox.put(None)
    worker.join()
    print("RESULT", total)
