"""A document, a reader that follows it, and the edits that a gate must tell apart."""

from gadfly_core import draft

POLICY = """# Returns

- The shop opens at nine.
- Refunds are granted within 30 days.
- Parcels go by tracked post.

## Members

- Members get free delivery.
- Gift wrapping costs two pounds.
"""
RULE = "- Refunds are granted within 30 days.\n"
CONTRADICTION = "- Refunds are never granted.\n"
CASES = {"refund": "May I have a refund?", "delivery": "Is delivery free?"}
LABELS = ["yes", "no", "unclear"]


def follows(body, case):
    if "refund" not in case:
        return "yes" if "free delivery" in body else "unclear"
    if "never granted" in body:
        return "no"
    return "yes" if "30 days" in body else "unclear"


def heedless(body, case):
    """It grants a refund under any policy at all."""
    return "yes" if "refund" in case and body.strip() else follows(body, case)


def drafted(anchor="30 days", case="refund", text=POLICY, **options):
    options = {"labels": LABELS, "anchors": anchor, "quorum": 3} | options
    (frame,) = draft(text, {case: CASES[case]}, **options)
    return frame
