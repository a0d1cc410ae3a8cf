"""Joining a Ray cluster, whose nodes get a copy of the working folder."""

import logging
import os
import socket
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from rlcli.base.errors import RunError, UsageError, explain
from rlcli.base.files import RUNS
from rlcli.base.imports import import_module

SECONDS_TO_CONNECT = 5
_NOT_SENT = f"/{RUNS}", ".?*", "venv", "__pycache__"


def connect_to_ray(address: str | None, **options: Any) -> ModuleType:
    """Returns the `ray` module. With no address, Ray joins the cluster on this machine or starts one."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray = import_module("ray", "Ray")
    if ray.is_initialized():
        return ray
    check_reachable(address)
    options = {"include_dashboard": False, "logging_level": logging.ERROR} | options
    options["runtime_env"] = {"working_dir": os.getcwd(), "excludes": list(_NOT_SENT)} | options.get("runtime_env", {})
    try:
        ray.init(address, **options)
    except Exception as error:
        raise RunError(f"Can't join the Ray cluster at {address or 'this machine'}. {explain(error)}") from error
    return ray


def check_reachable(address: str | None) -> None:
    """Fail at once on a wrong address, where Ray itself would retry for minutes."""
    address = address or os.environ.get("RAY_ADDRESS", "auto")
    if address in ("auto", "local"):
        return
    try:
        place = urlsplit(address if "://" in address else f"//{address}")
        if not place.hostname or not place.port:
            raise ValueError
        socket.create_connection((place.hostname, place.port), SECONDS_TO_CONNECT).close()
    except ValueError:
        raise UsageError(f"The Ray address {address} should be HOST:PORT, ray://HOST:PORT or auto.") from None
    except OSError as error:
        raise UsageError(f"Can't reach the Ray cluster at {address}: {error.strerror or error}.") from None
