"""The Kubernetes and Compose files, which no test can run: their schemas, and what they must agree on."""

import inspect
import re
from copy import deepcopy
from pathlib import Path

import pytest
import yaml
from kubernetes_validate import ValidationError, validate
from sqlalchemy import make_url

from kernelglass import Client
from kernelglass.core.settings import Settings, load_settings, unknown_variables
from kernelglass.errors import SettingsError
from kernelglass.web.access import check_exposure

ROOT = Path(__file__).parents[2]
RESOURCES = {entry["kind"]: entry for entry in yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())}
POD = RESOURCES["Deployment"]["spec"]["template"]
(CONTAINER,) = POD["spec"]["containers"]
COMPOSE_FILE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
SERVICES = COMPOSE_FILE["services"]
TEAM_FILE = yaml.safe_load((ROOT / "docker-compose.team.yml").read_text())
TEAM, DATABASE = TEAM_FILE["services"]["kernelglass"], TEAM_FILE["services"]["database"]
IN_POD = {entry["name"]: entry.get("value", "") for entry in CONTAINER["env"]}  # with no optional Secret
IMAGE = dict(re.findall(r"(KERNELGLASS_\w+)=(\S+)", (ROOT / "Dockerfile").read_text()))


@pytest.mark.parametrize("version", ["1.30", "1.37"])
@pytest.mark.parametrize("kind", ["Deployment", "Service", "HorizontalPodAutoscaler"])
def test_the_resources_fit_the_strict_schemas(kind, version):
    assert validate(RESOURCES[kind], version, strict=True) == version


def test_a_misspelt_key_would_be_caught():
    deployment = deepcopy(RESOURCES["Deployment"])
    deployment["spec"]["template"]["spec"]["containers"][0]["securityContext"]["readOnlyRootFileSystem"] = True
    with pytest.raises(ValidationError, match="readOnlyRootFileSystem"):
        validate(deployment, "1.37", strict=True)


