# For debian and ubuntu, and under every other stand-in. Health checks use curl and nc.
RUN apt-get update && apt-get install -y --no-install-recommends curl netcat-openbsd
