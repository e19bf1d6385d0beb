services:
  kernelglass:
    build:
      context: .
      args:
        # Passed on when it is set in your shell.
        - BASE_IMAGE
    ports:
      # Explanations reveal training rows, so only this machine can connect unless you say otherwise.
      - "${PUBLISH_HOST:-127.0.0.1}:${PUBLISH_PORT:-8000}:8000"
    volumes:
      - ./models:/models:ro
    restart: unless-stopped
    # Longer than the server waits for requests in flight.
    stop_grace_period: 35s
