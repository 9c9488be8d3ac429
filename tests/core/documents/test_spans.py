"""Splitting a prompt into rules, and what a cut leaves."""

import re
import textwrap
from random import Random
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gadfly_core import Project, UsageError
from gadfly_core._support import limits
from gadfly_core.documents.grains import GRAINS
from gadfly_core.documents.places import line_names, locate
from gadfly_core.documents.spans import split

POLICY = """\
---
name: clerk
tags:
- shop
---
# Refunds

- Goods may be returned within 30 days,
  if they are unused. Keep the box.
- Never refund:
  - socks
  - hats

| Item | Days |
|---|---|
| coat | 30 |

```sh
refund --all

```
<rules>
    Ask Dr. Lee. She knows.
    Be kind
</rules>
"""


def marked(text, grain="line"):
    return "|".join(span.text for span in split(text, grain).spans)


def cut(text, *places, grain="line"):
    document = split(text, grain)
    return document.body.text_without([span.id for span in locate(document, places)])


def test_spans_follow_the_structure():
    spans = split(POLICY).spans
    assert [(line_names(spans)[one.id], one.kind, one.id) for one in spans] == [
        ("2", "field", "name-clerk"),
        ("3", "field", "tags-shop"),
        ("6", "heading", "refunds"),
        ("8", "item", "goods-may-be-returned-within"),
        ("10", "item", "never-refund"),
        ("11", "item", "socks"),
        ("12", "item", "hats"),
        ("14", "fixed", "item-days"),
        ("16", "row", "coat-30"),
        ("18", "code", "sh-refund-all"),
        ("23a", "text", "ask-dr-lee"),
        ("23b", "text", "she-knows"),
        ("24", "text", "be-kind"),
    ]


@pytest.mark.parametrize(
    ("grain", "lines"),
    [
        ("sentence", [2, 3, 6, 8, 9, 10, 11, 12, 14, 16, 18, 23, 23, 24]),
        ("paragraph", [2, 6, 8, 14, 18, 23]),
        ("section", [2, 6, 23]),
    ],
)
def test_each_grain_starts_its_spans_on_these_lines(grain, lines):
    assert [one.line for one in split(POLICY, grain).spans] == lines


@pytest.mark.parametrize(
    "sentences",
    [
        "Returns take approx. 3 days, see Art. 9 of the terms. |Bring the receipt.",
        "Use `a. B` or shop.Local for it. |**Be firm. Always.** |(Ask if unsure.) |Then go.",
        "You work for Acme Inc. |Answer as Acme Inc. would.",
        "Rules: 1. Be kind. |2. Be quick. |3) Say no.",
        "be brief. |never guess. |say so if you do not know",
        'Write {{ "Hi. Hello" }} first. |{% if a %}Be kind. |Be brief.{% endif %}',
        "Do <b>not</b> refund. |Reply in <answer> tags.",
        "Das gilt z. B. für Hüte bis zum 1. Juni. |Wir zahlen ggf. Porto.",
        "Обмен возможен 14 дн. после покупки. |Чек обязателен.",
        "Πού είναι η απόδειξη; |Δεν την έχω.",
        "क्या रसीद है? |रसीद ज़रूरी है। |धन्यवाद।",
        "هل لديك إيصال؟ |الإيصال مطلوب.",
        "「できません。」と答えます。|領収書が必要です。",
        "请出示收据。|否则不退款。",
    ],
)
def test_one_line_of_prose_is_split_into_sentences_in_any_script(sentences):
    assert marked(sentences.replace("|", "")) == sentences.replace(" |", "|")


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("Be kind\nNever refund\nAnswer in French", 3),
        ("You are a clerk.\nalways answer in the customer's own language\nnever refund", 3),
        ("1. Be kind. 2. Be quick. 3. Say no.", 3),
        (
            "Questions on holidays are answered from the handbook alone\n"
            "Salary questions go to the payroll team without comment\n"
            "Legal questions are declined with a link to the intranet.",
            3,
        ),
        ("Rules:\n\n\tBe kind.\n\tBe brief.", 3),
        ("Tone: friendly and warm at all times\nlength: short.", 2),
        ("- Be kind.\nNever refund.", 2),
        ("1. Refunds\n   Refund goods within 30 days.\n   Sale goods are final.", 3),
        ("Rules\na) no socks\nb) no hats", 3),
        ("•\xa0one\n-\xa0two\n一、三\n二、四", 4),
        ("Parcels that are lost go to the desk of\nDr. Lee, in room\n12. Ask there.", 2),
        ('Reply as:\n{\n  "label": "yes",\n  "why": ""\n}\nAdd nothing.', 3),
        ("Ticket:\n{{text}}\nAnswer it.", 3),
        ("{% for one\n\n in all %}\n- {{ one }}\n{% endfor %}", 3),
        ("You are a clerk. <rules>Be kind. Never refund.</rules> Be brief.", 4),
        ("```\nA fence that is never closed.\nBe kind.", 2),
        ("Title\n=====\nBe kind.\n---\nBe brief.", 3),
    ],
)
def test_a_span_is_one_rule_however_the_lines_are_laid_out(text, spans):
    assert len(split(text).spans) == spans, marked(text)


