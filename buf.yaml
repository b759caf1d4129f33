version: v2
modules:
  - path: protos
  # Google's API options, copied from the installed googleapis-common-protos by scripts/protos.
  - path: .tools/googleapis
lint:
  use:
    - STANDARD
    - COMMENT_RPC
    - COMMENT_SERVICE
breaking:
  use:
    - FILE
