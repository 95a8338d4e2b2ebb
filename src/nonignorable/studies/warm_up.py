"""Compile the kernels once, so that the jobs of a run find them cached."""

import json
import sys
from dataclasses import replace

from nonignorable.studies.jobs import Job
from nonignorable.studies.worker import simulate

if __name__ == "__main__":
    for description in json.load(sys.stdin):
        simulate(replace(Job.from_json(description), stop=20))
