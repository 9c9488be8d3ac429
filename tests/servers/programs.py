"""Ollama and llama-server with one small model: installed once into .cache/, then run."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from gadfly_core.calls.address import Address
from gadfly_core.calls.questions import ask

CACHE = Path(__file__).parents[2] / ".cache" / "servers"
PACKAGES = {"ollama": "ollama=0.24.0=cpu*", "llama-server": "llama.cpp=9222=cpu*"}
REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = (
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)
MODEL = "smollm2"
CONTEXT = 512
CHAT_TEMPLATE = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""


def program(name):
    # An environment each: Ollama crashes if it finds llama.cpp's ggml libraries beside its own.
    path = CACHE / name / "bin" / name
    if not path.exists():
        assert shutil.which("micromamba"), "These tests install their servers with micromamba."
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", CACHE / name]
        channel = ["--override-channels", "-c", "conda-forge"]
        subprocess.run([*create, *channel, PACKAGES[name]], check=True)
    return path


def weights():
    from huggingface_hub import hf_hub_download

    folder = CACHE / REPOSITORY.split("/")[1]
    for name in FILES:
        if not (folder / name).exists():
            hf_hub_download(REPOSITORY, name, local_dir=folder)
    return folder


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, ready_url, log, env=None):
    """Runs the command until the block ends, and with it any process that it starts."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env=env, stdout=output, stderr=output, start_new_session=True
        )
    try:
        deadline = time.monotonic() + 120
        while ask(Address.loopback(ready_url), timeout=5) is None:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def ollama(scratch):
    """Gives the address of an Ollama that has MODEL."""
    url = f"http://127.0.0.1:{free_port()}"
    env = os.environ | {
        "HOME": str(scratch),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(CACHE / "models"),
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT),
        "OLLAMA_NO_CLOUD": "1",
    }
    with serving([program("ollama"), "serve"], f"{url}/api/version", scratch / "ollama.log", env):
        if not _manifest().exists():
            recipe = scratch / "Modelfile"
            recipe.write_text(
                f'FROM {weights()}\nTEMPLATE """{CHAT_TEMPLATE}"""\nPARAMETER num_thread 1\n'
            )
            subprocess.run([program("ollama"), "create", MODEL, "-f", recipe], env=env, check=True)
        yield url


@contextmanager
def llama_server(scratch, *flags):
    """Gives the address of a llama-server with the GGUF file that Ollama made."""
    if not _manifest().exists():
        with ollama(scratch):
            pass
    layers = json.loads(_manifest().read_text())["layers"]
    (digest,) = (one["digest"] for one in layers if one["mediaType"].endswith(".model"))
    gguf, port = CACHE / "models" / "blobs" / digest.replace(":", "-"), free_port()
    url = f"http://127.0.0.1:{port}"
    options = f"--host 127.0.0.1 --port {port} --ctx-size {CONTEXT} --parallel 1 --threads 1"
    options += f" --alias {MODEL} --chat-template chatml --offline"
    command = [program("llama-server"), "--model", gguf, *options.split(), *flags]
    with serving(command, f"{url}/health", scratch / "llama-server.log"):
        yield url


def _manifest():
    return CACHE / "models" / "manifests" / "registry.ollama.ai" / "library" / MODEL / "latest"
