"""Runs `symtool` in a copy of a process that has already imported it, which is much quicker.

Each line of standard input asks for one run, and is answered with its exit status.
"""

import gc
import json
import os
import sys

import symtool.cli
import symtool.commands.check
from symtool.__main__ import command_line

gc.freeze()
for line in sys.stdin:
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    arguments, folder, environment, umask, *outputs = json.loads(line)
    os.chdir(folder)
    os.umask(umask)
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY), number)
    sys.argv = [symtool.__name__, *arguments]
    command_line()
