"""The messages of the Debug Adapter Protocol: a header with a length, and then JSON."""

import json
from collections.abc import Iterator
from http.client import HTTPException, parse_headers
from io import BufferedIOBase
from typing import Any

from davsim.base.errors import ArgumentError

Json = dict[str, Any]
_LONGEST_BYTES = 16 << 20


class Channel:
    def __init__(self, incoming: BufferedIOBase, outgoing: BufferedIOBase) -> None:
        self._incoming, self._outgoing, self._sent = incoming, outgoing, 0

    def requests(self) -> Iterator[Json]:
        """Until the editor closes its end."""
        while True:
            try:
                headers = parse_headers(self._incoming)
                if not headers and not headers.defects:
                    return
                length = int(headers.get("Content-Length", ""))
                message = json.loads(self._incoming.read(length) if 0 < length <= _LONGEST_BYTES else b"")
            except (HTTPException, ValueError, RecursionError):
                message = None
            if not isinstance(message, dict):
                raise ArgumentError("--dap: standard input does not hold messages of the Debug Adapter Protocol")
            if message.get("type") == "request":
                yield message

    def respond(self, request: Json, body: Json | None = None, error: str | None = None) -> None:
        outcome: Json = {"body": body or {}}
        if error is not None:
            # The protocol reads braces in `format` as the names of variables.
            details = {"id": 1, "format": "{_text}", "variables": {"_text": error}}
            outcome = {"message": error, "body": {"error": details}}
        about = {"request_seq": request.get("seq", 0), "command": request.get("command", "")}
        self._send({"type": "response", "success": error is None, **about, **outcome})

    def tell(self, event: str, body: Json | None = None) -> None:
        self._send({"type": "event", "event": event, "body": body or {}})

    def _send(self, message: Json) -> None:
        self._sent += 1
        data = json.dumps({"seq": self._sent, **message}).encode()
        self._outgoing.write(b"Content-Length: %d\r\n\r\n%b" % (len(data), data))
        self._outgoing.flush()
