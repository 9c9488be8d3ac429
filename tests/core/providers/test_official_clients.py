"""The hosted fakes, as the providers' own clients see them.

Each client is given what Gadfly sent, which must fit the client's types. It must send the same,
and read the fake's reply under strict validation.
"""

import pytest
from pydantic import TypeAdapter

from tests.support.conversations import send
from tests.support.fakes.bench import observe
from tests.support.fakes.hosted import Calls, FakeCompletions, FakeMessages, FakeResponses


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def client_of(sdk_class, fake, **changes):
    given = {"base_url": fake.url + fake.base, "api_key": fake.key, "max_retries": 0}
    return sdk_class(**given | changes, _strict_response_validation=True)


def sent_again(fake, create):
    """The client's reading of the reply to a conversation with tools."""
    observe(fake)
    fake.answer = lambda chat: Calls("refund", {"order": 8}, "Done.")
    send(fake)
    for ours in fake.calls[:2]:
        reply = create(**ours.json)
        theirs = fake.calls[-1]
        assert (theirs.path, theirs.json) == (ours.path, ours.json)
        for header in ("Authorization", "anthropic-version"):
            assert theirs.headers[header] == ours.headers[header]
    return reply


def assert_refusals(sdk, sdk_class, fake, create_of, spent):
    body = fake.calls[0].json
    with pytest.raises(sdk.AuthenticationError):
        create_of(client_of(sdk_class, fake, api_key="wrong"))(**body)
    create = create_of(client_of(sdk_class, fake))
    with pytest.raises(sdk.NotFoundError):
        create(**body | {"model": "none"})
    with pytest.raises(sdk.BadRequestError):
        create(**body, extra_body={"temprature": 1})
    fake.has_credit = False
    with pytest.raises(spent):
        create(**body)


def assert_fit(shape, values):
    adapter = TypeAdapter(shape)
    for value in values:
        assert adapter.validate_python(value).keys() == value.keys()


def test_openais_client_on_chat_completions(start):
    import openai
    from openai.types.chat import ChatCompletionMessageParam

    fake = start(FakeCompletions())
    message = (
        sent_again(fake, client_of(openai.OpenAI, fake).chat.completions.create).choices[0].message
    )
    assert (message.content, message.tool_calls[0].function.name) == ("Done.", "refund")
    assert_fit(ChatCompletionMessageParam, fake.calls[1].json["messages"])
    assert_refusals(
        openai, openai.OpenAI, fake, lambda c: c.chat.completions.create, openai.RateLimitError
    )


def test_openais_client_on_responses(start):
    import openai
    from openai.types import responses
    from openai.types.responses.response_input_param import FunctionCallOutput

    fake = start(FakeResponses())
    reply = sent_again(fake, client_of(openai.OpenAI, fake).responses.create)
    assert (reply.output_text, reply.output[-1].arguments) == ("Done.", '{"order": 8}')
    item = responses.EasyInputMessageParam | responses.ResponseFunctionToolCallParam
    assert_fit(item | FunctionCallOutput, fake.calls[1].json["input"])
    assert_fit(responses.ResponseFormatTextConfigParam, [fake.calls[0].json["text"]["format"]])
    assert_refusals(
        openai, openai.OpenAI, fake, lambda c: c.responses.create, openai.RateLimitError
    )


def test_anthropics_client(start):
    import anthropic
    from anthropic import types

    fake = start(FakeMessages())
    text, use = sent_again(fake, client_of(anthropic.Anthropic, fake).messages.create).content
    assert (text.text, use.input) == ("Done.", {"order": 8})
    asked = fake.calls[1].json
    turns = [turn["content"] for turn in asked["messages"] if isinstance(turn["content"], list)]
    block = types.TextBlockParam | types.ToolUseBlockParam | types.ToolResultBlockParam
    assert_fit(block, [one for turn in turns for one in turn])
    assert_fit(types.ToolParam, asked["tools"])
    assert_fit(types.OutputConfigParam, [fake.calls[0].json["output_config"]])
    assert_refusals(
        anthropic, anthropic.Anthropic, fake, lambda c: c.messages.create, anthropic.BadRequestError
    )
