#!/bin/sh
# Installs Debian's Chromium for the test of the HTML page, unless chromium is on
# PATH. It needs many system libraries, so it cannot go into .tools.
set -eu

if ! command -v chromium >/dev/null; then
	if ! command -v apt-get >/dev/null || [ "$(id -u)" != 0 ]; then
		echo "Put Chromium on PATH as chromium. On Debian: sudo apt-get install chromium" >&2
		exit 1
	fi
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
fi

echo "The tests will find chromium."
