"""A provider on loopback that gives whatever response it was last handed."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.server.received = self.path, self.rfile.read(int(self.headers["content-length"]))
        self.server.headers = self.headers
        status, headers, chunks = self.server.response
        self.send_response_only(status)
        for name, value in headers.items():
            if name.lower() not in ("content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for chunk in [*filter(None, chunks), b""]:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))


@contextmanager
def playback():
    """Set `.response` to (status, headers, chunks).

    `.received` (target, body) and `.headers` are the last request's.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
