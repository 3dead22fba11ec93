"""The JSON model format. docs/formats.md describes it, and docs/model.schema.json is its schema."""

from engine.model_file.reading import MAX_NESTING, ModelFileError, from_json
from engine.model_file.writing import to_json

__all__ = ["MAX_NESTING", "ModelFileError", "from_json", "to_json"]
