# The official image has no php.ini, and so fills $_ENV.
RUN apt-get install -y --no-install-recommends apache2 libapache2-mod-php \
    && rm /etc/php/*/apache2/php.ini /var/www/html/index.html
CMD ["apache2ctl", "-DFOREGROUND"]
