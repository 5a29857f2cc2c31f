"""The exit statuses that all commands share."""

SUCCESS = 0
HANGS = 1
BAD_INPUT = 2
STOPPED = 3

STATUS_OF_VERDICT = {
    "finished": SUCCESS,
    "safe": SUCCESS,
    "timing-dependent": SUCCESS,
    "fragile": HANGS,
    "deadlock": HANGS,
    "livelock": HANGS,
    "loss": HANGS,
    "limit": STOPPED,
}
