version: "2"

run:
  build-tags: [peers, soak]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import direction of docs/architecture.md. Tests may import anything.
    depguard:
      rules:
        mapping:
          list-mode: lax
          files: ["**/mapping/*.go", "!$test"]
          deny: &ours [{pkg: sluice/, desc: it goes against the import direction}]
        migrate:
          list-mode: lax
          files: ["**/mapping/migrate/*.go", "!$test"]
          allow: [sluice/mapping$]
          deny: *ours
        position:
          list-mode: lax
          files: ["**/canal/position/*.go", "!$test"]
          deny: *ours
        binlog-and-source:
          list-mode: lax
          files: ["**/canal/binlog/*.go", "**/canal/source/*.go", "!$test"]
          allow: [sluice/mapping$, sluice/canal/position]
          deny: *ours
        canal:
          list-mode: lax
          files: ["**/canal/*.go", "!$test"]
          allow: [sluice/mapping$, sluice/canal/, sluice/sink$]
          deny: *ours
        sinks:
          list-mode: lax
          files: ["**/sink/**", "!**/sink/embedded/*.go", "!$test"]
          allow: [sluice/mapping$, sluice/sink$, sluice/sink/cluster$]
          deny: *ours
        embedded-sink:
          list-mode: lax
          files: ["**/sink/embedded/*.go", "!$test"]
          allow: [sluice/mapping$, sluice/sink$, sluice/search/analysis, sluice/search/segment, sluice/search/index]
          deny: *ours
        leaves:
          list-mode: lax
          files: ["**/search/analysis/*.go", "**/search/segment/*.go", "**/metrics/*.go", "!$test"]
          deny: *ours
        index:
          list-mode: lax
          files: ["**/search/index/*.go", "!$test"]
          allow: [sluice/mapping$, sluice/search/analysis, sluice/search/segment]
          deny: *ours
        search:
          list-mode: lax
          files: ["**/search/*.go", "!$test"]
          allow: [sluice/mapping$, sluice/search/analysis, sluice/search/segment, sluice/search/index]
          deny: *ours
        dialects:
          list-mode: lax
          files: ["**/search/solrapi/*.go", "**/search/esapi/*.go", "**/search/lucene/**", "!$test"]
          allow: [sluice/mapping$, sluice/search$, sluice/search/analysis, sluice/search/lucene]
          deny: *ours
        config:
          list-mode: lax
          files: ["**/internal/config/*.go", "!$test"]
          allow: [sluice/mapping$]
          deny: *ours

  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing; code that must know checks them itself

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [sluice]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
