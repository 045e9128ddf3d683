RUN apt-get install -y --no-install-recommends nginx
CMD ["nginx", "-g", "daemon off;"]
