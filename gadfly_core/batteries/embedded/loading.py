"""Loading the model that a frame names."""

from gadfly_core.batteries.embedded.chat_model import ChatModel, is_chat_model
from gadfly_core.batteries.embedded.files import Files
from gadfly_core.batteries.embedded.flan_t5 import FlanT5, is_flan_t5
from gadfly_core.batteries.embedded.model import Model
from gadfly_core.errors import BatteryError, brief


def load(name: str, revision: str | None) -> Model:
    """Another kind of model is refused before its weights are fetched."""
    try:
        files = Files(name, revision)
        if not is_flan_t5(files.config) and not is_chat_model(files.config):
            raise ValueError("it is not a FLAN-T5 model, nor a chat model built like SmolLM2")
        model = FlanT5(files) if is_flan_t5(files.config) else ChatModel(files)
        # Weights or a template that do not fit fail here, and not in every call.
        model.log_likelihoods(model.prompt([{"role": "user", "content": ""}]).tokens[-1:], [()])
        return model
    except Exception as error:  # tokenizers and safetensors raise nothing narrower
        cause = f"its files lack {error}" if isinstance(error, KeyError) else str(error)
        raise BatteryError(
            f"battery.model: {brief(name)} cannot be loaded: {' '.join(cause.split())[:300]}",
            "Name a model on the Hugging Face hub, such as HuggingFaceTB/SmolLM2-360M-Instruct or "
            "google/flan-t5-base (the first use needs a network), or a folder with its files.",
        ) from error
