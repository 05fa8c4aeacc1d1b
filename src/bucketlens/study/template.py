"""The commented config that `bucketlens init` writes, made from the settings themselves."""

import json
from collections.abc import Iterator

from pydantic import BaseModel

from bucketlens.study.config import Config


def render_template(instances: list[str]) -> str:
    lines = [
        "# A bucketlens study: start it with `bucketlens run`.",
        "# Settings are shown at their defaults. Remove the `# ` before one to change it.",
        "",
        f"## {Config.model_fields['instances'].description}",
        f"instances: {json.dumps(instances, ensure_ascii=False)}",
        *_render_section(Config, ""),
    ]
    return "\n".join(lines) + "\n"


def _render_section(section: type[BaseModel], indent: str) -> Iterator[str]:
    for key, field in section.model_fields.items():
        if (section, key) == (Config, "instances"):
            continue
        if not indent:
            yield ""
        yield f"{indent}## {field.description}"
        if isinstance(field.default, BaseModel):
            yield f"{key}:"
            yield from _render_section(type(field.default), "  ")
        else:
            yield f"{indent}# {key}: {format_default(field.default)}"


def format_default(value: object) -> str:
    """A default as YAML on one line."""
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_none=True)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {format_default(v)}" for key, v in value.items()) + "}"
    return value if isinstance(value, str) else json.dumps(value)
