"""Keeps a malformed request out of the log. gunicorn would quote the line at fault, which may hold a key."""

import logging
import re
import sys

from gunicorn.http import errors

_CLIENT = re.compile(r"Invalid request from ip=([0-9a-f.:]+): ")


def without_request_text(record: logging.LogRecord) -> bool:
    """A filter. Whatever is logged while one of the parser's errors is being handled gives only that error's kind."""
    error = sys.exception()
    while error is not None and type(error).__module__ != errors.__name__:
        error = error.__context__
    if error is not None:
        client = _CLIENT.match(record.getMessage())
        record.msg = "A malformed request from %s was refused: %s."
        record.args = client[1] if client else "a client", type(error).__name__
        record.exc_info = record.exc_text = None
    return True
