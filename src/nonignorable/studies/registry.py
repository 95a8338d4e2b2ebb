"""This module lists the studies by name."""

from nonignorable.studies.ppl.study import PPL
from nonignorable.studies.ppma.study import PPMA

STUDIES = {study.name: study for study in (PPMA, PPL)}
