"""Ollama and llama-server with two small models: installed once into .cache/, then run."""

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
from tests.servers.granite import write_gguf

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
# A model that can call tools, and its chat template in Ollama's language.
GRANITE, GRANITE_CONTEXT = "granite", 512
GRANITE_TEMPLATE = """<|start_of_role|>system<|end_of_role|>{{ .System }}
{{- if .Tools }}

You may call these functions:
<tools>{{ range .Tools }}
{{ . }}{{ end }}
</tools>

For each tool call, return a json object within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>{{ end }}<|end_of_text|>
{{ range .Messages }}{{ if eq .Role "tool" }}<|start_of_role|>user<|end_of_role|>
<tool_response>
{{ .Content }}
</tool_response><|end_of_text|>
{{ else if ne .Role "system" }}<|start_of_role|>{{ .Role }}<|end_of_role|>{{ .Content }}
{{- if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|end_of_text|>
{{ end }}{{ end }}<|start_of_role|>assistant<|end_of_role|>"""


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


def granite():
    path = CACHE / "granite-4.0-350m.gguf"
    if not path.exists():
        quantize = program("llama-server").with_name("llama-quantize")
        whole, small = path.with_suffix(".f16"), path.with_suffix(".q8")
        write_gguf("ibm-granite/granite-4.0-350m", whole)
        subprocess.run([quantize, whole, small, "Q8_0"], check=True, capture_output=True)
        whole.unlink()
        small.rename(path)
    return path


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
    """Gives the address of an Ollama that has MODEL and GRANITE."""
    url = f"http://127.0.0.1:{free_port()}"
    env = os.environ | {
        "HOME": str(scratch),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(CACHE / "models"),
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT),
        "OLLAMA_NO_CLOUD": "1",
    }
    with serving([program("ollama"), "serve"], f"{url}/api/version", scratch / "ollama.log", env):
        for name, source, template, context in [
            (MODEL, weights, CHAT_TEMPLATE, ""),
            (GRANITE, granite, GRANITE_TEMPLATE, f"PARAMETER num_ctx {GRANITE_CONTEXT}"),
        ]:
            if not _manifest(name).exists():
                (recipe := scratch / "Modelfile").write_text(
                    f'FROM {source()}\nTEMPLATE """{template}"""\nPARAMETER num_thread 1\n{context}'
                )
                create = [program("ollama"), "create", name, "-f", recipe]
                subprocess.run(create, env=env, check=True)
        yield url


def llama_server(scratch, *flags):
    """A llama-server with MODEL, in the GGUF file that Ollama made."""
    if not _manifest().exists():
        with ollama(scratch):
            pass
    layers = json.loads(_manifest().read_text())["layers"]
    (digest,) = (one["digest"] for one in layers if one["mediaType"].endswith(".model"))
    gguf = CACHE / "models" / "blobs" / digest.replace(":", "-")
    return _llama_server(scratch, gguf, MODEL, CONTEXT, "--chat-template", "chatml", *flags)


def granite_server(scratch):
    """A llama-server with GRANITE, which reads the model's own chat template."""
    return _llama_server(scratch, granite(), GRANITE, GRANITE_CONTEXT, "--jinja")


@contextmanager
def _llama_server(scratch, gguf, name, context, *flags):
    """Gives its address."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = f"--host 127.0.0.1 --port {port} --ctx-size {context} --parallel 1 --threads 1"
    options += f" --alias {name} --offline"
    command = [program("llama-server"), "--model", gguf, *options.split(), *flags]
    with serving(command, f"{url}/health", scratch / "llama-server.log"):
        yield url


def _manifest(name=MODEL):
    return CACHE / "models" / "manifests" / "registry.ollama.ai" / "library" / name / "latest"