def test_the_resources_refer_to_each_other():
    deployment, service = RESOURCES["Deployment"], RESOURCES["Service"]["spec"]
    assert service["selector"] == deployment["spec"]["selector"]["matchLabels"] == POD["metadata"]["labels"]
    assert RESOURCES["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]["name"] == deployment["metadata"]["name"]
    probed = {CONTAINER[f"{probe}Probe"]["httpGet"]["port"] for probe in ("startup", "liveness", "readiness")}
    assert probed == {service["ports"][0]["targetPort"]} == {CONTAINER["ports"][0]["name"]}
    assert {mount["name"] for mount in CONTAINER["volumeMounts"]} == {v["name"] for v in POD["spec"]["volumes"]}


def test_every_variable_is_a_setting():
    names = [*IMAGE, *IN_POD, *SERVICES["kernelglass"]["environment"]]
    names += TEAM["environment"]
    assert unknown_variables({name.partition("=")[0]: "" for name in names}) == []


def test_the_memory_limits_leave_room_for_the_workers_and_for_compiling():
    server, limits = SERVICES["kernelglass"], CONTAINER["resources"]["limits"]
    defaults = dict(re.findall(r"\$\{(\w+):-(\d+)", " ".join([*server["environment"], server["mem_limit"]])))
    in_pod = IN_POD | {"KERNELGLASS_WORKERS": limits["cpu"]}
    for variables, gibibytes in (defaults, defaults["MEMORY_LIMIT"]), (in_pod, limits["memory"].removesuffix("Gi")):
        settings = load_settings(environment=variables)
        assert int(gibibytes) * 2**30 > settings.workers * 2**30 + 2 * settings.compile_memory_bytes


def test_mounts_and_ports_are_those_of_the_image():
    settings, server = load_settings(environment=IMAGE), SERVICES["kernelglass"]
    writable = {mount["mountPath"] for mount in CONTAINER["volumeMounts"] if not mount.get("readOnly")}
    assert writable == {str(settings.models), str(settings.cache_dir), "/tmp"}
    assert server["volumes"][:2] == [f"./models:{settings.models}:ro,z", str(settings.cache_dir)]
    assert CONTAINER["ports"][0]["containerPort"] == settings.port
    nginx = (ROOT / "deploy/nginx.conf").read_text()
    assert f"kernelglass:{settings.port};" in nginx
    assert f"listen {SERVICES['proxy']['ports'][0].rpartition(':')[2]};" in nginx


def test_the_keys_file_is_mounted_by_its_folder():
    """A mount of the file itself would never see another file take its place."""
    in_team = load_settings(environment=TEAM["environment"])
    assert any(volume.endswith(f":{in_team.api_keys_file.parent}:ro,z") for volume in TEAM["volumes"])
    in_pod = load_settings(environment=IN_POD)
    mount = {"name": "keys", "mountPath": str(in_pod.api_keys_file.parent), "readOnly": True}
    assert mount in CONTAINER["volumeMounts"]


def test_compose_keeps_the_records_on_named_volumes():
    server = SERVICES["kernelglass"]
    variables = dict(entry.partition("=")[::2] for entry in server["environment"])
    folder = Path(make_url(variables["KERNELGLASS_DATABASE"]).database).parent
    (name,) = COMPOSE_FILE["volumes"]
    assert f"{name}:{folder}" in server["volumes"]
    # A new volume takes its owner from the image's folder.
    assert re.search(f"--owner kernelglass .* {folder} ", (ROOT / "Dockerfile").read_text())
    assert [volume.partition(":")[0] for volume in DATABASE["volumes"]] == list(TEAM_FILE["volumes"])


def test_the_teams_database_has_a_password_that_only_the_team_knows():
    url, variables = make_url(TEAM["environment"]["KERNELGLASS_DATABASE"]), DATABASE["environment"]
    assert TEAM_FILE["services"][url.host] is DATABASE
    assert url.username == url.database == variables["POSTGRES_USER"]
    assert url.password is None
    assert TEAM["environment"]["PGPASSWORD"] == variables["POSTGRES_PASSWORD"]
    assert variables["POSTGRES_PASSWORD"].startswith("${DATABASE_PASSWORD:?")


def test_a_pod_cannot_record_to_its_own_disk():
    (database,) = (entry for entry in CONTAINER["env"] if entry["name"] == "KERNELGLASS_DATABASE")
    assert "secretKeyRef" in database["valueFrom"]
    without_secret = load_settings(environment=IMAGE | IN_POD)
    assert without_secret.database is None
    assert without_secret.models.parent == Path("/")  # where the default file would go, and which is read-only


def test_containers_are_confined_and_only_the_proxy_is_published():
    for service in [*SERVICES.values(), DATABASE]:
        assert (service["read_only"], service["cap_drop"]) == (True, ["ALL"])
        assert service["security_opt"] == ["no-new-privileges:true"]
    assert "ports" not in SERVICES["kernelglass"] | DATABASE
    assert SERVICES["proxy"]["ports"][0].startswith("${PUBLISH_HOST:-127.0.0.1}:")
    assert CONTAINER["securityContext"]["readOnlyRootFilesystem"]
    assert CONTAINER["securityContext"]["capabilities"] == {"drop": ["ALL"]}


def test_only_compose_on_loopback_goes_without_keys():
    published = SERVICES["proxy"]["ports"][0].partition(":${PUBLISH_PORT")[0]
    assert f"KERNELGLASS_PUBLISHED_HOST={published}" in SERVICES["kernelglass"]["environment"]
    image = load_settings(environment=IMAGE)
    with pytest.raises(SettingsError, match="With no API key"):
        check_exposure(image.host, image)
    pod = load_settings(environment=IMAGE | IN_POD)
    assert pod.api_keys_file is not None


def test_every_time_out_outlasts_the_deadline():
    proxy = int(re.search(r"proxy_read_timeout (\d+)s", (ROOT / "deploy/nginx.conf").read_text())[1])
    assert Settings().deadline_seconds < proxy < inspect.signature(Client).parameters["timeout"].default
    finishing = Settings().deadline_seconds + 5
    assert int(SERVICES["kernelglass"]["stop_grace_period"].removesuffix("s")) > finishing
    pause = int(CONTAINER["lifecycle"]["preStop"]["exec"]["command"][1])
    assert POD["spec"]["terminationGracePeriodSeconds"] > pause + finishing
