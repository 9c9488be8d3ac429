"""The sizes past which input is refused."""

MIB = 1 << 20

FILE_BYTES = 64 * MIB
NESTING = 64
SPANS = 100_000
LINES = 200_000  # of a document, at any grain
INPUTS = 1_000_000
QUORUM = 1_000
SHAMS = 1_000
RECORD_BYTES = MIB
REPLY_BYTES = 800_000  # as JSON, so that it fits its record beside its grade
REPLY_TOO_LONG = f"the reply is over the limit of {REPLY_BYTES:,} bytes"
REASON_CHARACTERS, GRADE_CHARACTERS = 2_000, 10_000
NAME_CHARACTERS = 10_000  # so that a record, which holds several names, fits its line
PARALLEL = 512  # a connection each, within the 1,024 descriptors that select() can watch
