#!/bin/sh
# Unpacks Debian's Prometheus server and promtool into .tools/prometheus, for the
# tests, unless version 2 of both is already there or on PATH. The tests get
# Prometheus 3's engine as a Go module. It installs no service.
set -eu

bin=$(cd "$(dirname "$0")/.." && pwd)/.tools/prometheus/bin
PATH=$bin:$PATH

is_version_2() { "$1" --version 2>&1 | grep -q 'version 2\.'; }

if ! is_version_2 prometheus || ! is_version_2 promtool; then
	command -v apt-get >/dev/null || {
		echo "Put prometheus and promtool, version 2, on PATH: https://prometheus.io/download/" >&2
		exit 1
	}
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	# Some releases have promtool in a package of its own.
	download() {
		apt-get download -qq prometheus &&
			if apt-cache show promtool 2>/dev/null | grep -q '^Package: promtool'; then apt-get download -qq promtool; fi
	}
	download || { apt-get update -qq && download; }
	for package in ./*.deb; do
		dpkg-deb --extract "$package" files
	done
	mkdir -p "$bin"
	cp files/usr/bin/prometheus files/usr/bin/promtool "$bin"
fi

echo "The tests will find prometheus and promtool."
