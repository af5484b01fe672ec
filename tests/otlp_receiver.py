"""An OpenTelemetry collector on the loopback address, which decodes OTLP/HTTP's protobuf."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def attributes(holder):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in holder.attributes}


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Export)
        self.url = f"http://127.0.0.1:{self.server_port}"
        #: The path, headers and body of each request.
        self.requests = []
        #: Clear it to make the receiver hang.
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.answering.set()
        self.shutdown()
        self.server_close()

    @property
    def batches(self):
        exports = (ExportTraceServiceRequest.FromString(body) for *_, body in self.requests)
        return [batch for export in exports for batch in export.resource_spans]

    @property
    def spans(self):
        return [
            span for batch in self.batches for scope in batch.scope_spans for span in scope.spans
        ]


class _Export(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        self.server.answering.wait()
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass
