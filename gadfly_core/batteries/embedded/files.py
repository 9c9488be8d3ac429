"""A model's files, in a folder or on the Hugging Face hub."""

import json
import re
from collections.abc import Iterable
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
_SHARDS = f"{WEIGHTS}.index.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class Files:
    """Those in the folder `name` if there is one, else those of one commit of the hub's model."""

    def __init__(self, name: str, revision: str | None) -> None:
        self._name, self._folder = name, Path(name).expanduser()
        self._on_hub = not self._folder.is_dir()
        if self._on_hub:
            if not _HUB_NAME.fullmatch(name):
                raise ValueError("there is no such folder")
            self._folder = _from_hub(name, CONFIG, revision).parent
        elif revision:
            raise ValueError("a folder has no revisions, so leave battery.revision out")
        self.config = self.json(CONFIG)

    def path(self, file: str) -> Path:
        """The hub is asked only for a file that its cache lacks."""
        if self._on_hub:
            return _from_hub(self._name, file, self._folder.name)
        return (self._folder / file).resolve(strict=True)

    def json(self, file: str) -> dict[str, Any]:
        return dict(json.loads(self.path(file).read_bytes()))

    def weights(self) -> list[Path]:
        try:
            return [self.path(WEIGHTS)]
        except (FileNotFoundError, EntryNotFoundError) as missing:
            try:
                shards = self.json(_SHARDS)["weight_map"].values()
            except (FileNotFoundError, EntryNotFoundError):
                raise missing from None
        return [self.path(shard) for shard in sorted(set(shards))]

    def version(self, *others: str) -> str:
        """Names the model by its commit, or by a hash of its files and of `others`."""
        if self._on_hub:
            return f"{self._name}@{self._folder.name}"
        paths = [self.path(CONFIG), self.path(TOKENIZER), *self.weights(), *map(self.path, others)]
        return f"{self._folder.resolve().name}@sha256:{_fingerprint(paths)}"


def _from_hub(name: str, file: str, revision: str | None) -> Path:
    cached = try_to_load_from_cache(name, file, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    return Path(hf_hub_download(name, file, revision=revision))


def _fingerprint(paths: Iterable[Path]) -> str:
    whole = sha256()
    for path in paths:
        with path.open("rb") as file:
            whole.update(file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]
