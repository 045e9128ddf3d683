"""Reading a compose file with its variables, and with the files that it names."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from dotenv.parser import parse_stream
from inspect_ai.util import ComposeConfig
from pydantic import BaseModel, ValidationError

from ..errors import Refusal
from ..inputs.documents import read_document, read_text
from .compose import Compose, ComposeFile, EnvFile, Service

Model = TypeVar("Model", bound=BaseModel)

_VARIABLE = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\{(\w+)(?:(:?[-?])([^}]*))?\})")
_MAX_ENV_FILE_BYTES = 2**20


class NeedsMetadata(Refusal):
    """The file can be read only with a sample's metadata at hand."""


def read_compose(source: str | Path | ComposeConfig, metadata: Mapping[str, Any]) -> Compose:
    variables = {
        f"SAMPLE_METADATA_{key.replace(' ', '_').upper()}": str(value)
        for key, value in metadata.items()
    }
    if isinstance(source, ComposeConfig):
        name = "The compose configuration"
        file = _validate(ComposeFile, source.model_dump(by_alias=True), name)
        services = _services(file, name, Path.cwd(), variables, ())
    else:
        name, services = str(source), _read_file(Path(source), variables, ())
    return _validate(Compose, {"services": services}, name)


def path_within(folder: Path, path: str | Path, where: str) -> Path:
    """A file of the host's may reach a sandbox only if it is one of the task's own."""
    resolved = (folder / Path(path).expanduser()).resolve()
    if not resolved.is_relative_to(folder.resolve()):
        raise Refusal(f"{where}: {path} is outside {folder}. Copy it there, or into the image.")
    return resolved


def _read_file(
    path: Path, variables: dict[str, str], includers: tuple[Path, ...]
) -> dict[str, Service]:
    if path.resolve() in includers:
        raise Refusal(f"{path} includes itself, by way of {includers[-1]}.")
    data = _interpolate(read_document(path), variables, str(path))
    file = _validate(ComposeFile, data or {}, str(path))
    includers = (*includers, path.resolve())
    return _services(file, str(path), path.absolute().parent, variables, includers)


def _services(
    file: ComposeFile,
    name: str,
    folder: Path,
    variables: dict[str, str],
    includers: tuple[Path, ...],
) -> dict[str, Service]:
    """The file's own services, and those of the files that it includes."""
    services = {}
    for key, service in file.services.items():
        if not service.profiles:
            where, given = f"{name}: services.{key}.env_file", {}
            for env_file in service.env_file:
                given |= _read_env_file(env_file, folder, variables | given, where)
            changes = {"folder": folder, "environment": given | service.environment}
            services[key] = service.model_copy(update=changes)
    for include in file.include:
        path = (folder / include.path).resolve()
        for key, service in _read_file(path, variables, includers).items():
            if services.setdefault(key, service) != service:
                raise Refusal(f"{name}: include: {path} also defines the service {key!r}.")
    return services


def _read_env_file(
    file: EnvFile, folder: Path, variables: dict[str, str], where: str
) -> dict[str, str]:
    path = path_within(folder, file.path, where)
    if not path.is_file():
        if file.required:
            raise Refusal(f"{where}: there is no file {path}.")
        return {}
    given: dict[str, str] = {}
    for line in parse_stream(io.StringIO(read_text(path, _MAX_ENV_FILE_BYTES))):
        if line.error:
            raise Refusal(f"{path}, line {line.original.line}: write NAME=value.")
        if line.key and line.value is not None:
            is_literal = line.original.string.partition("=")[2].lstrip().startswith("'")
            given[line.key] = (
                line.value if is_literal else _interpolate(line.value, variables | given, str(path))
            )
    return given


def _validate(model: type[Model], data: Any, name: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        flaw = error.errors()[0]
        key = ".".join(map(str, flaw["loc"]))
        if flaw["type"] == "extra_forbidden":
            problem = "cairn's isolated sandbox does not support this key. Remove it"
        else:
            problem = flaw["msg"].removeprefix("Value error, ")
        raise Refusal(": ".join(filter(None, [name, key, f"{problem}."]))) from None


def _interpolate(data: Any, variables: dict[str, str], file: str) -> Any:
    """Fill in `$NAME` and `${NAME:-default}`, never from the host's environment."""

    def fill(match: re.Match[str]) -> str:
        dollar, bare, braced, operator, default = match.groups()
        name = bare or braced
        value = dollar or variables.get(name)
        if (operator == "-" and value is None) or (operator == ":-" and not value):
            return default
        if value is not None:
            return value
        if name.startswith("SAMPLE_METADATA_"):
            raise NeedsMetadata(f"{file} uses ${name}, and the sample's metadata has no such key.")
        raise Refusal(
            f"{file} uses ${name}, but the host's variables never reach a sandbox. "
            f"Write the value, or ${{{name}:-default}}, or $${name} for the container's own."
        )

    match data:
        case str():
            return _VARIABLE.sub(fill, data)
        case list():
            return [_interpolate(item, variables, file) for item in data]
        case dict():
            return {key: _interpolate(value, variables, file) for key, value in data.items()}
    return data
