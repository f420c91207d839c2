- id: symtool-lint
  name: symtool lint
  description: Check Debian symbols files without building.
  entry: symtool lint
  language: python
  files: (^|/)debian/([^/]+\.)?symbols(\.[^/]+)?$
  require_serial: true
