"""Convert a SmolLM2 checkpoint to llama.cpp's format: `python to_gguf.py FOLDER OUTPUT`.

llama.cpp's own converter needs PyTorch, which is many times the size of the model.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the checkpoint's bfloat16)
import numpy as np
from safetensors.numpy import load_file


def describe_network(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens = [by_id[number] for number in range(len(by_id))]
    kinds = [gguf.TokenType.NORMAL] * len(tokens)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")  # byte-level BPE
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def interleave_halves(projection: np.ndarray, heads: int) -> np.ndarray:
    """Rotary pairs are half a head apart in the checkpoint, and adjacent in llama.cpp."""
    rows = np.arange(len(projection)).reshape(heads, 2, -1)
    return projection[rows.transpose(0, 2, 1).ravel()]


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        if name.endswith("q_proj.weight"):
            tensor = interleave_halves(tensor, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            tensor = interleave_halves(tensor, config["num_key_value_heads"])
        precision = np.float32 if tensor.ndim == 1 else np.float16  # llama.cpp's norms are 32-bit
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), tensor.astype(precision))


def convert(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output, arch="llama")
    describe_network(writer, config)
    describe_tokenizer(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
