- id: symtool-lint
  name: symtool lint
  description: Check Debian symbols files without building.
  entry: symtool lint
  language: python
  files: (^|/)debian/(([^/]+\.)?symbols(\.[^/]+)?|symtool\.toml)$
  require_serial: true
