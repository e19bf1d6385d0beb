# For a team: keys with rights, and a registry that `kernelglass push` and `promote` can write to.
# It goes on top of docker-compose.yml: see docs/deploy.md.
services:
  kernelglass:
    # The owner of the two folders below, so that pushed files are that user's and the keys file can stay private.
    user: ${RUN_AS:?Set it to the numbers of the user and group that own the models folder, such as 1000:1000}
    group_add: ["10001"] # the image's own group, which may write to the cache
    environment:
      - KERNELGLASS_API_KEYS_FILE=/etc/kernelglass/keys
    mem_limit: ${MEMORY_LIMIT:-12g} # 3 GiB more, for reading a pushed model
    volumes:
      - ${MODELS_DIR:-./models}:/models:z
      # The folder and not the file. An editor saves a new file, and a mount of the old one would keep revoked keys.
      - ${KEYS_DIR:-./secrets}:/etc/kernelglass:ro,z
