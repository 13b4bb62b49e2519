import time
from contextlib import suppress

import psutil


def soon(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


OFFSPRING = """
import os, subprocess, sys, time

SLEEP = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]
DETACHED = {"start_new_session": True, "creationflags": getattr(subprocess, "DETACHED_PROCESS", 0)}

def child(**options):
    null = subprocess.DEVNULL
    return subprocess.Popen(SLEEP, stdin=null, stdout=null, stderr=null, **options).pid

def orphan(**options):
    code = f"from subprocess import *; print(Popen({SLEEP}, stdout=DEVNULL, stderr=DEVNULL, **{options}).pid)"
    return int(subprocess.check_output([sys.executable, "-S", "-c", code]))

def offspring():
    return [child(), orphan(), orphan(**DETACHED)]
"""
"""Code for a simulator. No walk down the process tree finds an orphan, and a detached one is in no group of ours."""
