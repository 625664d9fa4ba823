"""Serves the admin of a small library on a loopback port, from a fresh database: serve.py PORT FOLDER."""

import sys
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command

port, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
database = folder / "library.db"
database.unlink(missing_ok=True)

contrib = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
settings.configure(
    DEBUG=True,
    SECRET_KEY="only for tests",
    ROOT_URLCONF="library.urls",
    INSTALLED_APPS=[f"django.contrib.{name}" for name in contrib] + ["library"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ]
            },
        }
    ],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": database,
            # Flows write side by side.
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 20},
        }
    },
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    # The default hasher takes half a second for each login.
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    AUTH_PASSWORD_VALIDATORS=[{"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"}],
    TIME_ZONE="UTC",
    STATIC_URL="static/",
    MEDIA_URL="media/",
    MEDIA_ROOT=folder / "media",
)
django.setup()

from library.stock import fill  # noqa: E402  Models can be imported only now.

call_command("migrate", run_syncdb=True, verbosity=0)
fill()
call_command("runserver", f"127.0.0.1:{port}", use_reloader=False)
