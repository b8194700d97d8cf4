"""Input past the limits of docs/limits.md is refused by the command, in a process with capped memory and time."""

import os
import resource
import struct
import subprocess
import sys
import zlib

import pytest

MEMORY = 1500 * 2**20
SECONDS = 30  # of the processor, so other work on the machine does not count

SCENARIO = "world: {kind: rubble}\nperception: {model: rescue}\nrules: [agent]\n"
LOOP = """
types: {n: {i: int}}
facts: [n: {i: 0}]
rules: [{name: r, when: [{n: {i: $i}, as: $f}], then: [change: {$f: {i: $i + 1}}]}]
"""
PAIRS = """
types: {n: {i: int}, pair: {i: int, j: int}}
rules: [{name: r, when: [n: {i: $i}, n: {i: $j}], then: [derive: {pair: {i: $i, j: $j}}]}]
facts:
""" + "".join(f"- n: {{i: {i}}}\n" for i in range(20_000))


def doubling(line, count=40):
    return "".join(line.format(n=n, next=n + 1) + "\n" for n in range(count))


def png_header(side):
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def refusal(tmp_path, command, content):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))

    path = tmp_path / ("input.png" if isinstance(content, bytes) else "input.yaml")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    arguments = [sys.executable, "-m", "exgate", *command.split(), path]
    done = subprocess.run(arguments, capture_output=True, text=True, cwd=tmp_path, env=environment, preexec_fn=cap)
    assert done.returncode in (1, 2, 3)
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "#" * 20_000_001, "limit of 20 MB"),
        (lambda: "[" * 500, "more than 100 deep"),
        (lambda: "a0: &a0 [x]\n" + doubling("a{next}: &a{next} [*a{n}, *a{n}]"), "2,000,000 values"),
        (lambda: f"a: &a [{'1,' * 20_000}]\nb: [{'*a,' * 1_000_000}]", "2,000,000 values"),
        (lambda: f"a: &a {'x' * 90_000}\nb: [{'*a,' * 90_000}]", "2,000,000 values"),
        (lambda: f"parameters: {{a: {'1' * 500_000}x}}", "100,000"),
        (lambda: "types: {a: {}}\nfacts:\n" + "- b: {}\n" * 1000, "after 200 errors"),
    ],
    ids=["size", "nesting", "doubling aliases", "many aliases", "aliased text", "digits", "errors"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, make, message):
    assert message in refusal(tmp_path, "rules check", make())


@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ("run", SCENARIO + "parameters:\n  a0: [1]\n" + doubling("  a{next}: [$a{n}, $a{n}]"), "100,000 values"),
        ("run", SCENARIO + "parameters:\n  a0: [1]\n" + doubling("  a{next}: [$a{n}]", 2000), "100 deep"),
        ("see rescue --threads 1", png_header(60_000), "120,000,000"),
        ("rules run", LOOP, "1,000,000 firings"),
        ("rules run", PAIRS, "over 2,000,000"),
    ],
    ids=["doubling parameters", "nested parameters", "picture", "firings", "facts"],
)
def test_work_past_a_limit_is_stopped(data, tmp_path, command, content, message):
    assert message in refusal(tmp_path, command, content)
