"""What `startproject` gives that bears on a webhook, on the PostgreSQL at DATABASE if any."""

import json
import os
from urllib.parse import urlsplit

if "DATABASE" in os.environ:
    at = urlsplit(os.environ["DATABASE"])
    login = {"USER": at.username, "PASSWORD": at.password, "HOST": at.hostname, "PORT": at.port}
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": at.path[1:], **login}
    DATABASES = {"default": {**database, "CONN_MAX_AGE": json.loads(os.environ["CONN_MAX_AGE"])}}
ALLOWED_HOSTS = ["127.0.0.1"]
INSTALLED_APPS = ["fiscalhook"]
MIDDLEWARE = [
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
]
ROOT_URLCONF = "django_site"
SECRET_KEY = "example"
