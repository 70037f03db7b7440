"""`sidecanary schema`."""

import json
from enum import StrEnum
from typing import Any


class Kind(StrEnum):
    CONFIG = "config"
    SUITE = "suite"


def schema(kind: Kind) -> None:
    """Print the JSON Schema of a config or a suite, for an editor."""
    from pydantic.json_schema import GenerateJsonSchema

    from probes.graders.registry import GRADERS
    from probes.suites.model import Suite
    from proxy.config import Config

    scalar = {"type": ["string", "number", "boolean"]}

    class WithShortForms(GenerateJsonSchema):
        """What is read by a validator of ours also has a short form: `1h`, `true`, or one item without its list."""

        ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}

        def function_before_schema(self, schema: Any) -> dict[str, Any]:
            full = super().function_before_schema(schema)
            if "properties" in full:
                return full
            return {"anyOf": [full, *([full["items"]] if "items" in full else []), scalar]}

        def str_schema(self, schema: Any) -> dict[str, Any]:
            return super().str_schema(schema) | scalar  # `id: 007` needs no quotes

        def model_schema(self, schema: Any) -> dict[str, Any]:
            full, validators = super().model_schema(schema), schema["cls"].__pydantic_decorators__.model_validators
            # Every model has one such validator, for unknown keys.
            return {"anyOf": [full, scalar]} if sum(v.info.mode != "after" for v in validators.values()) > 1 else full

    written = (Config if kind is Kind.CONFIG else Suite).model_json_schema(schema_generator=WithShortForms)
    if kind is Kind.SUITE:
        written["required"].remove("name")  # it is the file's, if left out
        options = [option for grader in GRADERS.values() for option in list(grader.model_fields)[1:]]
        keys: dict[str, Any] = {key: {} for key in (*GRADERS, *options)}
        written["$defs"]["Grader"] = {"type": "object", "properties": keys, "additionalProperties": False}
    print(json.dumps({"$schema": GenerateJsonSchema.schema_dialect} | written, indent=2))
