# A team's server. docs/deploy.md says what to put in .env first.
name: oddsmith

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

x-oddsmith: &oddsmith
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  env_file: .env # providers' keys, and any other setting
  environment:
    ODDSMITH_HOME: /data
    ODDSMITH_CONFIG: /etc/oddsmith/oddsmith.toml
    ODDSMITH_PASSWORD: ${ODDSMITH_PASSWORD:?set it in .env}
    ODDSMITH_DATABASE_URL: postgresql://oddsmith@postgres:5432/oddsmith
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env} # in the URL it would need escaping
    ODDSMITH_ARTIFACTS_URL: s3://oddsmith/artifacts
    AWS_ENDPOINT_URL: http://storage:8333
    AWS_ACCESS_KEY_ID: ${STORAGE_KEY_ID:?set it in .env}
    AWS_SECRET_ACCESS_KEY: ${STORAGE_SECRET:?set it in .env}
  volumes:
    - home:/data
    - ./deploy/config:/etc/oddsmith:ro
  networks: [default, data]
  depends_on:
    postgres: {condition: service_healthy}
    storage: {condition: service_healthy}

services:
  app:
    <<: *oddsmith
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports: ["${APP_ADDRESS:-127.0.0.1:8765}:8765"]
    stop_grace_period: 30s # requests in flight get 20 s

  worker:
    <<: *oddsmith
    command: [worker]
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      disable: true # the image's is for the web app
    stop_grace_period: 40m # the second try of a cut-off reply may take 36

  postgres:
    <<: *service
    image: postgres:18.6
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: oddsmith
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql]
    networks: [data]
    shm_size: 256m
    healthcheck: # over TCP, which stays closed while a new database is set up
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, oddsmith]
      interval: 5s
      start_period: 2m
    stop_grace_period: 1m

  storage:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -ip=127.0.0.1 # its master, volumes and filer ask for no key
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=256
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: ${STORAGE_KEY_ID:?set it in .env}
      AWS_SECRET_ACCESS_KEY: ${STORAGE_SECRET:?set it in .env}
    volumes: [storage:/data]
    networks: [data]
    healthcheck: # which also makes the bucket, the first time
      test:
        - CMD-SHELL
        - >-
          ask="curl --fail --silent --noproxy 127.0.0.1 --output /dev/null";
          bucket=http://127.0.0.1:8888/buckets/oddsmith/;
          $$ask http://127.0.0.1:8333/healthz && { $$ask $$bucket || $$ask --request POST $$bucket; }
      interval: 5s
      start_period: 2m
    stop_grace_period: 1m

  prometheus:
    <<: *service
    profiles: [observability]
    image: prom/prometheus:v3.5.1
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=400d
      - --storage.tsdb.retention.size=5GB
    secrets: [prometheus_token]
    volumes:
      - prometheus:/prometheus
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  collector: # its image has no program that could check its health
    <<: *service
    profiles: [observability]
    image: otel/opentelemetry-collector:0.148.0
    command: [--config=/etc/otelcol/config.yaml]
    volumes: [./deploy/collector.yaml:/etc/otelcol/config.yaml:ro]

  grafana:
    <<: *service
    profiles: [observability]
    image: grafana/grafana:12.3.3
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/oddsmith.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports: ["${GRAFANA_ADDRESS:-127.0.0.1:3000}:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

networks:
  data: {internal: true}

secrets:
  prometheus_token: {environment: PROMETHEUS_TOKEN}

volumes:
  home:
  postgres:
  storage:
  prometheus:
  grafana:
