"""An installed copy of build/release, the example project built against it, and the .deb."""

import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BUILD = ROOT / "build/release"
EXAMPLE = ROOT / "examples/custom_kernel"
LAYER = "batch=2,height=9,width=11,channels=5,filters=7,kernel=3,pad=1,stride_w=2,dilation_h=2"


def call(*words, status=0, **kwargs):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **kwargs)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after the install, so that no path of the install can be relied on."""
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def built_example(source, prefix, folder):
    call("cmake", "-S", source, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", folder)
    return folder / "contest"


@pytest.fixture(scope="module")
def contest(prefix, tmp_path_factory):
    return built_example(EXAMPLE, prefix, tmp_path_factory.mktemp("contest"))


def test_only_the_named_headers_are_installed(prefix):
    headers = {path.name for path in (prefix / "include").rglob("*.h")}
    assert headers == {
        f"{name}.h"
        for name in ("systolab", "convolution", "conv_shape", "tensor", "layout", "error")
    }


def test_a_custom_kernel_is_verified_timed_and_reported_beside_ours(prefix, contest, tmp_path):
    table = call(contest, "run", LAYER, "--min-time=0.001", "--json=r.json", cwd=tmp_path).stdout
    assert "per-tap" in table
    rows = {row["impl"]: row for row in json.loads((tmp_path / "r.json").read_text())["results"]}
    for name in ("per-tap", "direct"):
        assert rows[name]["verified"]
        assert rows[name]["time_ns"] > 0
    call(prefix / "bin/systolab", "report", "r.json", "-o", "out", cwd=tmp_path)
    assert "per-tap" in (tmp_path / "out/index.html").read_text()


def test_unsupported_from_a_custom_kernel_is_a_skipped_row(contest):
    document = json.loads(
        call(contest, "run", LAYER, "--impl=per-tap", "--dtype=i8", "--json=-").stdout
    )
    assert document["results"][0]["skipped"].startswith("per-tap takes f32")


def test_a_wrong_custom_kernel_fails_with_a_command_that_repeats_it(prefix, tmp_path):
    code = (EXAMPLE / "contest.cc").read_text()
    assert "int64_t j = 0" in code
    (tmp_path / "contest.cc").write_text(code.replace("int64_t j = 0", "int64_t j = 1"))
    (tmp_path / "CMakeLists.txt").write_text((EXAMPLE / "CMakeLists.txt").read_text())
    wrong = built_example(tmp_path, prefix, tmp_path / "build")
    message = call(wrong, "run", LAYER, "--impl=per-tap", status=1).stderr
    command = message.split("To repeat it:")[1].strip().splitlines()[0]
    assert "per-tap" in call("sh", "-c", command, status=1).stderr


def test_the_deb_declares_what_it_loads_and_runs_when_unpacked(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (deb,) = tmp_path.glob("systolab_*.deb")
    depends = call("dpkg-deb", "--field", deb, "Depends").stdout
    for package in ("libopenblas0-openmp", "libhwy", "libonnx", "python3-matplotlib"):
        assert package in depends
    call("dpkg-deb", "--extract", deb, tmp_path / "root")
    assert "ws" in call(tmp_path / "root/usr/bin/systolab", "sim", "tutorial").stdout
