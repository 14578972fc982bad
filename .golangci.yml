version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Each layer may import itself and those below it.
    depguard:
      rules:
        ui: &layer
          list-mode: lax
          deny: [{pkg: cell/, desc: imports point down the layers of docs/architecture.md}]
          files: ["**/internal/ui/**", "!$test"]
          allow: [cell/internal/]
        app:
          <<: *layer
          files: ["**/internal/app/**", "!$test"]
          allow: [cell/internal/app, cell/internal/team, cell/internal/agent, cell/internal/tool, cell/internal/model, cell/internal/state, cell/internal/safety, cell/internal/sys, cell/internal/chat]
        team:
          <<: *layer
          files: ["**/internal/team/**", "!$test"]
          allow: [cell/internal/team, cell/internal/agent, cell/internal/tool, cell/internal/model, cell/internal/state, cell/internal/safety, cell/internal/sys, cell/internal/chat]
        agent:
          <<: *layer
          files: ["**/internal/agent/**", "!$test"]
          allow: [cell/internal/agent, cell/internal/tool, cell/internal/model, cell/internal/state, cell/internal/safety, cell/internal/sys, cell/internal/chat]
        tool:
          <<: *layer
          files: ["**/internal/tool/**", "!$test"]
          allow: [cell/internal/tool, cell/internal/model, cell/internal/state, cell/internal/safety, cell/internal/sys, cell/internal/chat]
        model:
          <<: *layer
          files: ["**/internal/model/**", "!$test"]
          allow: [cell/internal/model, cell/internal/state, cell/internal/safety, cell/internal/sys, cell/internal/chat]
        state:
          <<: *layer
          files: ["**/internal/state/**", "!$test"]
          allow: [cell/internal/state, cell/internal/safety, cell/internal/sys, cell/internal/chat]
        safety:
          <<: *layer
          files: ["**/internal/safety/**", "!$test"]
          allow: [cell/internal/safety, cell/internal/sys, cell/internal/chat]
        sys:
          <<: *layer
          files: ["**/internal/sys/**", "!$test"]
          allow: [cell/internal/sys, cell/internal/chat]
        chat:
          <<: *layer
          files: ["**/internal/chat/**", "!$test"]
          allow: [cell/internal/chat]
        templates:
          list-mode: lax
          files: ["**/cmd/**", "**/internal/**", "!$test"]
          deny:
            - pkg: text/template
              desc: &templates >-
                a template calls methods by name, so the linker keeps every exported method of every type,
                which costs 3 MB of binary and 2 MiB of memory; build HTML with gomponents, as ui/export does
            - pkg: html/template
              desc: *templates
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

run:
  allow-parallel-runners: true
