# This folder is the whole build context, which keeps the answers out of the image.
ARG BASE_IMAGE=python:3.12-slim-bookworm
FROM ${BASE_IMAGE}
COPY libraries.txt /opt/libraries.txt
RUN pip install --no-cache-dir --only-binary galois,gmpy2,numpy,scipy -r /opt/libraries.txt
WORKDIR /workspace
