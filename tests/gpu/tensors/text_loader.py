"""Padded sentences of all lengths, from persistent workers, with evaluation between epochs. LR and BATCH change it."""

import os

import torch
from torch import nn


def collate(sentences):
    ids = nn.utils.rnn.pad_sequence(sentences, batch_first=True)
    return {"ids": ids, "padding": ids == 0, "labels": ids[:, 0] % 4}


def loss_of(batch):
    batch = {name: part.to("cuda", non_blocking=True) for name, part in batch.items()}
    with torch.autocast("cuda", torch.bfloat16):
        states = encoder(embedding(batch["ids"]), src_key_padding_mask=batch["padding"])
        return nn.functional.cross_entropy(head(states.mean(1)), batch["labels"])


torch.manual_seed(0)
embedding, head = nn.Embedding(500, 128), nn.Linear(128, 4)
encoder = nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
parameters = list(nn.ModuleList([embedding, encoder, head]).cuda().parameters())
optimiser = torch.optim.Adam(parameters, float(os.environ.get("LR", "0.001")))
sentences = [torch.randint(1, 500, (length,)) for length in torch.randint(5, 120, (400,)).tolist()]
size = int(os.environ.get("BATCH", "16"))
loader = torch.utils.data.DataLoader(
    sentences, size, collate_fn=collate, num_workers=2, pin_memory=True, persistent_workers=True
)
logged = []
for _ in range(2):
    for batch in loader:
        loss = loss_of(batch)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        logged.append(loss.detach().to("cpu", non_blocking=True))
    with torch.no_grad():
        total = sum(loss_of(batch) for batch in loader).item()
    logged.clear()
print("RESULT", round(total, 1))
