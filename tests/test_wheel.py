import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("agent", "exgate", "perception", "scenarios", "symbolic")
USERS_PROGRAM = """
import exgate.perception, perception
from exgate.cli import main
print(perception.OWNER, exgate.perception.__file__)
main(["run", "rescue"])
"""


def test_the_wheel_holds_every_file_and_runs_beside_a_users_own_perception_package(tmp_path):
    source, installed, project = (tmp_path / name for name in ("source", "installed", "project"))
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    files = {
        f"exgate/{path.relative_to(source).as_posix().removeprefix('exgate/')}"
        for path in source.rglob("*")
        if path.is_file()
    }
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == files
        wheel.extractall(installed)

    (project / "perception").mkdir(parents=True)
    (project / "perception/__init__.py").write_text("OWNER = 'mine'")
    environment = os.environ | {"PYTHONPATH": str(installed)}
    said = subprocess.check_output([sys.executable, "-c", USERS_PROGRAM], cwd=project, env=environment, text=True)
    assert said.startswith(f"mine {installed}")
    assert "rescue, seed 0: passed" in said
