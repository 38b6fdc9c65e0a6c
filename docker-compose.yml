# See docs/deployment.md. The secrets come from .env and have no defaults.
name: wound-rounds

x-image: &image
  image: wound-rounds:local
  pull_policy: never
  init: true
  restart: unless-stopped

x-rounds: &rounds
  <<: *image
  environment:
    LABEL_STUDIO_URL: http://label-studio:8080
    LABEL_STUDIO_API_KEY: ${API_TOKEN:?set API_TOKEN in .env}
    REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}@redis:6379/0
    WOUND_ROUNDS_WORKSPACE: /data/workspace
    XDG_CACHE_HOME: /data/cache
  volumes:
    - rounds:/data

x-worker: &worker
  <<: *rounds
  command: [round-manager, worker]
  depends_on:
    backend: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import os, redis; redis.from_url(os.environ['REDIS_URL']).ping()"]
    interval: 30s

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    user: postgres
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    user: redis
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}
    command: [sh, -c, 'exec redis-server --port 6379 --save "" --requirepass "$$REDISCLI_AUTH"']
    healthcheck:
      test: [CMD, sh, -c, "redis-cli -p 6379 ping | grep PONG"]
      interval: 5s

  label-studio:
    <<: *image
    # The one build. Every other service that runs the image waits for this one.
    build: .
    pull_policy: build
    command: [python, -m, round_manager.studio.site, --internal-host, 0.0.0.0]
    environment:
      LABEL_STUDIO_HOST: ${PUBLIC_URL:-http://localhost:8080}
      LABEL_STUDIO_PORT: "8080"
      LABEL_STUDIO_USERNAME: ${EMAIL:?set EMAIL in .env}
      LABEL_STUDIO_PASSWORD: ${PASSWORD:?set PASSWORD in .env}
      LABEL_STUDIO_USER_TOKEN: ${API_TOKEN:?set API_TOKEN in .env}
      LABEL_STUDIO_BASE_DATA_DIR: /data/label-studio
      DJANGO_DB: postgresql
      POSTGRE_HOST: postgres
      POSTGRE_PORT: "5432"
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
      WOUND_ROUNDS_STUDIO_NAME: label-studio
      WOUND_ROUNDS_BACKEND_ADDRESS: 172.29.87.10
    ports:
      - ${LISTEN:-127.0.0.1}:8080:8080
    volumes:
      - label-studio:/data
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8080/health').raise_for_status()"]
      interval: 10s
      start_period: 10m

  backend:
    <<: *rounds
    command: [round-manager, serve, --host, 172.29.87.10, --port, "9090", --task, "${TASK:-wound}", --reviewers, "${REVIEWERS:-1}"]
    networks:
      default:
        # The one private address that Label Studio's guard lets through.
        ipv4_address: 172.29.87.10
    depends_on:
      label-studio: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://172.29.87.10:9090/health').raise_for_status()"]
      interval: 10s
      start_period: 2m

  worker: *worker

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

networks:
  default:
    ipam:
      config:
        - {subnet: 172.29.87.0/24, ip_range: 172.29.87.128/25}

volumes:
  label-studio:
  postgres:
  rounds:
