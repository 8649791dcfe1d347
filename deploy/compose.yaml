# Each role in a container of its own, with Postgres and Redis. Settings go in deploy/.env.
name: quotaboard

x-quotaboard: &quotaboard
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    QUOTABOARD_URL: ${QUOTABOARD_URL:-http://localhost:8000}
    QUOTABOARD_DATABASE_URL: postgresql://quotaboard@postgres/quotaboard
    QUOTABOARD_BROKER_URL: redis://redis/0
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
  volumes:
    - home:/var/lib/quotaboard # shared, so that all have the keys that the first generates
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *quotaboard
    command: [up, --role, web, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")
      start_period: 60s

  worker:
    <<: *quotaboard
    command: [up, --role, worker]

  beat:
    <<: *quotaboard
    command: [up, --role, beat]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: quotaboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, quotaboard]
      interval: 3s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # messages carry no data

volumes:
  home:
  postgres:
