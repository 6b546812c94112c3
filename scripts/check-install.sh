#!/bin/sh
# Installs coplan as its users do, outside the checkout, and runs it: from this
# platform's archive, and with go install from a git repository.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
module=github.com/coplan/coplan
version=v0.0.1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# prints TEXT COMMAND... fails unless the command succeeds and prints TEXT.
prints() {
	text=$1
	shift
	"$@" >"$work/output"
	if ! grep -F "$text" "$work/output"; then
		echo "$*: expected \"$text\" in:" >&2
		cat "$work/output" >&2
		exit 1
	fi
}

VERSION=$version sh "$root/scripts/dist.sh" . "$(go env GOOS)/$(go env GOARCH)"
sha256sum -c SHA256SUMS
tar -xzf coplan-*.tar.gz
cd coplan-*/
for command in coplan coplan-promql coplan-sql; do
	prints "$command $version" "./$command" version
done
prints '"status": "optimal"' ./coplan select examples/running/memo.json --json
prints '"status": "optimal"' ./coplan-promql plan examples/promql/workload.yaml --json
prints '"status": "optimal"' ./coplan-sql plan examples/sql/reports.sql --json \
	--schema examples/sql/schema.sql --stats examples/sql/stats.json

# The repository is made from the files as they are, committed or not.
snapshot() {
	git -C "$root" --git-dir="$work/repository" --work-tree=. -c user.name=check -c user.email= \
		-c commit.gpgSign=false -c tag.gpgSign=false "$@"
}
git init --quiet --bare "$work/repository"
snapshot add --all
snapshot commit --quiet --message snapshot
snapshot tag $version

# git reads the module's URL from that repository, and can reach no other. The
# made-up version stays out of the real module cache, which serves the dependencies.
proxies=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1 \
	GIT_CONFIG_KEY_0="url.file://$work/repository.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
	GOPRIVATE=${module%/*} GOPROXY=$proxies GOMODCACHE="$work/modules" GOBIN="$work/bin" CGO_ENABLED=0 \
	go install -trimpath -modcacherw "$module/cmd/coplan@latest"
prints "coplan $version" "$work/bin/coplan" version
prints '"status": "optimal"' "$work/bin/coplan" select examples/running/memo.json --json