@pytest.mark.parametrize(
    ("text", "place", "left"),
    [
        ("No:\n- socks\n- hats\n\nElse yes.\n", "- hats", "No:\n- socks\n\nElse yes.\n"),
        ("---\na: 1\nb: 2\n---\nGo.", "b: 2", "---\na: 1\n---\nGo."),
        ("- Be kind. Be brief.\n", "kind", "- Be brief.\n"),
        ("- Be kind. Be brief.\n- Go.", "1b", "- Be kind.\n- Go."),
        ("- No:\n  - hats\n- Yes:\n  - caps\n", "Yes", "- No:\n  - hats\n- \n  - caps\n"),
        ("<a>\n  <b>Be kind.</b>\n  Go.\n</a>", "kind", "<a>\n  <b></b>\n  Go.\n</a>"),
        ("> Be kind.\n> Be brief.\n", "kind", "> Be brief.\n"),
    ],
)
def test_a_cut_leaves_the_structure_around_it(text, place, left):
    assert cut(text, place, grain="sentence") == left


def test_a_bullet_goes_with_the_last_item_under_it_and_nothing_is_left_of_plain_text():
    assert cut("- No:\n  - hats\n- Go.\n", 1, 2) == "- Go.\n"
    assert cut("One.\n\nTwo.\n", 1, 3) == ""


def test_a_shortened_text_has_no_pile_of_blank_lines():
    document = split("One.\n\nTwo.\n\nThree.\n\nFour.\n")
    assert document.without(["one", "three"]) == "Two.\n\nFour.\n"
    assert document.without([]) == document.text


def test_only_the_sentence_that_a_case_fills_is_fixed():
    project = Project(text="Hello {{name}}. Be kind.", cases=[{"name": "Al"}, {"name": "Bo"}])
    assert project.document.body.cuttable == ("be-kind",)


@pytest.mark.parametrize("unit", ["Go.\n", "Go. "])
def test_too_many_spans_or_lines_are_refused(monkeypatch, unit):
    monkeypatch.setattr(limits, "SPANS", 10)
    with pytest.raises(UsageError, match="over the limit of 10 lines"):
        split(unit * 11)
    with pytest.raises(UsageError, match="lines or sentences"):
        split(unit * (limits.LINES + 1), "section")


SCRAPS = [
    *("", " ", "\n", "\n\n", "\t", "  ", "# ", "- ", "1. ", "b) ", "> ", "---", "===", "```", "|"),
    *("|-|-|", "<a>", "</a>", "<b c='d'/>", "{{", "}}", "{%", "%}", "{", "}", "`", "**", "(", ")"),
    *(
        "Go on. ",
        "e.g. ",
        "word",
        "Word",
        "k: v",
        ",",
        ":",
        "。",
        "語",
        "\u2028",
        "\xa0",
        "\0",
        '"',
    ),
]


