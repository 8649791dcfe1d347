"""The OpenAPI document, flattened for templates/api/reference.html."""

import re

from django.utils.html import escape
from django.utils.safestring import mark_safe

from dashboard.core.document import Json


def reference(openapi: Json) -> Json:
    operations = [
        {
            "method": method.upper(),
            "path": path,
            "description": _prose(operation),
            "parameters": [
                (each["name"], _parameter(each["schema"]), each["required"])
                for each in operation["parameters"]
            ],
            "body": _fields(_events(operation)),
            "answers": _type(operation["responses"][200]["content"]["application/json"]["schema"]),
        }
        for path, methods in openapi["paths"].items()
        for method, operation in methods.items()
    ]
    shapes = [
        (name, _prose(schema), _fields(schema))
        for name, schema in openapi["components"]["schemas"].items()
        if "properties" in schema and not name.endswith("Choice")
    ]
    return {"operations": operations, "shapes": shapes}


def _prose(described: Json) -> str:
    return mark_safe(
        re.sub("`(.+?)`", r"<code>\1</code>", escape(described.get("description", "")))
    )


def _parameter(schema: Json) -> str:
    """A parameter is left out rather than null."""
    kind = _type(schema).removesuffix(" or null")
    return f"{kind}, such as {schema['examples'][0]}" if "examples" in schema else kind


def _events(operation: Json) -> Json:
    if "requestBody" not in operation:
        return {}
    body = operation["requestBody"]["content"]["application/json"]["schema"]
    return dict(body["properties"]["events"]["items"])


def _fields(schema: Json) -> list[tuple[str, str, bool]]:
    required = schema.get("required", ())
    return [(n, _type(field), n in required) for n, field in schema.get("properties", {}).items()]


def _type(schema: Json) -> str:
    match schema:
        case {"$ref": str(target)}:
            return target.rpartition("/")[2]
        case {"anyOf": choices}:
            return " or ".join(map(_type, choices))
        case {"enum": words}:
            return " | ".join(map(str, words))
        case {"items": item}:
            return f"list of {_type(item)}"
        case {"additionalProperties": dict(item)}:
            return f"{_type(item)} by name"
        case {"minimum": low, "maximum": high, "default": default}:
            return f"{low:,} to {high:,}; default {default}"
    return str(schema.get("format") or schema.get("type", "any"))
