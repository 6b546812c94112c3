#!/bin/sh
# Unpacks Debian's Prometheus server and promtool into .tools/prometheus, for the
# tests, unless both are already there or on PATH. It installs no service.
set -eu

bin=$(cd "$(dirname "$0")/.." && pwd)/.tools/prometheus/bin
PATH=$bin:$PATH

if ! command -v prometheus >/dev/null || ! command -v promtool >/dev/null; then
	command -v apt-get >/dev/null || {
		echo "Put prometheus and promtool on PATH: https://prometheus.io/download/" >&2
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
