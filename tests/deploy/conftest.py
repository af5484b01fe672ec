"""compose.yaml as Compose itself reads it. No Docker engine is needed, or asked."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import service

ROOT = Path(__file__).parents[2]
#: What docs/deploy.md has a user put in `.env`. The storage's keys are those of `.ci/s3`.
SECRETS = {
    "ODDSMITH_PASSWORD": "the-teams-password",
    "POSTGRES_PASSWORD": "the/database@password",
    "STORAGE_KEY_ID": "test-access-key",
    "STORAGE_SECRET": "test-secret-key",
    "GRAFANA_PASSWORD": "the-dashboards-password",
}


class Project:
    """A copy of the files that Compose reads, away from any `.env` in the checkout."""

    root, secrets = ROOT, SECRETS

    def __init__(self, folder):
        self.folder, self.tools = folder, Path(service("TEST_DEPLOY_TOOLS"))
        shutil.copytree(ROOT / "deploy", folder / "deploy")
        shutil.copy(ROOT / "compose.yaml", folder)

    def config(self, dotenv):
        (self.folder / ".env").write_text("".join(f"{k}={v}\n" for k, v in dotenv.items()))
        return subprocess.run(
            [self.tools / "docker-compose", "config", "--format", "json"],
            cwd=self.folder,
            env={"HOME": str(self.folder), "DOCKER_HOST": f"unix://{self.folder}/none"},
            capture_output=True,
            text=True,
        )

    def services(self, **dotenv):
        ran = self.config(SECRETS | dotenv)
        assert (ran.returncode, ran.stderr) == (0, "")
        return json.loads(ran.stdout)["services"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
