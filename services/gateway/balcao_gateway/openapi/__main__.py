"""Prints the document, with no mesh running."""

import sys

from balcao_gateway.openapi.document import document_json

sys.stdout.buffer.write(document_json())
