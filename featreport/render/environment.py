"""The Jinja environments: what templates can call, and how what they print is escaped."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable
from typing import Any

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    Environment,
    FileSystemLoader,
    PackageLoader,
    StrictUndefined,
    TemplateError,
    nodes,
)
from markupsafe import Markup

from ..errors import InputError, unknown
from ..record.results import SEVERITIES, Finding
from . import shading, tables, text
from .charts import figures
from .feature_views import FeatureView
from .release import generator
from .theme import Theme, css_colour, data_address


def html_environment(theme: Theme) -> Environment:
    """Escapes for HTML and SVG."""
    return _environment(theme, text.flowing)


def markdown_environment(theme: Theme) -> Environment:
    """Escapes for Markdown."""
    return _environment(theme, lambda value: Markup(text.markdown(value)))


def check_templates(theme: Theme) -> None:
    """Refuse a theme that changes nothing, or has a template that overrides none of ours or does not compile."""
    if theme.folder is None:
        return
    theirs = [name for name in FileSystemLoader(theme.folder).list_templates() if _looks_like_template(name)]
    if not theirs and not any(theme.folder.glob("theme.*")) and not any(theme.folder.glob("*.docx")):
        raise InputError(f"The theme folder {theme.folder} holds no theme.css, no theme.docx and no template.")
    ours = [name for name in _our_templates().list_templates() if name.endswith(".j2")]
    environment = html_environment(theme)
    for name in theirs:
        if name not in ours:
            raise InputError(f"The theme's {name} overrides nothing. {unknown('template', name, ours)}")
        try:
            environment.get_template(name)
        except (TemplateError, UnicodeDecodeError) as error:
            line = f", line {error.lineno}," if hasattr(error, "lineno") else ""
            raise InputError(f"The theme's {name}{line} does not compile: {error}") from None
        for call in environment.parse((theme.folder / name).read_text(encoding="utf-8")).find_all(nodes.Call):
            match call:
                case nodes.Call(node=nodes.Name(name="asset"), args=[nodes.Const(value=str(asset))]):
                    theme.asset(asset)


def _looks_like_template(name: str) -> bool:
    hidden = any(part.startswith(".") for part in name.split("/"))
    return name.endswith((".j2", ".jinja", ".html")) and not hidden


def _our_templates() -> BaseLoader:
    return PackageLoader("featreport.templates", "")


def _environment(theme: Theme, clean: Callable[[str], str]) -> Environment:
    def finalize(value: Any) -> Any:
        return clean(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    environment = Environment(
        loader=ChoiceLoader([FileSystemLoader(theme.folder or []), _our_templates()]),
        autoescape=True,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        colour=css_colour,
        data=data_address,
        exact=text.exact,
        gravest_first=_gravest_first,
        label=_label,
        closed=_closed,
        setting=_setting,
        sha256=lambda text: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode(),
        thousands="{:,}".format,
    )
    environment.tests["given"] = lambda value: value not in (None, [], {})
    environment.globals.update(generator=generator(), FeatureView=FeatureView, links={})
    environment.globals.update(theme=theme, asset=theme.asset, tables=tables, shading=shading, figures=figures)
    return environment


def _setting(value: Any) -> str:
    """A setting's value as a reader would type it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def _label(key: str) -> str:
    """For example "Model version" for model_version."""
    return key[:1].upper() + key[1:].replace("_", " ")


def _closed(label: str) -> str:
    """Words closed by a full stop unless they have their own mark."""
    return label.strip() + ("" if label.strip().endswith((".", ":", "?", "!")) else ".")
