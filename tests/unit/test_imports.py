"""No module depends on being imported after another."""

import pkgutil
import subprocess
import sys

import pytest

import grader

# Each module is imported in a fork that has the libraries loaded, but none of the grader.
SCRIPT = """
import importlib, os, sys, warnings
import jinja2, msgspec, numpy, starlette.applications
warnings.simplefilter("error")
for name in sys.argv[1:]:
    if os.fork() == 0:
        importlib.import_module(name)
        assert not {"tensorflow", "keras", "torch", "jax"} & sys.modules.keys(), name
        os._exit(0)
    assert os.wait()[1] == 0, name
"""


def list_modules(package_path, prefix):
    for module in pkgutil.iter_modules(package_path, prefix):
        name = module.name
        if name.endswith(("__main__", "execution.device")) or ".backends." in name:
            continue
        yield name
        if module.ispkg:
            yield from list_modules([f"{package_path[0]}/{name.rpartition('.')[2]}"], f"{name}.")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="uses fork")
def test_each_module_imports_alone_and_without_a_framework():
    names = list(list_modules(grader.__path__, "grader."))
    process = subprocess.run([sys.executable, "-c", SCRIPT, *names], capture_output=True, text=True)
    assert len(names) > 100
    assert process.returncode == 0, process.stderr
