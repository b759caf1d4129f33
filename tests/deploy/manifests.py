"""The deployment files, read as compose and the kubelet would."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

DEPLOY = Path(__file__).parents[2] / "deploy"


def generate_secrets(path):
    subprocess.run([DEPLOY / "generate-secrets", path], check=True, capture_output=True)
    return dict(line.split("=") for line in path.read_text().splitlines())


def compose_services(variables):
    def substitute(match):
        name, operator, argument = match.groups()
        return variables.get(name, argument) if operator == ":-" else variables[name]

    def interpolated(node):
        if isinstance(node, dict):
            return {key: interpolated(value) for key, value in node.items()}
        if isinstance(node, list):
            return [interpolated(item) for item in node]
        return re.sub(r"\$\{(\w+)(:[-?])?([^}]*)\}", substitute, node) if isinstance(node, str) else node

    return interpolated(yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"])


class Example:
    """The example overlay, built with new secrets."""

    def __init__(self, folder):
        if not shutil.which("kustomize"):
            pytest.skip("kustomize is not installed")
        shutil.copytree(DEPLOY / "kubernetes", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.env"))
        self.secrets = generate_secrets(folder / "example/secrets.env")
        built = subprocess.run(["kustomize", "build", folder / "example"], check=True, capture_output=True)
        self._objects = list(yaml.safe_load_all(built.stdout))
        jobs = [*self.specs("Job").values(), *(cron["jobTemplate"]["spec"] for cron in self.specs("CronJob").values())]
        templates = [owner["template"] for owner in (*self.specs("Deployment").values(), *jobs)]
        self.pods = {pod["metadata"]["labels"]["app.kubernetes.io/name"]: pod for pod in templates}

    def specs(self, kind):
        return {found["metadata"]["name"]: found["spec"] for found in self._objects if found["kind"] == kind}

    def container(self, pod):
        (container,) = self.pods[pod]["spec"]["containers"]
        return container

    def environment(self, pod):
        named = {(found["kind"], found["metadata"]["name"]): found for found in self._objects}
        container, variables = self.container(pod), {}
        for source in container.get("envFrom", []):
            variables |= named["ConfigMap", source["configMapRef"]["name"]]["data"]
        for entry in container["env"]:
            match entry:
                case {"value": value}:
                    # A reference sees only the variables before it.
                    variables[entry["name"]] = re.sub(r"\$\((\w+)\)", lambda match: variables[match[1]], value)
                case {"valueFrom": {"configMapKeyRef": {"name": name, "key": key}}}:
                    variables[entry["name"]] = named["ConfigMap", name]["data"][key]
                case {"valueFrom": {"secretKeyRef": {"name": name, "key": key} as reference}}:
                    if not reference.get("optional"):
                        assert key in named["Secret", name]["data"]
                        variables[entry["name"]] = self.secrets[key]
        return variables
