"""Prints what PyTorch computes from a fixture's checkpoint, for hiero-nmt's tests to match.

Usage: python scripts/nmt/oracle.py tests/fixtures/nmt-1 > tests/fixtures/nmt-1/pytorch.json
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from reference import Batch, Transformer, cross_entropy, optimizers
from settings import END, PAD, Settings

LAMBDA, CONSISTENCY, LEARNING_RATE = 0.7, 0.25, 0.01
PAIRS = [
    ("de", "drei eins vier", "en", "three one four"),
    ("en", "two", "fr", "deux"),
    ("fr", "cinq six un deux", "en", "five six one two"),
    ("en", "six sixteen", "de", "sechs"),
]


def load_discriminator(fixture: Path, settings: Settings) -> nn.Module:
    hidden = settings.feed_forward
    layers: list[nn.Module] = []
    for inputs in [settings.width, hidden, hidden]:
        layers += [nn.Linear(inputs, hidden), nn.LeakyReLU(0.1)]
    network = nn.Sequential(*layers, nn.Linear(hidden, 1))
    flat = load_file(fixture / "model/checkpoint.safetensors")["discriminator.weights"]
    nn.utils.vector_to_parameters(flat, network.parameters())
    return network


def losses(model: Transformer, discriminator: nn.Module, batch: Batch) -> dict[str, Tensor]:
    """The log probabilities and each loss.

    Cross-entropy and consistency are means over tokens, and the other losses are means over pairs.
    """
    sides = [(ids, model.encode(ids)) for ids in [batch.source, batch.target]]
    logits, target_logits = (model.logits(ids, states, batch) for ids, states in sides)
    first = int(model.settings.tag == "encoder")
    sentences = [
        [row[row_ids != PAD][first:] for row_ids, row in zip(ids, states, strict=True)]
        for ids, states in sides
    ]
    maxima = [torch.stack([states.amax(0) for states in side]) for side in sentences]
    means = [torch.stack([states.mean(0) for states in side]) for side in sentences]
    similarities = functional.cosine_similarity(means[0][:, None], means[1][None], 2) / 0.1
    positives = torch.arange(len(PAIRS))
    is_english = torch.tensor([float(pair[side] == "en") for side in [0, 2] for pair in PAIRS])
    return {
        "log_probabilities": logits.log_softmax(1),
        "cross_entropy": cross_entropy(logits, batch),
        "consistency": functional.kl_div(
            target_logits.log_softmax(1),
            logits.log_softmax(1),
            reduction="batchmean",
            log_target=True,
        ),
        "cosine": (1 - functional.cosine_similarity(maxima[0], maxima[1])).mean(),
        "adversarial": functional.binary_cross_entropy_with_logits(
            discriminator(torch.cat(maxima))[:, 0], is_english
        ),
        "contrastive": sum(
            functional.cross_entropy(s, positives) for s in [similarities, similarities.T]
        )
        / torch.tensor(2),
    }


def detailed_scores(settings: Settings, rows: Tensor) -> list[float]:
    """The three `DETAILED_SCORES` of crates/neural for each pair.

    `rows` has the log probabilities of all subwords at each target position.
    """
    remaining_rows, sums = iter(rows), torch.zeros(len(PAIRS), 3)
    for total, (_, _, _, target) in zip(sums, PAIRS, strict=True):
        for word in [*map(settings.encode, target.split()), [END]]:
            for subword, row in zip(word, remaining_rows, strict=False):
                total[0] += row[subword] if len(word) == 1 else 0
                total[1] += row[subword].exp()
                total[2] += (row[subword] - row.max()) * row.max().exp()
    return sums.flatten().tolist()


def expectations(fixture: Path, settings: Settings) -> dict[str, object]:
    pairs = [(settings.encode(s), settings.encode(t), settings.tag_of(to)) for _, s, to, t in PAIRS]
    batch, discriminator = (
        Batch.of(pairs, settings.tag, "cpu"),
        load_discriminator(fixture, settings),
    )
    model, weights = Transformer(settings, 0.0), load_file(fixture / "model/weights.safetensors")
    model.load(weights)
    found = losses(model, discriminator, batch)
    # Record the log probability of every subword at the first position, and of the label at every
    # position.
    rows = found.pop("log_probabilities")
    result: dict[str, object] = {name: loss.item() for name, loss in found.items()}
    result["first"] = rows[0].tolist()
    result["forced"] = rows.gather(1, batch.labels[:, None]).flatten().tolist()
    result["details"] = detailed_scores(settings, rows.detach())
    # The adversarial loss has a negative sign, since the encoder is trained to fool the
    # discriminator.
    for name, sign in [("cosine", 1), ("adversarial", -1), ("contrastive", 1)]:
        model.load(weights)
        adam = torch.optim.Adam(model.parameters(), LEARNING_RATE, (0.9, 0.98))
        norms = []
        for _ in range(3):
            found = losses(model, discriminator, batch)
            total = found["cross_entropy"] + CONSISTENCY * found["consistency"]
            adam.zero_grad()
            torch.autograd.backward(total + sign * LAMBDA * found[name])
            norms.append(nn.utils.clip_grad_norm_(model.parameters(), 1.0).item())
            adam.step()
        result[f"{name}_gradient_norms"] = norms
    return result


def muon_updates(fixture: Path) -> dict[str, list[float]]:
    """The change in the first 20 values of some weights after three steps on fixed gradients."""
    start = load_file(fixture / "model/weights.safetensors")
    weights = {name: weight.clone().requires_grad_() for name, weight in start.items()}
    all_optimizers = optimizers(weights, "muon", LEARNING_RATE, 0.5)
    for step in [1, 2, 3]:
        for name, weight in weights.items():
            weight.grad = torch.sin(start[name] * 50 * step) * step
        nn.utils.clip_grad_norm_(weights.values(), 1.0)
        for optimizer in all_optimizers:
            optimizer.step()
    return {
        name: ((weight - start[name]) / LEARNING_RATE).flatten()[:20].tolist()
        for name, weight in weights.items()
        if name.startswith(("embedding", "decoder.1.source", "decoder.1.feed"))
    }


def main() -> None:
    fixture = Path(sys.argv[1])
    settings = Settings.read(fixture / "model")
    results = {
        tag: expectations(fixture, replace(settings, tag=tag)) for tag in ["encoder", "decoder"]
    }
    subwords = [settings.encode(pair[1]) for pair in PAIRS]
    print(
        json.dumps({"pairs": PAIRS, "subwords": subwords, "muon": muon_updates(fixture), **results})
    )


if __name__ == "__main__":
    main()
