"""The requests that the hosted wires take. An unknown field, or a null, is refused."""

from typing import Annotated, Literal

from pydantic import Field

from tests.support.fakes.service import Strict

Filled = Annotated[str, Field(min_length=1)]
ToolName = Annotated[str, Field(pattern=r"^[a-zA-Z0-9_-]{1,64}$")]
Ephemeral = dict[Literal["type"], Literal["ephemeral"]]
Explicit = dict[Literal["mode"], Literal["explicit"]]


class Sampled(Strict):
    temperature: float = Field(1, ge=0, le=2)
    top_p: float = Field(1, ge=0, le=1)


class Function(Strict):
    name: ToolName
    description: str = ""
    parameters: dict = Field(default_factory=dict)
    strict: bool = False


class TextPart(Strict):
    type: Literal["text"]
    text: Filled
    cache_control: Ephemeral = None


class ImagePart(Strict):
    type: Literal["image_url"]
    image_url: dict[Literal["url", "detail"], str]


class ChatCall(Strict):
    id: str
    type: Literal["function"]
    function: dict[Literal["name", "arguments"], str]


class ChatTurn(Strict):
    role: Literal["system", "developer", "user"]
    content: str | list[TextPart | ImagePart]


class AssistantTurn(Strict):
    role: Literal["assistant"]
    content: str | list[TextPart] | None = None
    tool_calls: list[ChatCall] = Field(None, min_length=1)


class ToolTurn(Strict):
    role: Literal["tool"]
    tool_call_id: str
    content: str | list[TextPart]
    name: str = ""


class ChatTool(Strict):
    type: Literal["function"]
    function: Function


class Completions(Sampled):
    model: str
    messages: list[ChatTurn | AssistantTurn | ToolTurn] = Field(min_length=1)
    tools: list[ChatTool] = Field(None, min_length=1)
    tool_choice: str | dict = "auto"
    response_format: dict[Literal["type", "json_schema"], str | dict] = None
    max_tokens: int = Field(None, ge=1)
    max_completion_tokens: int = Field(None, ge=1)
    reasoning_effort: str = ""
    seed: int = 0


class InputText(Strict):
    type: Literal["input_text"]
    text: str
    prompt_cache_breakpoint: Explicit = None


class InputImage(Strict):
    type: Literal["input_image"]
    image_url: str
    detail: str = "auto"


class InputTurn(Strict):
    role: Literal["system", "developer", "user"]
    content: str | list[InputText | InputImage]


class OutputTurn(Strict):
    role: Literal["assistant"]
    content: str


class FunctionCall(Strict):
    type: Literal["function_call"]
    call_id: Filled
    name: ToolName
    arguments: str


class FunctionOutput(Strict):
    type: Literal["function_call_output"]
    call_id: Filled
    output: str


class FlatTool(Function):
    type: Literal["function"]


class Responses(Sampled):
    model: str
    instructions: str = ""
    input: list[InputTurn | OutputTurn | FunctionCall | FunctionOutput] = Field(min_length=1)
    tools: list[FlatTool] = None
    tool_choice: str | dict = "auto"
    text: dict[Literal["format", "verbosity"], str | dict] = None
    reasoning: dict[Literal["effort", "summary"], str] = None
    max_output_tokens: int = Field(None, ge=16)
    store: bool = True


class CachingResponses(Responses):
    prompt_cache_options: Explicit = None


class Image(Strict):
    type: Literal["image"]
    source: dict[Literal["type", "media_type", "data", "url"], str]


class ToolUse(Strict):
    type: Literal["tool_use"]
    id: Filled
    name: ToolName
    input: dict


class ToolResult(Strict):
    type: Literal["tool_result"]
    tool_use_id: Filled
    content: str | list[TextPart]


class Turn(Strict):
    role: Literal["user", "assistant"]
    content: Filled | Annotated[list[TextPart | Image | ToolUse | ToolResult], Field(min_length=1)]


class Tool(Strict):
    name: ToolName
    description: str = ""
    input_schema: dict
    strict: bool = False


class Messages(Strict):
    model: str
    system: str | list[TextPart] = ""
    messages: list[Turn] = Field(min_length=1)
    max_tokens: int = Field(ge=1)
    tools: list[Tool] = None
    tool_choice: dict = None
    thinking: dict = None
    output_config: dict[Literal["format", "effort"], str | dict] = None


class SampledMessages(Messages):
    temperature: float = Field(1, ge=0, le=1)
    top_p: float = 1
    top_k: int = 0
