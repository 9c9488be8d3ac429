"""Writes a dense Granite model from the Hugging Face hub as a GGUF file."""

import gguf
import numpy as np

from gadfly_core.batteries.embedded.converting import Weights
from gadfly_core.batteries.embedded.files import TOKENIZER, Files

# llama.cpp's name for each generation's way to split text before it is tokenized.
SPLITTING = {"granite": "refact", "granitemoehybrid": "dbrx"}


def write_gguf(name, path):
    files = Files(name, None)
    writer = gguf.GGUFWriter(path, "granite", use_temp_file=True)
    add_shape(writer, files.config)
    add_tokenizer(writer, files)
    for tensor, values in tensors(files.config, Weights(files.weights())):
        writer.add_tensor(f"{tensor}.weight", values.astype("f2" if values.ndim > 1 else "f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer, files):
    tokenizer = files.json(TOKENIZER)
    added = {one["id"]: one for one in tokenizer["added_tokens"]}
    texts = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    texts |= {number: one["content"] for number, one in added.items()}
    kinds = dict.fromkeys(sorted(texts), gguf.TokenType.NORMAL)
    for number, one in added.items():
        kinds[number] = gguf.TokenType.CONTROL if one["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(SPLITTING[files.config["model_type"]])
    writer.add_token_list([texts[number] for number in kinds])
    writer.add_token_types(list(kinds.values()))
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(files.config["bos_token_id"])
    writer.add_eos_token_id(files.config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = files.json("tokenizer_config.json").get("chat_template")
    writer.add_chat_template(template or files.path("chat_template.jinja").read_text())


def tensors(config, weights):
    yield "token_embd", weights("model.embed_tokens")
    yield "output_norm", weights("model.norm")
    for number in range(config["num_hidden_layers"]):
        layer = f"model.layers.{number}"
        query, key, value, output = (weights(f"{layer}.self_attn.{part}_proj") for part in "qkvo")
        gate, up, down = weights.feed_forward(layer)
        block = {
            "attn_norm": weights(f"{layer}.input_layernorm"),
            "attn_q": interleaved(query, config["num_attention_heads"]),
            "attn_k": interleaved(key, config["num_key_value_heads"]),
            "attn_v": value,
            "attn_output": output,
            "ffn_norm": weights(f"{layer}.post_attention_layernorm"),
            "ffn_gate": gate,
            "ffn_up": up,
            "ffn_down": down,
        }
        yield from ((f"blk.{number}.{name}", values) for name, values in block.items())


def interleaved(rows, heads):
    """llama.cpp rotates neighbouring pairs of a head's values, and a checkpoint its two halves."""
    halves = rows.reshape(heads, 2, -1, rows.shape[1])
    return np.ascontiguousarray(halves.swapaxes(1, 2)).reshape(rows.shape)
