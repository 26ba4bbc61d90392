"""The groundwork command. It is written for Node, which every CDK app needs too."""

import os
import shutil
import subprocess
import sys


def main() -> int:
    node = shutil.which("node")
    if node is None:
        sys.exit("groundwork needs Node.js on the PATH.")
    command = [node, os.path.join(os.path.dirname(__file__), "lib", "cli.cjs"), *sys.argv[1:]]
    # On Windows, exec returns to the shell before the program has ended.
    if os.name == "nt":
        return subprocess.call(command)
    os.execv(node, command)
