"""One libcurl handle, with the one connection that it may keep, and the guards on its calls."""

import pycurl

from gadfly_core.calls.wire import REPLY_BYTES, Endpoint, HTTPReply, Unavailable, unscored
from gadfly_core.types import Observation

_CERTIFICATE_ERRORS = (pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CACERT_BADFILE)


class Connection:
    """Posts one request at a time, with no redirect, a deadline and a size cap."""

    def __init__(self) -> None:
        self.kept = False
        self.since = self._timeout = 0.0
        self.ended_before = 0
        self._endpoint: Endpoint | None = None
        self._chunks: list[bytes] = []
        self._head: list[bytes] = []
        self._size = self._sends = 0
        # A cache of its own, so that closing this handle closes exactly its connection.
        self._cache = pycurl.CurlShare()
        self._cache.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_CONNECT)
        self.curl = pycurl.Curl()
        for option, value in (
            (pycurl.SHARE, self._cache),
            (pycurl.FOLLOWLOCATION, False),
            (pycurl.NOSIGNAL, True),
            (pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1),
            (pycurl.USERAGENT, "gadfly"),
            # This asks for no compression. If it comes anyway, the cap counts inflated bytes.
            (pycurl.ACCEPT_ENCODING, "identity"),
            (pycurl.WRITEFUNCTION, self._received),
            (pycurl.HEADERFUNCTION, self._head.append),
            (pycurl.PREREQFUNCTION, self._about_to_send),
        ):
            self.curl.setopt(option, value)

    def prepare(self, endpoint: Endpoint, request: bytes, keep: bool, timeout: float) -> None:
        if timeout != self._timeout:
            self._timeout = timeout
            self.curl.setopt(pycurl.TIMEOUT_MS, max(round(timeout * 1000), 1))
        if endpoint is not self._endpoint or keep != self.kept:
            self._aim(endpoint, keep)
        self._chunks.clear()
        self._head.clear()
        self._size = self._sends = 0
        self.curl.setopt(pycurl.POSTFIELDS, request)

    def reply(self) -> HTTPReply:
        status = self.curl.getinfo(pycurl.RESPONSE_CODE)
        return HTTPReply(status, b"".join(self._chunks), b"".join(self._head))

    def failure(self, code: int, message: str, endpoint: Endpoint) -> Observation | Unavailable:
        """What a libcurl error means. Whatever had arrived goes to `raw`."""
        if self._size > REPLY_BYTES:
            return Observation(opening=f"the reply is over the cap of {REPLY_BYTES:,} bytes")
        if not self._sends:
            is_plain = endpoint.address.scheme == "http"
            detail = "no connection" if is_plain else message
            reason = f"{endpoint.address.service} is unreachable: {detail}"
            return Unavailable(unscored(reason), code not in _CERTIFICATE_ERRORS, scored=False)
        if code == pycurl.E_OPERATION_TIMEDOUT:
            reason = f"timeout: no whole reply in {self._timeout:.4g} s"
        else:
            reason = "the connection broke before a whole HTTP reply came"
        return Unavailable(Observation(opening=reason, raw=self.reply().text), True, scored=True)

    @property
    def is_new(self) -> bool:
        """Whether this request had to open a connection."""
        return bool(self.curl.getinfo(pycurl.NUM_CONNECTS)) or not self._sends

    @property
    def body_lag(self) -> float:
        """Seconds from the first byte of the reply to its last."""
        info = self.curl.getinfo
        return float(info(pycurl.TOTAL_TIME) - info(pycurl.STARTTRANSFER_TIME))

    def close(self) -> None:
        self.curl.close()
        self._cache.close()

    def _aim(self, endpoint: Endpoint, keep: bool) -> None:
        headers = {"Content-Type": "application/json", **endpoint.headers}
        lines = [f"{name}: {value}" for name, value in headers.items()]
        # Without "Expect:", libcurl waits a second for leave to send a large body.
        lines += ["Expect:"] if keep else ["Expect:", "Connection: close"]
        self.curl.setopt(pycurl.HTTPHEADER, lines)
        self.curl.setopt(pycurl.URL, endpoint.address.url)
        self.curl.setopt(pycurl.PROXY, endpoint.address.proxy)
        if endpoint.address.scheme == "https":
            from ssl import get_default_verify_paths

            # Python's authorities, or SSL_CERT_FILE's: pycurl's wheel looks only at Debian's path.
            if authorities := get_default_verify_paths().cafile:
                self.curl.setopt(pycurl.CAINFO, authorities)
        self.curl.setopt(pycurl.FORBID_REUSE, not keep)
        self._endpoint, self.kept = endpoint, keep

    def _received(self, chunk: bytes) -> int | None:
        self._size += len(chunk)
        if self._size > REPLY_BYTES:
            return 0
        self._chunks.append(chunk)
        return None

    def _about_to_send(self, *_: object) -> int:
        # When a kept connection dies, libcurl sends the POST again, though it may have been read.
        self._sends += 1
        self._head.clear()  # of a proxy's answer to CONNECT
        return pycurl.PREREQFUNC_OK if self._sends == 1 else pycurl.PREREQFUNC_ABORT
