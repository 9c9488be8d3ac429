"""A checkpoint's weights in CTranslate2's form, converted once and without PyTorch.

CTranslate2 names tokens by text. Here each one's text is its number.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ml_dtypes  # noqa: F401  # Lets NumPy hold bfloat16, in which most weights are published.
import numpy as np
from ctranslate2 import __version__, specs
from huggingface_hub import cached_assets_path
from numpy.typing import NDArray
from safetensors import safe_open

from gadfly_core.batteries.embedded.files import Files

Floats = NDArray[np.float32]


class Weights:
    """A checkpoint's tensors by name, each read when it is asked for."""

    def __init__(self, paths: Iterable[Path]) -> None:
        shards: list[Any] = [safe_open(path, framework="numpy") for path in paths]
        self._shard_of = {name: shard for shard in shards for name in shard.keys()}  # noqa: SIM118

    def __call__(self, *names: str) -> Floats:
        """The named layers' weights, one below another."""
        tensors = [self._shard_of[f"{name}.weight"].get_tensor(f"{name}.weight") for name in names]
        return np.concatenate(tensors, dtype=np.float32)

    def feed_forward(self, layer: str) -> list[Floats]:
        """A Llama layer's gate, up and down projections. Granite 4 keeps the first two as one."""
        if f"{layer}.mlp.down_proj.weight" in self._shard_of:
            return [self(f"{layer}.mlp.{part}_proj") for part in ("gate", "up", "down")]
        inward, down = (self(f"{layer}.shared_mlp.{part}_linear") for part in ("input", "output"))
        return [*np.split(inward, 2), down]


def converted(
    files: Files, version: str, build: Callable[[Mapping[str, Any], Weights], Any], precision: str
) -> str:
    """The folder of the converted model, beside the hub's cache."""
    key = sha256(f"{version} {precision} {__version__}".encode()).hexdigest()[:16]
    cache = cached_assets_path("gadfly", "embedded", "converted")
    if not (cache / key).exists():
        spec = build(files.config, Weights(files.weights()))
        spec.validate()
        spec.optimize(quantization=precision)
        with TemporaryDirectory(dir=cache) as scratch:
            (whole := Path(scratch, key)).mkdir()
            spec.save(str(whole))
            with suppress(OSError):  # Another process was quicker.
                whole.rename(cache / key)
    return str(cache / key)


def flan_t5_spec(config: Mapping[str, Any], weights: Weights) -> Any:
    spec = specs.TransformerSpec.from_config(
        (config["num_layers"], config["num_decoder_layers"]),
        config["num_heads"],
        activation=specs.Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = weights("shared")
    spec.decoder.projection.weight = weights("lm_head")
    farthest = np.int32(config.get("relative_attention_max_distance", 128))
    for name, stack in {"encoder": spec.encoder, "decoder": spec.decoder}.items():
        stack.scale_embeddings = False
        stack.layer_norm.gamma = weights(f"{name}.final_layer_norm")
        bias = weights(f"{name}.block.0.layer.0.SelfAttention.relative_attention_bias")
        for number, layer in enumerate(stack.layer):
            layer.self_attention.relative_attention_bias = bias
            layer.self_attention.relative_attention_max_distance = farthest
            _fill_t5_layer(layer, weights, f"{name}.block.{number}.layer", name == "decoder")
    spec.register_source_vocabulary(_vocabulary(config))
    spec.register_target_vocabulary(_vocabulary(config))
    spec.config.bos_token = spec.config.decoder_start_token = str(config["decoder_start_token_id"])
    spec.config.eos_token = str(config["eos_token_id"])
    spec.config.layer_norm_epsilon = config["layer_norm_epsilon"]
    return spec


def _fill_t5_layer(layer: Any, weights: Weights, name: str, decodes: bool) -> None:
    attentions = [(layer.self_attention, "SelfAttention", ["qkv", "o"])]
    if decodes:
        attentions.append((layer.attention, "EncDecAttention", ["q", "kv", "o"]))
    for place, (attention, kind, fused) in enumerate(attentions):
        attention.queries_scale = 1.0
        attention.layer_norm.gamma = weights(f"{name}.{place}.layer_norm")
        for linear, parts in zip(attention.linear, fused, strict=True):
            linear.weight = weights(*(f"{name}.{place}.{kind}.{part}" for part in parts))
    last = f"{name}.{len(attentions)}"
    layer.ffn.layer_norm.gamma = weights(f"{last}.layer_norm")
    layer.ffn.linear_0.weight = weights(f"{last}.DenseReluDense.wi_0")
    layer.ffn.linear_0_noact.weight = weights(f"{last}.DenseReluDense.wi_1")
    layer.ffn.linear_1.weight = weights(f"{last}.DenseReluDense.wo")


def llama_spec(config: Mapping[str, Any], weights: Weights) -> Any:
    """Granite is Llama with four multipliers, which are folded into the weights."""
    spec = specs.TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        num_heads_kv=config["num_key_value_heads"],
        activation=specs.Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=config["rope_theta"],
    )
    decoder, embeddings = spec.decoder, weights("model.embed_tokens")
    output = embeddings if config.get("tie_word_embeddings") else weights("lm_head")
    decoder.scale_embeddings = False
    decoder.embeddings.weight = embeddings * config.get("embedding_multiplier", 1)
    decoder.projection.weight = output / config.get("logits_scaling", 1)
    decoder.layer_norm.gamma = weights("model.norm")
    for number, layer in enumerate(decoder.layer):
        _fill_llama_layer(layer, weights, f"model.layers.{number}", config)
    spec.register_vocabulary(_vocabulary(config))
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    return spec


def _fill_llama_layer(layer: Any, weights: Weights, name: str, config: Mapping[str, Any]) -> None:
    attention, ffn, residual = layer.self_attention, layer.ffn, config.get("residual_multiplier", 1)
    if "attention_multiplier" in config:
        attention.queries_scale = float(config["attention_multiplier"])
    attention.layer_norm.gamma = weights(f"{name}.input_layernorm")
    attention.linear[0].weight = weights(*(f"{name}.self_attn.{part}_proj" for part in "qkv"))
    attention.linear[1].weight = weights(f"{name}.self_attn.o_proj") * residual
    gate, up, down = weights.feed_forward(name)
    ffn.layer_norm.gamma = weights(f"{name}.post_attention_layernorm")
    ffn.linear_0.weight, ffn.linear_0_noact.weight = gate, up
    ffn.linear_1.weight = down * residual


def _vocabulary(config: Mapping[str, Any]) -> list[str]:
    return [str(number) for number in range(config["vocab_size"])]
