version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - revive
    - unconvert
    - unparam
  exclusions:
    rules:
      # Ginkgo and Gomega are made to be dot-imported.
      - path: ^test/
        linters: [revive]
        text: dot-imports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
