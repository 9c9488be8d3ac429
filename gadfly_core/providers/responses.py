"""OpenAI's Responses."""

from gadfly_core._support.members import counts_in, given, list_at, member, served_at, text_at
from gadfly_core.providers.base import Provider
from gadfly_core.types import Completion, Request

_ENDINGS = {"completed": "stop", "max_output_tokens": "length"}


class Responses(Provider):
    path = "/v1/responses"

    def body(self, request: Request) -> dict[str, object]:
        form = {"type": "json_schema", "name": "observation", "schema": self.schema, "strict": True}
        return given(
            model=self.model,
            input=request.messages,
            text={"format": form},
            reasoning=self.reasoning and {"effort": self.reasoning},
            max_output_tokens=self.cap,
            store=False,
        )

    def completion(self, reply: object) -> Completion:
        parts = [part for item in list_at(reply, "output") for part in list_at(item, "content")]
        ending = text_at(reply, "incomplete_details", "reason") or text_at(reply, "status")
        return Completion(
            "".join(text_at(one, "text") for one in parts if member(one, "type") == "output_text"),
            ending=_ENDINGS.get(ending, ending),
            usage=counts_in(member(reply, "usage")),
            served=served_at(reply, "model"),
        )
