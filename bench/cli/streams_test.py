"""What all commands keep to when they write a file or a message."""

import pytest


@pytest.mark.parametrize(
    "words",
    [
        "sim net.csv --json ./net.csv",
        "sweep net.csv --hardware chip.json --json chip.json",
        "run net.csv --energy-table chip.json --json chip.json",
        "run net.csv --benchmark_out=net.csv",
        "trace net.csv --hardware chip.json --perfetto chip.json",
        "conv --input net.csv --weights chip.json --output chip.json",
    ],
)
def test_no_output_replaces_an_input(systolab, words):
    files = {"net.csv": "m,n,k\n2,2,2\n", "chip.json": "{}"}
    for name, text in files.items():
        (systolab.folder / name).write_text(text)
    assert "would overwrite the input" in systolab.refusal(*words.split())
    assert {name: (systolab.folder / name).read_text() for name in files} == files


def test_a_message_shows_control_characters_as_escapes(systolab):
    assert r"a\x1b\u009b\u202eb" in systolab.refusal("sim", "a\x1b\u009b\u202eb")
