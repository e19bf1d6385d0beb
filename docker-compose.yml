# `docker compose up` runs one replica behind nginx, and `--scale kernelglass=3` runs three.
x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Longer than the server waits for requests in flight.
  stop_grace_period: 60s

services:
  kernelglass:
    <<: *confined
    build:
      context: .
      # These, and the variables below, are passed on when they are set in your shell or in .env.
      args:
        - BASE_IMAGE
        - EXTRAS
    environment:
      - KERNELGLASS_API_KEYS
      - KERNELGLASS_ALLOWED_HOSTS
      - KERNELGLASS_OPEN
      # The address under `ports` below. Unless it is loopback, the server does not start without keys.
      - KERNELGLASS_PUBLISHED_HOST=${PUBLISH_HOST:-127.0.0.1}
      - KERNELGLASS_DATABASE=sqlite:////var/lib/kernelglass/records.db
      - KERNELGLASS_WORKERS=${KERNELGLASS_WORKERS:-2}
      - KERNELGLASS_COMPILE_MEMORY_BYTES=${KERNELGLASS_COMPILE_MEMORY_BYTES:-3221225472}
    # 1 GiB for each worker, 3 for each of two files that may compile at once, and 1 for models and /tmp.
    mem_limit: ${MEMORY_LIMIT:-9g}
    volumes:
      # `z` lets containers read the folder on a host with SELinux, and does nothing elsewhere.
      - ./models:/models:ro,z
      # A volume for each replica. In a tmpfs, compiled models would count as memory that cannot be given back.
      - /var/cache/kernelglass
      - records:/var/lib/kernelglass
    tmpfs:
      - /tmp:size=256m,mode=1777

  proxy:
    <<: *confined
    image: nginxinc/nginx-unprivileged:1.30-alpine
    # Past the image's start-up scripts, which want to edit its configuration.
    entrypoint: [nginx, -e, stderr, -g, "daemon off;"]
    stop_signal: SIGQUIT # lets the requests in flight finish
    depends_on: [kernelglass]
    ports:
      # Explanations reveal training rows, so only this machine can connect unless you say otherwise.
      # Say so with PUBLISH_HOST and not by editing this line, since the server goes by that variable too.
      - "${PUBLISH_HOST:-127.0.0.1}:${PUBLISH_PORT:-8000}:8080"
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro,z
    tmpfs:
      # Large bodies wait here, so that they can be sent to another replica.
      - /tmp:size=1g,mode=1777

volumes:
  # One for all replicas. It outlives `docker compose down`, but not `down --volumes`.
  records:
