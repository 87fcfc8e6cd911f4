# Build from the top of the repository: docker build -f deploy/Dockerfile -t taskbag .
FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-wasip2
# For the console's map library.
RUN apt-get update && apt-get install --yes --no-install-recommends npm
WORKDIR /src
COPY . .
RUN cargo install --locked --path host/cli --root /out

FROM debian:bookworm-slim
RUN useradd --create-home --uid 10001 taskbag
COPY --from=build /out/bin/taskbag /usr/local/bin/taskbag
USER 10001
ENV HOME=/home/taskbag
WORKDIR /home/taskbag
ENTRYPOINT ["taskbag"]
CMD ["worker"]