@given(st.lists(st.sampled_from(SCRAPS), max_size=30).map("".join), st.sampled_from(GRAINS))
def test_any_text_comes_back_whole_and_each_span_is_on_its_line(scraps, grain):
    document = split(text := f"{scraps}\nEnd.", grain)
    assert document.text == text
    for span in document.spans:
        assert span.text == span.text.rstrip() != ""
        assert span.text.partition("\n")[0] in text.split("\n")[span.line - 1]


class Writer:
    """Writes a prompt in which each sentence has a word of its own, wrapped at any width."""

    WORDS = ("the", "Acme", "goods", "of", "30", "refund,", "to", "e.g.", "`a.b`", "customers")

    def __init__(self, seed, width):
        self.random, self.width, self.count = Random(seed), width, 0

    def sentence(self):
        self.count += 1
        words = self.random.choices(self.WORDS, k=self.random.randint(1, 14))
        return f"{self.random.choice(['Keep', 'Staff'])} {' '.join(words)} own{self.count}."

    def prose(self, lead="", margin=""):
        text = " ".join(self.sentence() for _ in range(self.random.randint(1, 4)))
        return textwrap.fill(text, self.width, initial_indent=lead, subsequent_indent=margin)

    def items(self, indent=""):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            lines.append(self.prose(f"{indent}- ", f"{indent}  "))
            if not indent and self.random.random() < 0.3:
                lines.append(self.items("  "))
        return "\n".join(lines)

    def block(self):
        return self.random.choice(
            [
                self.prose,
                self.items,
                lambda: self.prose("> ", "> "),
                lambda: f"## {self.sentence()[:-1]}",
                lambda: f"```\n{self.sentence()}\n\n{self.sentence()}\n```",
                lambda: (
                    f"| A | B |\n|---|---|\n| {self.sentence()} | 1 |\n| {self.sentence()} | 2 |"
                ),
                lambda: f"<rules>\n\n{self.block()}\n\n{self.block()}\n\n</rules>",
                lambda: f"<rule>{self.sentence()}</rule>",
            ]
        )()

    def prompt(self):
        front = f"---\nname: {self.sentence()}\nuse: {self.sentence()}\n---\n\n"
        return front + "\n\n".join(self.block() for _ in range(6)) + "\n"


def own_words(text):
    return re.findall(r"own\d+", text)


def nesting(text):
    """For each own word, the blocks that a Markdown parser finds it in."""
    places, stack = {}, []
    for token in MarkdownIt().enable("table").parse(text.partition("\n---\n")[2]):
        stack = [*stack, token.type] if token.nesting > 0 else stack[: len(stack) + token.nesting]
        places |= dict.fromkeys(own_words(token.content), (*stack, token.type))
    return places


@pytest.mark.parametrize("grain", GRAINS)
def test_a_cut_takes_its_own_words_and_leaves_the_rest_where_they_were(grain):
    for seed in range(40):
        text, random = Writer(seed, 72).prompt(), Random(seed)
        document, before = split(text, grain), nesting(text)
        assert document.text == text
        assert [word for one in document.spans for word in own_words(one.text)] == own_words(text)
        for share in (0.1, 0.5):
            ids = {name for name in document.body.cuttable if random.random() < share}
            left = document.body.text_without(ids)
            kept = [word for one in document.body.kept(ids) for word in own_words(one.text)]
            assert own_words(left) == kept
            assert nesting(left).items() <= before.items(), (seed, left)
            assert re.match(r"---\n(\w+: .*\n)*---\n", left)
            ElementTree.fromstring(f"<all>{left}</all>")


@pytest.mark.parametrize("grain", GRAINS)
def test_wrapping_the_text_again_gives_the_same_spans(grain):
    def words(seed, width):
        spans = split(Writer(seed, width).prompt(), grain).spans
        return [span.text.replace("> ", "").split() for span in spans]

    for seed in range(40):
        for width in (40, 60, 80, 120):
            assert words(seed, width) == words(seed, 10_000), (seed, width)
