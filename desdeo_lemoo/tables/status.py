"""The column that says what became of each row, and its words. They include all of Ax's and Optuna's states."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\W*(trial\w+\.)?({pattern})\W*".replace(" ", "[ _-]?"), re.IGNORECASE)  # or TrialState.FAIL


TITLE = _words("((trial|run|job|experiment) )?(status|state)")
DONE = _words("done|complete|completed|finished|ok|success|successful|succeeded")
PENDING = _words(
    "pending|running|queued|waiting|planned|scheduled|submitted|started|ongoing|under way|in progress|to do|tb[ad]"
    "|not (yet|started|(yet )?(run|done)( yet)?)|candidate|staged|dispatched"
)
FAILED = _words(
    "fail|failed|failure|error|crash|crashed|aborted|killed|timeout|timed out|diverged|abandoned|pruned|early stopped"
)
SKIPPED = _words("summary|skip|skipped|stale|cancell?ed|withdrawn|excluded")
