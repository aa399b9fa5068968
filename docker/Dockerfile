# From the repository's root: docker build -f docker/Dockerfile -t erstwhile .
# Debian and not Alpine, because the embedded store has no build for musl.
FROM python:3.11-slim AS build
RUN python -m venv /opt/erstwhile
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY api api
COPY cypher cypher
COPY kg kg
RUN /opt/erstwhile/bin/pip install --no-cache-dir .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home erstwhile && install -d -o erstwhile -g erstwhile -m 700 /data
COPY --from=build /opt/erstwhile /opt/erstwhile
# The embedding model is kept in the volume, so that a new container does not download it again.
ENV PATH=/opt/erstwhile/bin:$PATH KG_DATA=/data KG_HOST=0.0.0.0 KG_PORT=8642 HF_HOME=/data/models
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8642
# http.client, unlike urllib, ignores a proxy that is named in the environment.
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
  CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['KG_PORT']), timeout=8); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["kg", "serve"]
