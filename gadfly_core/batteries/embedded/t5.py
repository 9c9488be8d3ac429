"""FLAN-T5's forward pass in NumPy. It scores given answers and generates nothing."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


class T5:
    """Built from a checkpoint's `config.json` and weights, under their names in that file."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Floats]) -> None:
        self._weights = {
            name.removesuffix(".weight"): array.astype(np.float32, copy=False)
            for name, array in weights.items()
        }
        self._encoder_layers = config["num_layers"]
        self._decoder_layers = config["num_decoder_layers"]
        self._heads = config["num_heads"]
        self._epsilon = config["layer_norm_epsilon"]
        self._farthest = config.get("relative_attention_max_distance", 128)
        self._start = config["decoder_start_token_id"]

    def log_likelihoods(
        self, question: Sequence[int], answers: Sequence[Sequence[int]]
    ) -> list[float]:
        """The log-probability of each answer's tokens. The question is encoded once for all."""
        # The answers lie end to end, and each token attends to its own answer's earlier ones.
        owner = np.array([index for index, answer in enumerate(answers) for _ in answer])
        given = [token for answer in answers for token in (self._start, *answer[:-1])]
        wanted = [token for answer in answers for token in answer]
        visible = np.tril(owner[:, None] == owner)
        logits = self._decode(given, visible, self._encode(question))
        logits -= logits.max(-1, keepdims=True)
        scores = logits[np.arange(len(wanted)), wanted] - np.log(np.exp(logits).sum(-1))
        return [float(total) for total in np.bincount(owner, scores)]

    def _encode(self, tokens: Sequence[int]) -> Floats:
        state = self._weights["shared"][list(tokens)]
        bias = self._position_bias("encoder", len(tokens))
        for block in range(self._encoder_layers):
            layer = f"encoder.block.{block}.layer"
            state += self._attend(f"{layer}.0", state, bias=bias)
            state += self._feed_forward(f"{layer}.1", state)
        return self._norm("encoder.final_layer_norm", state)

    def _decode(self, tokens: list[int], visible: NDArray[np.bool_], memory: Floats) -> Floats:
        state = self._weights["shared"][tokens]
        bias = np.where(visible, self._position_bias("decoder", len(tokens)), -np.inf)
        for block in range(self._decoder_layers):
            layer = f"decoder.block.{block}.layer"
            state += self._attend(f"{layer}.0", state, bias=bias)
            state += self._recall(f"{layer}.1", state, memory)
            state += self._feed_forward(f"{layer}.2", state)
        return self._linear("lm_head", self._norm("decoder.final_layer_norm", state))

    def _attend(self, layer: str, state: Floats, bias: Floats) -> Floats:
        state = self._norm(f"{layer}.layer_norm", state)
        queries, keys, values = (
            self._by_head(self._linear(f"{layer}.SelfAttention.{part}", state)) for part in "qkv"
        )
        mixed = _softmax(queries @ keys.mT + bias) @ values
        return self._linear(f"{layer}.SelfAttention.o", _joined(mixed))

    def _recall(self, layer: str, state: Floats, memory: Floats) -> Floats:
        """Attention to the question. Projecting the few answer tokens spares projecting it."""
        name, state = f"{layer}.EncDecAttention", self._norm(f"{layer}.layer_norm", state)
        queries = self._by_head(self._linear(f"{name}.q", state))
        to_keys, to_values = (
            self._weights[f"{name}.{part}"].reshape(self._heads, -1, memory.shape[1])
            for part in "kv"
        )
        mixed = _softmax(queries @ to_keys @ memory.T) @ memory @ to_values.mT
        return self._linear(f"{name}.o", _joined(mixed))

    def _feed_forward(self, layer: str, state: Floats) -> Floats:
        name, state = f"{layer}.DenseReluDense", self._norm(f"{layer}.layer_norm", state)
        gate = _gelu(self._linear(f"{name}.wi_0", state))
        return self._linear(f"{name}.wo", gate * self._linear(f"{name}.wi_1", state))

    def _position_bias(self, stack: str, length: int) -> Floats:
        """By head, query and key. Near offsets have a bucket each, and far ones share."""
        table = self._weights[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"]
        offsets = np.arange(1 - length, length)
        buckets = len(table) // 2 if stack == "encoder" else len(table)
        near, distance = buckets // 2, np.abs(offsets)
        share = np.log2(np.maximum(distance, near) / near) / math.log2(self._farthest / near)
        far = np.minimum(near + (share * (buckets - near)).astype(int), buckets - 1)
        bucket = np.where(distance < near, distance, far)
        if stack == "encoder":
            bucket += buckets * (offsets > 0)
        by_offset = np.ascontiguousarray(table[bucket].T)
        return np.lib.stride_tricks.sliding_window_view(by_offset, length, axis=1)[:, ::-1]

    def _linear(self, name: str, state: Floats) -> Floats:
        return state @ self._weights[name].T

    def _norm(self, name: str, state: Floats) -> Floats:
        spread: Floats = np.sqrt(np.mean(state * state, -1, keepdims=True) + self._epsilon)
        return state / spread * self._weights[name]

    def _by_head(self, state: Floats) -> Floats:
        return state.reshape(len(state), self._heads, -1).swapaxes(0, 1)


def _joined(heads: Floats) -> Floats:
    return heads.swapaxes(0, 1).reshape(heads.shape[1], -1)


def _softmax(scores: Floats) -> Floats:
    # The floor keeps out subnormal numbers, which slow a matrix product many times over.
    weights: Floats = np.exp(np.maximum(scores - scores.max(-1, keepdims=True), -60))
    weights /= weights.sum(-1, keepdims=True)
    return weights


def _gelu(values: Floats) -> Floats:
    curve: Floats = np.tanh(math.sqrt(2 / math.pi) * values * (1 + 0.044715 * values * values))
    return 0.5 * values * (1 + curve)
