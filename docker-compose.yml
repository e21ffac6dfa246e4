# One server on SQLite, with Prometheus and Grafana: docker compose up
# For several nodes on PostgreSQL, see deploy/cluster.yml.
name: busyaces

services:
  server:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    environment:
      BUSYACES_ADMIN_TOKEN: ${BUSYACES_ADMIN_TOKEN:-}
      # For Prometheus. The port is not published, so only these containers reach it.
      BUSYACES_METRICS_HOST: 0.0.0.0
    ports:
      - "${BIND:-127.0.0.1}:7104:7104"
    volumes:
      - games:/data
    ulimits:
      nofile: 131072
    stop_grace_period: 20s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - "127.0.0.1:9090:9090"
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - ./deploy/prometheus/one-server.yml:/etc/prometheus/targets.yml:ro
      - metrics:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      # Read-only and with no accounts, so there is no password to leave at its default.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/busyaces.json
    ports:
      - "127.0.0.1:3000:3000"
    volumes:
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    restart: unless-stopped

volumes:
  games:
  metrics:
