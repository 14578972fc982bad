version: 2
project_name: cell
dist: dist/release # --clean empties it, and dist/test is not ours

before:
  hooks:
    - go run -trimpath ./dev/manual dist/share

builds:
  - main: ./cmd/cell
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - README.zh.md
      - CONTRIBUTING.md
      - docs/*
      - examples/*
      - { src: dist/share/cell.1.gz, dst: man, strip_parent: true }
      - { src: dist/share/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: terminal coding agent
    maintainer: The cell authors
    license: MIT
    section: devel
    recommends: [ca-certificates, git]
    scripts:
      postinstall: packaging/postinst
      postremove: packaging/postrm
    contents:
      - { src: packaging/apparmor-profile, dst: /usr/share/cell/apparmor-profile }
      - { src: LICENSE, dst: /usr/share/doc/cell/copyright }
      - { src: README.md, dst: /usr/share/doc/cell/README.md }
      - { src: README.zh.md, dst: /usr/share/doc/cell/README.zh.md }
      - { src: CONTRIBUTING.md, dst: /usr/share/doc/cell/CONTRIBUTING.md }
      - { src: docs/*, dst: /usr/share/doc/cell/docs }
      - { src: examples/*, dst: /usr/share/doc/cell/examples }
      - { src: dist/share/cell.1.gz, dst: /usr/share/man/man1/cell.1.gz }
      - { src: dist/share/completions/cell.bash, dst: /usr/share/bash-completion/completions/cell }
      - { src: dist/share/completions/_cell, dst: /usr/share/zsh/vendor-completions/_cell }
      - { src: dist/share/completions/cell.fish, dst: /usr/share/fish/vendor_completions.d/cell.fish }

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .CommitTimestamp }}.g{{ .ShortCommit }}"

release:
  disable: true # the files are built, and published nowhere
