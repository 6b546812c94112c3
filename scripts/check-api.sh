#!/bin/sh
# Fails if a program written against the last release would no longer compile.
#
#	check-api.sh APIDIFF
set -eu

apidiff=$1
release=4721315
module=github.com/coplan/coplan
# What that release left out of its API.
unpromised='^- (\./|package '$module'/)(contexts|formulation|costterms|decode)[.:]|^- \./cost\.\(?\*?Formula\)?\.Bill:'
# apidiff lists the methods that contexts.Space and formulation.Model embedded under their own package.
embedded='^- \./internal/judge\..*, method set of \*(Space|Model): removed$'

cd "$(dirname "$0")/.."
if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
	echo "The API was not compared: this checkout lacks commit $release."
	exit 0
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# compare runs apidiff, and shows its log only if it fails.
compare() {
	"$apidiff" -m "$@" 2>"$work/log" || { cat "$work/log" >&2 && false; }
}

git archive $release | tar -x -C "$work"
(cd "$work" && compare -w released.api $module)
compare -incompatible "$work/released.api" $module >"$work/changes"
if grep -Ev -e "$unpromised" -e "$embedded" "$work/changes"; then
	echo "These changes break programs written against $release." >&2
	exit 1
fi
echo "The API is compatible with $release."
