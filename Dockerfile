# One image for every part. docs/how-to/operator/deploying.md says how to add your graphs, and what has been run.
FROM python:3.13-slim-trixie AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/merehaven \
 && /opt/merehaven/bin/pip install --no-cache-dir --constraint requirements-dev.txt ".[traces]"

FROM python:3.13-slim-trixie
# pg_dump and pg_restore, for backups. This Debian's are version 17, and must match the server's.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends postgresql-client \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home merehaven
COPY --from=build /opt/merehaven /opt/merehaven
ENV PATH=/opt/merehaven/bin:$PATH MEREHAVEN_HOME=/home/merehaven/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/merehaven
RUN mkdir -m 700 data
EXPOSE 8000
ENTRYPOINT ["merehaven"]
CMD ["web", "--bind", "0.0.0.0:8000"]
