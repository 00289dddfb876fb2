"""Fixtures for the tests of `systolab report`."""

import csv
import json

import pytest


@pytest.fixture
def plan_of(systolab):
    """What the command would hand to its Python, which takes seconds to draw it."""
    recorder = systolab.folder / "recorder"
    recorder.write_text('#!/bin/sh\ncp "$2" plan.json\n')
    recorder.chmod(0o755)

    def plan(*files):
        systolab("report", *files, "--python", recorder)
        return json.loads((systolab.folder / "plan.json").read_text())

    return plan


@pytest.fixture
def saved(systolab):
    """Runs a command and returns the name of its result file, after `edit` has had it."""

    def save(command, name="results.json", edit=None):
        systolab(*command.split(), "--json", name)
        if edit:
            document = json.loads((systolab.folder / name).read_text())
            edit(document)
            (systolab.folder / name).write_text(json.dumps(document))
        return name

    return save


@pytest.fixture
def odd_names(systolab):
    """Writes odd.csv, a workload whose layers' names are code in one format or another."""
    names = [
        *("</script><script>document.title='ran'</script>", "<b>bold</b>", "=1+1", "a|b"),
        *(r"50%_&$\x", "$x^2$", "{{ 7*7 }}", r"[1]\input{absent}", 'a,"b";c', "\u5c42 \xe9"),
        *("long" * 1000, "!\"#'()*+,-./:;<=>?@[]^`{}~ " + "".join(map(chr, range(0xD0, 0x100)))),
    ]
    with (systolab.folder / "odd.csv").open("w", newline="", encoding="utf-8") as file:
        layers = [[name, 40 + i, 8, 100] for i, name in enumerate(names)]
        csv.writer(file).writerows([["name", "m", "n", "k"], *layers])
    return names
