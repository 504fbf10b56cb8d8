"""hiero's Transformer and its losses, made of PyTorch's own layers: the oracle and the peer."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from settings import END, PAD, POSITIONS, Settings


def sinusoids(width: int) -> Tensor:
    rates = 10_000 ** -(torch.arange(width // 2, dtype=torch.float64) / (width // 2))
    angles = torch.outer(torch.arange(POSITIONS, dtype=torch.float64), rates)
    return torch.cat([angles.sin(), angles.cos()], 1).float()


def padded(rows: list[list[int]]) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [PAD] * (width - len(row)) for row in rows])


@dataclass
class Batch:
    """Pairs as tensors. `target` is the target as the encoder would read it."""

    source: Tensor
    target: Tensor
    given: Tensor
    expected: Tensor
    real: Tensor
    tags: Tensor

    @classmethod
    def of(cls, pairs: list[tuple[list[int], list[int], int]], place: str, device: str) -> "Batch":
        def for_encoder(ids: list[int], tag: int) -> list[int]:
            return [tag, *ids, END] if place == "encoder" else [*ids, END]

        expected = padded([[*target, END] for _, target, _ in pairs]).flatten()
        real = (expected != PAD).nonzero().flatten()
        tensors = (
            padded([for_encoder(source, tag) for source, _, tag in pairs]),
            padded([for_encoder(target, tag) for _, target, tag in pairs]),
            padded([[END if place == "encoder" else tag, *target] for _, target, tag in pairs]),
            expected[real],
            real,
            torch.tensor([tag for _, _, tag in pairs]),
        )
        return cls(*(tensor.to(device, non_blocking=True) for tensor in tensors))


class Transformer(nn.Module):
    positions: Tensor

    def __init__(self, settings: Settings, dropout: float) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = nn.Embedding(settings.size, settings.width)
        nn.init.normal_(self.embedding.weight, std=settings.width**-0.5)
        self.register_buffer("positions", sinusoids(settings.width), persistent=False)
        self.dropout = nn.Dropout(dropout)
        sizes = (settings.width, settings.heads, settings.feed_forward, 0.0)
        self.encoder = nn.ModuleList(
            nn.TransformerEncoderLayer(*sizes, batch_first=True)
            for _ in range(settings.encoder_layers)
        )
        self.decoder = nn.ModuleList(
            nn.TransformerDecoderLayer(*sizes, batch_first=True)
            for _ in range(settings.decoder_layers)
        )
        # Only before each residual, as in hiero: not in attention or inside the feed-forward layer.
        for name, module in self.named_modules():
            if isinstance(module, nn.Dropout) and name[-1].isdigit():
                module.p = dropout

    def load(self, weights: dict[str, Tensor]) -> None:
        state = {"embedding.weight": weights["embedding"]}
        for side, layers in [("encoder", self.encoder), ("decoder", self.decoder)]:
            names = {
                "self_attn.in_proj_": ["self_attention.input"],
                "self_attn.out_proj.": ["self_attention.output"],
                "norm1.": ["self_attention.norm"],
                "linear1.": ["feed_forward.input"],
                "linear2.": ["feed_forward.output"],
                "norm2.": ["feed_forward.norm"],
            }
            if side == "decoder":
                names |= {
                    "multihead_attn.in_proj_": ["source_attention.query", "source_attention.input"],
                    "multihead_attn.out_proj.": ["source_attention.output"],
                    "norm2.": ["source_attention.norm"],
                    "norm3.": ["feed_forward.norm"],
                }
            state |= {
                f"{side}.{at}.{theirs}{kind}": torch.cat(
                    [weights[f"{side}.{at}.{part}.{kind}"] for part in ours]
                )
                for at in range(len(layers))
                for theirs, ours in names.items()
                for kind in ["weight", "bias"]
            }
        self.load_state_dict(state)

    def place(self, words: Tensor) -> Tensor:
        states = words * math.sqrt(self.settings.width) + self.positions[: words.shape[1]]
        return functional.dropout(states, self.dropout.p, self.training)

    def encode(self, ids: Tensor) -> Tensor:
        states = self.place(self.embedding(ids))
        for layer in self.encoder:
            states = layer(states, src_key_padding_mask=ids == PAD)
        return states

    def logits(self, ids: Tensor, encoded: Tensor, batch: Batch) -> Tensor:
        """One row for each of `batch.expected`, given the encoding of `ids`."""
        words = self.embedding(batch.given)
        if self.settings.tag == "decoder":
            words = words + self.embedding(batch.tags)[:, None]
        states = self.place(words)
        future = nn.Transformer.generate_square_subsequent_mask(states.shape[1], states.device)
        for layer in self.decoder:
            states = layer(
                states, encoded, future, memory_key_padding_mask=ids == PAD, tgt_is_causal=True
            )
        return functional.linear(states.flatten(0, 1)[batch.real], self.embedding.weight)


def cross_entropy(logits: Tensor, batch: Batch) -> Tensor:
    return functional.cross_entropy(logits, batch.expected, label_smoothing=0.1)


def optimizers(
    weights: dict[str, Tensor], method: str, rate: float, decay: float
) -> list[torch.optim.Optimizer]:
    """AdamW, with Muon for the linear layers if that is the `method`."""
    matrices = {
        name: weight
        for name, weight in weights.items()
        if method == "muon" and weight.ndim == 2 and "embedding" not in name
    }
    rest = [weight for name, weight in weights.items() if name not in matrices]
    adam = torch.optim.AdamW(rest, rate, (0.9, 0.98), weight_decay=decay, fused=True)
    if not matrices:
        return [adam]
    muon = torch.optim.Muon(matrices.values(), rate, decay, 0.9, adjust_lr_fn="match_rms_adamw")
    return [adam, muon]
