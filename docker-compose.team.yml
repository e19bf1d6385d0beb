# For a team: keys with rights, a registry that `kernelglass push` and `promote` can write to, and PostgreSQL.
# It goes on top of docker-compose.yml: see docs/deploy.md.
x-password: &password ${DATABASE_PASSWORD:?Set it in .env to a long random text, as docs/deploy.md shows}

services:
  kernelglass:
    # The owner of the two folders below, so that pushed files are that user's and the keys file can stay private.
    user: ${RUN_AS:?Set it to the numbers of the user and group that own the models folder, such as 1000:1000}
    group_add: ["10001"] # the image's own group, which may write to the cache
    environment:
      KERNELGLASS_API_KEYS_FILE: /etc/kernelglass/keys
      KERNELGLASS_DATABASE: postgresql://kernelglass@database/kernelglass
      PGPASSWORD: *password # not in the URL, where some signs would need escaping
    depends_on:
      database: {condition: service_healthy}
    mem_limit: ${MEMORY_LIMIT:-12g} # 3 GiB more, for reading a pushed model
    volumes:
      - ${MODELS_DIR:-./models}:/models:z
      # The folder and not the file. An editor saves a new file, and a mount of the old one would keep revoked keys.
      - ${KEYS_DIR:-./secrets}:/etc/kernelglass:ro,z

  database:
    image: postgres:17
    user: postgres
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 60s
    shm_size: 256m
    environment:
      POSTGRES_USER: kernelglass # which also names the database
      POSTGRES_PASSWORD: *password # read only while the volume is empty
    healthcheck:
      # Over TCP, since the server that sets up an empty volume already answers on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=kernelglass]
      interval: 5s
      start_period: 60s
    volumes:
      - database:/var/lib/postgresql/data
    tmpfs:
      - /var/run/postgresql:mode=1777
      - /tmp:size=64m,mode=1777

volumes:
  database:
