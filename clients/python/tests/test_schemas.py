"""The schemas and the OpenAPI document, as validators other than ours read them."""

import json
from pathlib import Path
from urllib.parse import unquote, urlsplit

import lab
import openapi_spec_validator
import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

SCHEMA = lab.ROOT / "schema"


def from_disk(uri):
    return Resource.from_contents(json.loads(Path(unquote(urlsplit(uri).path)).read_text()))


@pytest.mark.parametrize("path", sorted(SCHEMA.glob("*/*.json")), ids=lambda path: path.stem)
def test_a_schema_loads_offline(path):
    schema = json.loads(path.read_text())
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator({"$ref": path.as_uri()}, registry=Registry(retrieve=from_disk))
    for example in schema.get("examples", []):
        validator.validate(example)
    assert not validator.is_valid([[]])


def test_openapi_is_valid(binary, builtin, short_dir):
    lab.need("curl")
    socket = short_dir / "http"
    with lab.spawn(binary, builtin.url, "--http-socket", socket):
        retry = ["--retry", "60", "--retry-delay", "1", "--retry-all-errors"]
        text = lab.run("curl", "-sf", *retry, "--unix-socket", socket, "http://vm/v1/openapi.json")
    document = json.loads(text)
    openapi_spec_validator.validate(document)
    assert "/v1/press" in document["paths"]
