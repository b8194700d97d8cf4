"""Reads a plain vision transformer by its class token, with as little work as can be in the blocks that cues repeat."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

SHARPNESS = 50.0  # of a token's choice of partner. An outright choice could tip over with a rounding error.


def top_blocks(count: int) -> int:
    """How many of a backbone's last blocks get gates."""
    return min(count - 1, max(3, round(count / 4)))


def has_class_token(model: Any) -> bool:
    """Whether this is a timm transformer that `ClassTokenFeatures` can run."""
    if type(model).__name__ != "VisionTransformer" or model.global_pool != "token" or len(model.blocks) < 2:
        return False
    block = model.blocks[-1]
    if (type(block).__name__, type(getattr(block, "attn", None)).__name__) != ("Block", "Attention"):
        return False
    extras = (layer for name, layer in block.attn.named_children() if name not in ("qkv", "proj"))
    return block.attn.qkv.bias is not None and all(isinstance(layer, nn.Identity | nn.Dropout) for layer in extras)


class ClassTokenFeatures(nn.Module):
    """It shares `model`'s layers, under the same names. The blocks from `split` on are its top."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.split = len(model.blocks) - top_blocks(len(model.blocks))
        self.into_top, self.into_last = nn.Identity(), nn.Identity()  # places for gates and hooks

    def forward(self, pictures: Tensor) -> Tensor:
        """(batch, 3, side, side) -> (batch, channels)."""
        return self.top(self.stem(pictures))

    def stem(self, pictures: Tensor) -> Tensor:
        [(patches, prefix)] = self.model.forward_intermediates(
            pictures,
            [self.split - 1],
            return_prefix_tokens=True,
            stop_early=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        return torch.cat([prefix, patches], 1)

    def top(self, tokens: Tensor) -> Tensor:
        """In the last block, only the class token has work to do."""
        tokens = self.into_last(self.model.blocks[self.split : -1](self.into_top(tokens)))
        block = self.model.blocks[-1]
        first = tokens[:, :1] + block.ls1(_attend_from_first(block.attn, block.norm1(tokens)))
        features: Tensor = self.model.norm(first + block.ls2(block.mlp(block.norm2(first))))[:, 0]
        return features

    def last_layer(self, tokens: Tensor) -> Tensor:
        """What the model itself makes of the tokens that come into its last block."""
        last: Tensor = self.model.norm(self.model.blocks[-1](tokens))
        return last

    def merged(self, tokens: Tensor) -> Tensor:
        """Every second patch is averaged into the likest of the others, after Bolya et al. (2023)."""
        prefix = self.model.num_prefix_tokens
        kept, leaving = tokens[:, prefix::2], tokens[:, prefix + 1 :: 2]
        likeness = functional.normalize(leaving, dim=2) @ functional.normalize(kept, dim=2).transpose(1, 2)
        shares = (SHARPNESS * likeness).softmax(2).transpose(1, 2)
        return torch.cat([tokens[:, :prefix], (kept + shares @ leaving) / (1 + shares.sum(2, keepdim=True))], 1)


def _attend_from_first(attention: Any, tokens: Tensor) -> Tensor:
    """(batch, tokens, channels) -> (batch, 1, channels).

    No key or value is made. The query goes back through the keys' weights to meet the tokens, and the tokens are
    averaged before they meet the values' weights. The keys' bias adds the same to every score, and so drops out.
    """
    to_queries, to_keys, to_values = attention.qkv.weight.view(3, attention.num_heads, attention.head_dim, -1)
    query_bias, _, value_bias = attention.qkv.bias.view(3, attention.num_heads, 1, -1)
    queries = tokens[:, 0] @ to_queries.transpose(1, 2) + query_bias  # (heads, batch, a head's width)
    probes = (attention.scale * queries @ to_keys).transpose(0, 1)  # (batch, heads, channels)
    means = (probes @ tokens.transpose(1, 2)).softmax(2) @ tokens
    values = means.transpose(0, 1) @ to_values.transpose(1, 2) + value_bias
    attended: Tensor = attention.proj(values.transpose(0, 1).flatten(1)[:, None])
    return attended
