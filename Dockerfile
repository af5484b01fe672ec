FROM python:3.11.16-slim-trixie AS base

FROM base AS build
ENV UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /build
# Dependencies first, so that a change of code does not fetch them again.
COPY pyproject.toml .ci/constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt uv \
    && uv venv /opt/oddsmith \
    && uv pip install --python /opt/oddsmith --constraint constraints.txt \
        --requirements pyproject.toml --extra otel
COPY README.md LICENSE ./
COPY src src
RUN uv build --wheel && uv pip install --python /opt/oddsmith --no-deps dist/*.whl

FROM base
RUN useradd --uid 10001 --user-group --create-home oddsmith \
    && install --directory --owner oddsmith --group oddsmith /data /data/files
COPY --from=build /opt/oddsmith /opt/oddsmith
ENV PATH=/opt/oddsmith/bin:$PATH ODDSMITH_HOME=/data PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8765
# http.client, because urllib would go through any proxy that the environment names.
HEALTHCHECK --interval=30s --timeout=10s --start-period=5m \
    CMD ["python", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8765); c.request('GET', '/api/health'); raise SystemExit(c.getresponse().status != 200)"]
# No shell in between, so that SIGTERM reaches Python.
ENTRYPOINT ["oddsmith"]
CMD ["serve", "--host", "0.0.0.0"]
