# The harness, for job.yaml. The context holds our wheel and a Linux `helm`: see job.yaml.
ARG BASE_IMAGE=python:3.12-slim-bookworm
FROM ${BASE_IMAGE}
COPY helm /usr/local/bin/helm
COPY cairn_eval-*.whl /wheels/
RUN python3 -m pip install --no-cache-dir "$(echo /wheels/*.whl)[k8s]" \
    && useradd --create-home --uid 1000 cairn
# The wheel of pygraphviz, which draws the reports' graphs, leaves these to the system.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libexpat1 libglib2.0-0 libxext6 libxrender1 \
    && rm -rf /var/lib/apt/lists
USER 1000
WORKDIR /home/cairn
