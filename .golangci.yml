version: "2"
linters:
  default: standard
  enable: [errorlint, gocognit, gocritic, misspell, modernize, nolintlint, revive, unconvert, unparam]
  settings:
    gocognit:
      min-complexity: 35
    misspell:
      locale: UK
      mode: restricted
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [proofmap]
