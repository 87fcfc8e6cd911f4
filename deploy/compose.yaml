# A database, two workers and the console on one machine. See docs/guides/cluster.md.
name: taskbag

x-taskbag: &taskbag
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  depends_on:
    database: { condition: service_healthy }

x-store: &store
  TASKBAG_STORE: postgres://taskbag@database/taskbag
  PGPASSWORD: ${PGPASSWORD:?choose a password for the database}

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: taskbag
      POSTGRES_PASSWORD: ${PGPASSWORD}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # While the image sets the database up, it answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, taskbag]
      interval: 2s
      retries: 30

  worker:
    <<: *taskbag
    command: [worker, --slots, "4", --grace, "100"]
    environment: *store
    # At least 15 s more than --grace, for the worker's last commits.
    stop_grace_period: 120s
    deploy: { replicas: 2 }

  server:
    <<: *taskbag
    command: [serve, --listen, "0.0.0.0:8080", --workers, "0"]
    environment:
      <<: *store
      TASKBAG_TOKEN: ${TASKBAG_TOKEN:?choose a token for the console}
    ports: ["127.0.0.1:8080:8080"]

volumes:
  database:
