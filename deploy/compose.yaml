# Fanline scaled out, on one machine. It needs two secrets: see docs/deployment.md.
name: fanline

x-backends: &backends
  FANLINE_DATABASE_URL: postgres://fanline@postgres/fanline
  # Kept out of the URL, where it would have to be percent-encoded.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
  FANLINE_REDIS_URL: redis://redis
  FANLINE_KAFKA_BROKERS: kafka:9092
  # Passed on if they are set.
  FANLINE_WEBHOOK_URL:
  FANLINE_WEBHOOK_SECRET:
  FANLINE_WEBHOOK_PREVIOUS_SECRET:

x-fanline: &fanline
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  read_only: true
  # A large import spills to a temporary file.
  volumes: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  # The default network is the way in for requests, and the way out for webhooks.
  networks: [default, backends]
  # Fanline starts without Redis and Kafka, and connects when they are up.
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
    kafka:
      condition: service_started

services:
  server:
    <<: *fanline
    command: [serve]
    environment:
      <<: *backends
      FANLINE_ADMIN_KEY: ${FANLINE_ADMIN_KEY:?make one with openssl rand -hex 32}
      FANLINE_WORKER: "false"
    ports: ["127.0.0.1:4180:4180"]

  worker:
    <<: *fanline
    command: [worker]
    environment: *backends

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: fanline
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [backends]
    healthcheck:
      # Over TCP, since the server that first sets up the folder listens on a socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=fanline]
      interval: 2s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory, 1gb, --maxmemory-policy, volatile-ttl]
    networks: [backends]

  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    networks: [backends]

networks:
  # Redis and Kafka have no passwords here, so they publish no port and have no route out.
  backends:
    internal: true

volumes:
  postgres:
  kafka:
