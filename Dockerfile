# Any Debian-like image with Python 3.11 or later and its venv module will do.
ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS build
# The extras to install, with commas between. Serving needs none.
ARG EXTRAS=train,fast,search,chem,postgres
WORKDIR /source
COPY . .
# pip runs from an environment of its own, so that it stays out of the final image.
RUN python3 -m venv /opt/installer \
    && python3 -m venv --without-pip /opt/kernelglass \
    && /opt/installer/bin/pip --python /opt/kernelglass/bin/python \
        install --no-cache-dir --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"

FROM ${BASE_IMAGE}
RUN useradd --uid 10001 --user-group --create-home kernelglass \
    && install --directory --owner kernelglass --group kernelglass --mode 775 /var/cache/kernelglass \
    && install --directory --owner kernelglass --group kernelglass --mode 700 /var/lib/kernelglass \
    && mkdir /models
COPY --from=build /opt/kernelglass /opt/kernelglass
# The image cannot tell where its port is published, so it starts only with keys, or with KERNELGLASS_OPEN.
# Nor can it tell which folders outlive it, so a model can record only once KERNELGLASS_DATABASE says where.
ENV PATH=/opt/kernelglass/bin:/usr/local/bin:/usr/bin:/bin \
    PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/var/cache/kernelglass/numba \
    KERNELGLASS_MODELS=/models \
    KERNELGLASS_CACHE_DIR=/var/cache/kernelglass \
    KERNELGLASS_HOST=0.0.0.0 \
    KERNELGLASS_PORT=8000
# By number, so that an orchestrator can tell that it is not root.
USER 10001:10001
EXPOSE 8000
# http.client, unlike urllib, ignores the proxy variables that Docker may pass in.
HEALTHCHECK --interval=10s --timeout=15s --start-period=60s CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['KERNELGLASS_PORT'])); c.request('GET', '/health/ready'); sys.exit(c.getresponse().status != 200)"]
# No shell in between, so the server itself gets SIGTERM and finishes the requests in flight.
ENTRYPOINT ["kernelglass"]
CMD ["serve"]
