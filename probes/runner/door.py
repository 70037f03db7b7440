"""Sending one of our own calls through the sidecar's door, so that it shares production's pool, TLS and egress."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from string import punctuation
from urllib.parse import quote

import httpx
import msgspec

from shadow.classify import read_answer
from shadow.classify.refusal import Refusals
from shadow.exchange import Ending, Exchange
from shadow.marks import ENDING_HEADER, SOURCE_HEADER
from shadow.reading import Answer

LARGEST_ANSWER = 32 * 2**20
_DEFAULTS = {"accept-encoding": "identity", "user-agent": "sidecanary"}


class _OwnError(msgspec.Struct):
    """What the door answers when it could not get the provider's answer."""

    message: str


class Door:
    def __init__(self, url: str, secret: str, refusal_phrases: Sequence[str]) -> None:
        self._secret = secret
        self._refusals = Refusals(refusal_phrases)
        # With the environment trusted, HTTP_PROXY would be sent this loopback call, key included.
        # The door is plain HTTP, so no trust store is loaded; and no connection is kept to go stale.
        self._client = httpx.Client(
            base_url=url,
            trust_env=False,
            verify=False,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
        )

    def post(
        self, route: str, path: str, headers: Mapping[str, str], body: bytes, timeout: float, source: str = "probe"
    ) -> tuple[Answer, float]:
        """Returns the answer, and the seconds that it took."""
        marked = [(name.encode(), value.encode()) for name, value in headers.items()]
        marked.append((SOURCE_HEADER, f"{self._secret} {source} {route}".encode()))
        chunks: list[bytes] = []
        seconds: list[float] = []
        call = Exchange(b"POST", path.encode(), marked, body, None, (), chunks, seconds, Ending.COMPLETE)
        start, size = time.monotonic(), 0
        # Built apart from the client, whose cookie jar would carry one target's cookies to another.
        request = httpx.Request("POST", self._client.base_url, headers=_DEFAULTS, content=body)
        request.headers.update(marked)
        # A signature covers the path, which httpx would tidy if it were part of the URL.
        request.extensions["target"] = quote(path, safe=punctuation.replace("#", "")).encode()
        request.extensions["timeout"] = httpx.Timeout(timeout).as_dict()
        try:
            response = self._client.send(request, stream=True)
            try:
                if (ours := response.headers.get(ENDING_HEADER.decode())) in list(Ending):
                    call.ending = Ending(ours)
                else:
                    call.status, call.response_headers = response.status_code, response.headers.raw
                for chunk in response.iter_raw():
                    chunks.append(chunk)
                    seconds.append(time.monotonic() - start)
                    if (size := size + len(chunk)) > LARGEST_ANSWER:
                        call.response_chunks = None
                        break
                    if seconds[-1] > timeout:
                        raise httpx.ReadTimeout("still streaming")
            finally:
                response.close()
        except (httpx.ReadTimeout, httpx.WriteTimeout):  # a door that does not accept is our own fault
            call.ending = Ending.TIMED_OUT
        except httpx.TransportError:
            call.ending = Ending.PROXY_FAILED if call.status is None else Ending.UPSTREAM_BROKE
        answer = read_answer(call, self._refusals, LARGEST_ANSWER)
        if call.status is None:
            with suppress(msgspec.DecodeError):
                answer.error = msgspec.json.decode(b"".join(chunks), type=_OwnError).message
        return answer, time.monotonic() - start

    def close(self) -> None:
        self._client.close()
