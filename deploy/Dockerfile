# Unlike the slim image, this one has a compiler for the C module.
FROM python:3.13 AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY server server
COPY clients/busyaces_client clients/busyaces_client
RUN python -m venv --without-pip /opt/busyaces
RUN python -m pip --python /opt/busyaces/bin/python install --no-cache-dir --constraint constraints.txt ".[postgres]"

FROM python:3.13-slim
COPY --from=build /opt/busyaces /opt/busyaces
RUN useradd --system --create-home --uid 10001 busyaces && install -d -o busyaces /data
USER 10001
WORKDIR /data
VOLUME /data
ENV PATH=/opt/busyaces/bin:$PATH BUSYACES_HOST=0.0.0.0
EXPOSE 7104
HEALTHCHECK --interval=5s --timeout=4s --start-period=10s CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ.get('BUSYACES_METRICS_PORT', 7105)), timeout=3); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["busyaces"]
CMD ["serve"]
