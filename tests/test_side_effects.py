import os
import subprocess
import sys

PROGRAM = """
import os, random, sys
import numpy as np

def get_process_state():
    random_states = random.getstate(), np.random.get_state()[1][0]
    return dict(os.environ), os.fstat(2).st_ino, sys.stdout, random_states

before = get_process_state()
import tfbezier
cats = tfbezier.sample("cat", 2, model="small")
tfbezier.fit(cats), tfbezier.vary(cats, model="small"), tfbezier.encode(cats, model="small")
print("tensorflow" in sys.modules, get_process_state() == before)
"""


def test_library_calls_import_no_tensorflow_and_leave_the_process_unchanged():
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    output = subprocess.check_output(
        [sys.executable, "-c", PROGRAM], env=environment, stderr=subprocess.DEVNULL, text=True
    )
    assert output == "False True\n"
