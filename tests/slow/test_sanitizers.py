"""The core's tests under AddressSanitizer and UBSan. CI runs the property tests."""

import os

import pytest
from building import build, check_build
from processes import run

SANITIZE = "-fsanitize=address,undefined -fno-sanitize-recover=all"


@pytest.fixture(scope="module")
def sanitized(copy_of_source):
    build(folder := copy_of_source(), "-i", CC="gcc", CFLAGS=SANITIZE, LDFLAGS=SANITIZE)
    assert b"__asan_report" in next(folder.glob("fastmmd/**/generic/f32*.so")).read_bytes()
    return folder


@pytest.mark.parametrize("marks", ["hypothesis", "not hypothesis"], ids=["properties", "others"])
def test_address_and_undefined_behaviour_sanitizers(sanitized, marks):
    check_build(
        sanitized,
        LD_PRELOAD=run("gcc", "-print-file-name=libasan.so").strip(),
        ASAN_OPTIONS="detect_leaks=0",
        PYTEST_ADDOPTS=f"-s -m '{marks}'",
        HYPOTHESIS_EXAMPLES=os.environ.get("HYPOTHESIS_EXAMPLES", 200),
    )
