"""One Java process for a run, and in it a Spark application for each stage that has work."""

import os
import re
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from netlift.common.errors import InputError, NetliftError
from netlift.lake.delta import Lake
from netlift.lake.spark.sharing import one_application
from netlift.privacy.redaction import redact
from netlift.settings.schema import Settings

LOOPBACK = "127.0.0.1"
# Java's patterns recurse at each repeat of a group, and a text has up to 16,000 characters.
_STACK = "-Xss64m"
_DEFAULTS = {
    "spark.ui.enabled": "false",
    "spark.executor.defaultJavaOptions": _STACK,
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
}
"""Spark's own configuration comes before these."""
_REQUIRED = {
    "spark.app.name": "netlift",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.ansi.enabled": "false",  # as dbt-spark sets it
}


@contextmanager
def application(settings: Settings) -> Iterator[SparkSession]:
    with one_application() as shared, _plain_failures(settings):
        shared.spark = shared.spark or shared.stack.enter_context(_new_application(settings))
        yield shared.spark


@contextmanager
def _new_application(settings: Settings) -> Iterator[SparkSession]:
    """What Spark spills holds raw text, so it goes to a work folder, which does not outlast the application."""
    with Lake(settings).work_folder() as folder, _plain_failures(settings), ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="pyspark")
        if threading.current_thread() is threading.main_thread():  # Spark takes over Ctrl-C for good
            stack.callback(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        java = _java(folder)
        # Spark would keep to the last application's folder.
        getattr(getattr(java.jvm.org.apache.spark.util, "Utils$"), "MODULE$").clearLocalRootDirs()
        spark = SparkSession(SparkContext(conf=_configuration(java, folder), gateway=java))
        stack.callback(spark.stop)
        yield spark


def portable(settings: Settings) -> Settings:
    """The settings for an executor, which has another working folder."""
    return settings.model_copy(update={"lake": Lake(settings).url})


def cause_of(failure: str, settings: Settings) -> str:
    """One line from a failure's many stack traces. It may quote a row, so it is redacted."""
    named = re.findall(r"^\s*(?:Caused by)?:? ?([\w.$]+(?:Error|Exception)\b.*)", failure, re.MULTILINE)
    in_python = [line for line in named if not line.startswith(("org.", "java.", "scala.", "py4j."))]
    line = (in_python or named or [" ".join(failure.split())])[-1]
    return redact([line], settings.privacy)[0].removeprefix("netlift.common.errors.NetliftError: ")[:500]


_started: list[Any] = []


def _java(folder: Path) -> Any:
    """It ends with this process. Its output can quote rows, so that goes to a file that has no name."""
    if not _started:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", LOOPBACK)
        os.environ.setdefault("SPARK_DRIVER_MEMORY", "4g")
        os.environ["SPARK_SUBMIT_OPTS"] = f"{_STACK} {os.environ.get('SPARK_SUBMIT_OPTS', '')}"
        with tempfile.TemporaryFile("w+", errors="replace", dir=folder) as output:
            try:
                _started.append(launch_gateway(popen_kwargs={"stdout": output, "stderr": output}))
            except PySparkException:
                output.seek(0)
                raise InputError(f"Spark did not start. It needs Java 17 or later. {output.read(500)}") from None
    return _started[0]


def _configuration(java: Any, folder: Path) -> SparkConf:
    conf = SparkConf(_jvm=java.jvm)
    if conf.get("spark.master", "local").startswith("local"):
        conf.setIfMissing("spark.driver.host", LOOPBACK)
        conf.setIfMissing("spark.sql.shuffle.partitions", str(4 * (os.cpu_count() or 1)))
    elif not conf.contains("spark.driver.host"):
        raise InputError("Set spark.driver.host to the address at which executors reach this machine: docs/deploy.md.")
    for name, value in _DEFAULTS.items():
        conf.setIfMissing(name, value)
    places = {"spark.local.dir": str(folder), "spark.sql.warehouse.dir": str(folder / "warehouse")}
    return conf.setAll([*(_REQUIRED | places).items()])


@contextmanager
def _plain_failures(settings: Settings) -> Iterator[None]:
    try:
        yield
    except (Py4JError, PySparkException) as error:
        raise NetliftError(f"Spark failed, and nothing is lost. {cause_of(str(error), settings)}") from None
