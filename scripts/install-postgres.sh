#!/bin/sh
# Installs a PostgreSQL server for the tests, unless they can find one already:
# from conda-forge into .tools/postgres, or else Debian's package. The tests start
# and stop it themselves.
set -eu

prefix=$(cd "$(dirname "$0")/.." && pwd)/.tools/postgres

found() {
	command -v initdb >/dev/null && return
	for initdb in "$prefix/bin/initdb" /usr/lib/postgresql/*/bin/initdb; do
		[ -x "$initdb" ] && return
	done
	return 1
}

debian() {
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql-common
	# The package would otherwise create and start a server of its own.
	mkdir -p /etc/postgresql-common/createcluster.d
	echo "create_main_cluster = false" >/etc/postgresql-common/createcluster.d/coplan-tests.conf
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql
	rm /etc/postgresql-common/createcluster.d/coplan-tests.conf
}

if found; then
	:
elif [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
	# Root's tests run the server as another user, who may be unable to read .tools.
	debian
elif installer=$(command -v micromamba || command -v mamba || command -v conda); then
	mkdir -p "$(dirname "$prefix")"
	"$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge postgresql
else
	echo "Put initdb and postgres (14 or later) on PATH: https://www.postgresql.org/download/" >&2
	exit 1
fi

echo "The tests will find PostgreSQL."
