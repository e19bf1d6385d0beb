"""The HTTP service: a thin translation between the wire and `kernelglass.service.inference`."""
