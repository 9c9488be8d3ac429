"""`run`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

from gadfly_coord import options
from gadfly_coord.console import signals
from gadfly_coord.options import flag
from gadfly_coord.pool import PoolOptions, open_pool
from gadfly_coord.pool.options import CALL_TIMEOUT, count_or_auto
from gadfly_core.errors import UsageError
from gadfly_core.types import OUTPUT_TOKENS, PATIENCE, Budget

Calls = Annotated[
    str, flag("--calls", "N|auto", "The most calls, over all frames. auto is what the plan needs.")
]
Out = Annotated[
    Path | None, flag("--out -o", "PATH", "The records file. Default: a new one in gadfly-runs/.")
]
Kept = Annotated[list[Path] | None, flag("--kept", "FILE", "Records already made. Repeatable.")]
Retry = Annotated[
    bool, flag("--retry-openings", None, "With --kept: ask again the calls that gave no label.")
]
Only = Annotated[
    list[str] | None, flag("--only", "TRIAL", "Ask only these trials. Repeatable, or with commas.")
]
Settle = Annotated[bool, flag("--settle", None, "Leave a trial once its answer is certain.")]
StopUnresolved = Annotated[
    bool, flag("--stop-unresolved", None, "Leave an input once nothing could resolve it.")
]
NoShare = Annotated[bool, flag("--no-share", None, "Have every frame make its own calls.")]


def command(
    frames: options.Frames,
    calls: Calls,
    out: Out = None,
    resume: options.Resume = False,
    kept: Kept = None,
    retry_openings: Retry = False,
    batteries: options.Batteries = None,
    readers: options.Readers = None,
    document: options.Document = None,
    quorum: options.Quorum = None,
    only: Only = None,
    settle: Settle = False,
    stop_unresolved: StopUnresolved = False,
    no_share: NoShare = False,
    output_tokens: options.OutputTokens = OUTPUT_TOKENS,
    token_budget: options.TokenBudget = None,
    parallel: options.Parallel = None,
    workers: options.Workers = 1,
    rate: options.RateLimit = None,
    patience: options.Patience = PATIENCE,
    call_timeout: options.CallTimeout = CALL_TIMEOUT,
    listen: options.Listen = None,
    shard: options.Shard = None,
    config: options.Config = None,
    expect: options.Expect = None,
    junit: options.Junit = None,
    html: options.Html = None,
    detail: options.Detail = False,
    as_json: options.Json = False,
) -> int:
    """Make the frames' calls, keep the records, and print the verdicts.

    \b
    Example:
      gadfly run examples/embedded --calls auto --out records.jsonl
    """
    most = count_or_auto("--calls", calls, 0, options.MOST_CALLS)
    budget = Budget(sys.maxsize if most == "auto" else most, token_budget, output_tokens)
    if retry_openings and not kept:
        raise UsageError("--retry-openings needs --kept", "Use --kept OLD.jsonl --out NEW.jsonl.")
    if retry_openings and out and out.resolve() in (path.resolve() for path in kept or ()):
        raise UsageError("--retry-openings needs a new --out", "A record is never written over.")
    pool = PoolOptions.from_flags(
        batteries, parallel, workers, rate, patience, call_timeout, listen, config
    )
    with open_pool(pool, budget) as executor:
        # Imported only now, so that the workers start meanwhile.
        from gadfly_coord import running, verdicts
        from gadfly_coord.store.kept import count_kept
        from gadfly_coord.store.records_file import RecordsFile
        from gadfly_core.schedule import RunOptions

        suite = verdicts.suite_of(frames, readers, shard, document, quorum)
        outputs = verdicts.Outputs(suite, expect, junit, html, [out, *(kept or ())])
        asked = RunOptions(running.trials_named(only, suite), settle, stop_unresolved, not no_share)
        with closing(RecordsFile(out, resume)) as file:
            run = running.Run(executor, file)
            with count_kept(file, kept or [], suite, retry_openings) as lines, signals.deferred():
                run.make_calls(suite, asked, lines)
        stream = sys.stderr if as_json or file.is_stdout else sys.stdout
        missed = outputs.give(lambda reports: run.show(reports, as_json, detail), stream, detail)
    return executor.account.status or missed
