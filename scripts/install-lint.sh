#!/bin/sh
# Installs golangci-lint into .tools/lint: conda-forge's build, or else from source.
set -eu

version=2.12.2
prefix=$(cd "$(dirname "$0")/.." && pwd)/.tools/lint
mkdir -p "$(dirname "$prefix")"

if installer=$(command -v micromamba || command -v mamba || command -v conda); then
	"$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "golangci-lint=$version"
else
	GOBIN=$prefix/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
fi
