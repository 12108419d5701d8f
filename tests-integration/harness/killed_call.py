"""One powerplan call in a process that is killed on the way: `python killed_call.py JSON`.

It dies just before the nth time that it writes a file or starts a program, so a seed gives the same kill.
"""

import json
import os
import signal
import sys

from powerplan.operations import catalog
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.remote import RemoteStore
from powerplan.storage.session import Session

_WRITING = os.O_WRONLY | os.O_RDWR


def main(path, agent, now, operation, arguments, nth):
    def count(event, details):
        nonlocal nth
        is_write = event == "open" and details[2] & _WRITING and "__pycache__" not in str(details[0])
        if is_write or event in ("os.rename", "subprocess.Popen"):
            nth -= 1
            if nth == 0:
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    RemoteStore.send_in_background = lambda *_: None  # It would run on the real clock.
    call = catalog.operation(operation).function  # The whole library would take twice as long to load.
    plan = PlanFile(path, agent, Session(lambda: now))
    sys.addaudithook(count)
    call(plan, **arguments)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
