"""hiero's Transformer and its losses, built from PyTorch's own layers.

The tests use it as an oracle, and the speed comparisons as a baseline.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from settings import END, MAX_POSITIONS, PAD, Settings


def sinusoids(width: int) -> Tensor:
    rates = 10_000 ** -(torch.arange(width // 2, dtype=torch.float64) / (width // 2))
    angles = torch.outer(torch.arange(MAX_POSITIONS, dtype=torch.float64), rates)
    return torch.cat([angles.sin(), angles.cos()], 1).float()


def padded(rows: list[list[int]]) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [PAD] * (width - len(row)) for row in rows])


@dataclass
class Batch:
    """A batch of sentence pairs as tensors of subword ids.

    `target` is the target sentence in the form of an encoder input. `labels` has the decoder's
    expected outputs without padding, and `label_positions` their indices in the flattened batch.
    """

    source: Tensor
    target: Tensor
    decoder_input: Tensor
    labels: Tensor
    label_positions: Tensor
    tags: Tensor

    @classmethod
    def of(
        cls, pairs: list[tuple[list[int], list[int], int]], tag_side: str, device: str
    ) -> "Batch":
        def for_encoder(ids: list[int], tag: int) -> list[int]:
            return [tag, *ids, END] if tag_side == "encoder" else [*ids, END]

        labels = padded([[*target, END] for _, target, _ in pairs]).flatten()
        label_positions = (labels != PAD).nonzero().flatten()
        tensors = (
            padded([for_encoder(source, tag) for source, _, tag in pairs]),
            padded([for_encoder(target, tag) for _, target, tag in pairs]),
            padded([[END if tag_side == "encoder" else tag, *target] for _, target, tag in pairs]),
            labels[label_positions],
            label_positions,
            torch.tensor([tag for _, _, tag in pairs]),
        )
        return cls(*(tensor.to(device, non_blocking=True) for tensor in tensors))


class Transformer(nn.Module):
    positions: Tensor

    def __init__(self, settings: Settings, dropout: float) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = nn.Embedding(settings.vocabulary_size, settings.width)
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
        # As in hiero, dropout applies only before each residual connection (PyTorch's dropout1 to
        # dropout3), and not in attention or inside the feed-forward layer.
        for name, module in self.named_modules():
            if isinstance(module, nn.Dropout) and name[-1].isdigit():
                module.p = dropout

    def load(self, weights: dict[str, Tensor]) -> None:
        """Loads weights that have hiero's names."""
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
                f"{side}.{layer}.{pytorch_name}{kind}": torch.cat(
                    [weights[f"{side}.{layer}.{hiero_name}.{kind}"] for hiero_name in hiero_names]
                )
                for layer in range(len(layers))
                for pytorch_name, hiero_names in names.items()
                for kind in ["weight", "bias"]
            }
        self.load_state_dict(state)

    def add_positions(self, embeddings: Tensor) -> Tensor:
        states = embeddings * math.sqrt(self.settings.width) + self.positions[: embeddings.shape[1]]
        return functional.dropout(states, self.dropout.p, self.training)

    def encode(self, ids: Tensor) -> Tensor:
        states = self.add_positions(self.embedding(ids))
        for layer in self.encoder:
            states = layer(states, src_key_padding_mask=ids == PAD)
        return states

    def logits(self, ids: Tensor, encoded: Tensor, batch: Batch) -> Tensor:
        """The logits for each of `batch.labels`, given `encoded`, the encoding of `ids`."""
        embeddings = self.embedding(batch.decoder_input)
        if self.settings.tag == "decoder":
            embeddings = embeddings + self.embedding(batch.tags)[:, None]
        states = self.add_positions(embeddings)
        causal_mask = nn.Transformer.generate_square_subsequent_mask(states.shape[1], states.device)
        for layer in self.decoder:
            states = layer(
                states, encoded, causal_mask, memory_key_padding_mask=ids == PAD, tgt_is_causal=True
            )
        return functional.linear(states.flatten(0, 1)[batch.label_positions], self.embedding.weight)


def cross_entropy(logits: Tensor, batch: Batch) -> Tensor:
    return functional.cross_entropy(logits, batch.labels, label_smoothing=0.1)


def optimizers(
    weights: dict[str, Tensor], method: str, rate: float, decay: float
) -> list[torch.optim.Optimizer]:
    """AdamW for all weights, except that the method "muon" uses Muon for the linear layers."""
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
