"""The JSON model format. docs/formats.md describes it, and docs/model.schema.json is its schema."""
