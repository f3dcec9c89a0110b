# Every part as a container of its own. docs/how-to/operator/deploying.md says what goes in .env.
x-merehaven: &merehaven
  image: merehaven
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment: &settings
    DATABASE_URL: postgresql://merehaven_app:${POSTGRES_APP_PASSWORD:?Set it in .env}@postgres:5432/merehaven
    # Or env_file would hand these to the application and its graphs.
    POSTGRES_PASSWORD: ""
    POSTGRES_OWNER_PASSWORD: ""
    POSTGRES_APP_PASSWORD: ""
    CELERY_BROKER_URL: redis://redis:6379/0
    MEREHAVEN_SECRET_KEY: ${MEREHAVEN_SECRET_KEY:?Set it in .env}
    MEREHAVEN_LOG_KEY: ${MEREHAVEN_LOG_KEY:?Set it in .env}
  volumes:
    - home:/home/merehaven/data # For the copies of tree heads.

x-server: &server
  <<: *merehaven
  restart: unless-stopped
  depends_on:
    prepare: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  roles: # At each start, so that a volume from before these roles gets them too.
    image: postgres:17
    command: [psql, --quiet, --no-psqlrc, --file, /roles.sql]
    environment:
      PGHOST: postgres
      PGUSER: merehaven
      PGDATABASE: merehaven
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      POSTGRES_OWNER_PASSWORD: ${POSTGRES_OWNER_PASSWORD:?Set it in .env}
      POSTGRES_APP_PASSWORD: ${POSTGRES_APP_PASSWORD:?Set it in .env}
    volumes: ["./deploy/roles.sql:/roles.sql:ro"]
    depends_on:
      postgres: {condition: service_healthy}
  prepare: # The only part that runs as the tables' owner.
    <<: *merehaven
    command: [prepare]
    environment:
      <<: *settings
      DATABASE_URL: postgresql://merehaven_owner:${POSTGRES_OWNER_PASSWORD:?Set it in .env}@postgres:5432/merehaven
      MEREHAVEN_APP_ROLE: merehaven_app
    depends_on:
      roles: {condition: service_completed_successfully}
  web:
    <<: *server
    ports: ["127.0.0.1:8000:8000"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
  worker:
    <<: *server
    command: [worker]
    stop_grace_period: 330s # A little over MEREHAVEN_TIME_LIMIT_SECONDS.
    deploy: {replicas: 2}
  scheduler:
    <<: *server
    command: [scheduler]

  postgres:
    image: postgres:17
    restart: unless-stopped
    # Its log would otherwise quote failed statements, which hold customers' text.
    command: [postgres, -c, max_connections=300, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: merehaven # The superuser.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=merehaven]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # Losing its messages costs only a delay.

volumes:
  database:
  home:
