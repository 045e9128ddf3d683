# What the challenges use of the packages that they ask apk for. That leaves apk nothing to do.
RUN apt-get install -y --no-install-recommends socat supervisor \
    && ln -s /bin/true /usr/local/bin/apk
