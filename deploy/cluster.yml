# Three nodes on PostgreSQL behind HAProxy, with Prometheus and Grafana:
#   POSTGRES_PASSWORD=... docker compose -f deploy/cluster.yml up
name: busyaces-cluster

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    BUSYACES_STORE: postgresql://busyaces@postgres/busyaces
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    BUSYACES_ADMIN_TOKEN: ${BUSYACES_ADMIN_TOKEN:-}
    # For HAProxy and Prometheus. No node's port is published, so only these containers reach it.
    BUSYACES_METRICS_HOST: 0.0.0.0
    BUSYACES_PROXY_PROTOCOL: "true"
    BUSYACES_DRAIN_SECONDS: "4"
  depends_on:
    postgres:
      condition: service_healthy
  ulimits:
    nofile: 131072
  stop_grace_period: 20s
  restart: unless-stopped

services:
  node1: *node
  node2: *node
  node3: *node

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: busyaces
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - games:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=busyaces]
      interval: 2s
      retries: 30
    restart: unless-stopped

  haproxy:
    image: haproxy:3.2
    environment:
      FOLLOW_DNS: "1"
    ports:
      - "${BIND:-127.0.0.1}:7104:7104"
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ulimits:
      nofile: 262144
    restart: unless-stopped

  prometheus:
    extends:
      file: ../docker-compose.yml
      service: prometheus
    volumes:
      - ./prometheus/cluster.yml:/etc/prometheus/targets.yml:ro

  grafana:
    extends:
      file: ../docker-compose.yml
      service: grafana

volumes:
  games:
  metrics:
