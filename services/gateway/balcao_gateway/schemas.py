"""JSON Schema for what `decoding` takes, with the limits that the services check."""

from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from balcao_runtime.contracts import enum_numbers, public_name
from balcao_runtime.rpc.validation import DEFAULT_MAX_ITEMS, DEFAULT_MAX_LENGTH, rules_of

Schema = dict[str, Any]


def request_schema(message: Descriptor) -> Schema:
    # The gateway fills the mask from the fields given.
    fields = [field for field in message.fields if field.name != "update_mask"]
    return object_schema(
        {public_name(field): _field_schema(field) for field in fields},
        [public_name(field) for field in fields if _is_required(field)],
    )


def object_schema(properties: dict[str, Schema], required: list[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def _is_required(field: FieldDescriptor) -> bool:
    rules = rules_of(field)
    return rules.required or rules.id


def _field_schema(field: FieldDescriptor) -> Schema:
    if not field.is_repeated:
        return _value_schema(field)
    schema = {
        "type": "array",
        "items": _value_schema(field),
        "maxItems": rules_of(field).max_items or DEFAULT_MAX_ITEMS,
    }
    return schema | {"minItems": 1} if _is_required(field) else schema


def _value_schema(field: FieldDescriptor) -> Schema:
    rules = rules_of(field)
    if field.enum_type:
        return {"type": "string", "enum": list(enum_numbers(field.enum_type))}
    if field.message_type:
        is_time = field.message_type.full_name == "google.protobuf.Timestamp"
        return {"type": "string", "format": "date-time"} if is_time else request_schema(field.message_type)
    if field.type == field.TYPE_BOOL:
        return {"type": "boolean"}
    if field.type == field.TYPE_INT32:
        return {"type": "integer", "minimum": rules.min, "maximum": rules.max}
    if field.type == field.TYPE_DOUBLE:
        return {"type": "number", "minimum": rules.min, "maximum": rules.max_decimal}
    if field.type != field.TYPE_STRING:
        raise TypeError(f"{field.full_name} has no form in JSON.")
    if rules.uuid or rules.id:
        return {"type": "string", "format": "uuid"}
    schema = {"type": "string", "maxLength": rules.max_length or DEFAULT_MAX_LENGTH}
    fewest = max(rules.min_length, int(rules.required))
    return schema | {"minLength": fewest} if fewest else schema
