#!/bin/sh
# Fails on a break of the last release's API that CHANGELOG.md does not name.
#
#	check-api.sh APIDIFF
set -eu

apidiff=$1
release=1d02f78
module=github.com/coplan/coplan

cd "$(dirname "$0")/.."
if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
	echo "The API was not compared: this checkout lacks commit $release."
	exit 0
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# compare runs apidiff, and shows its log only if it fails.
compare() {
	"$apidiff" "$@" 2>"$work/log" || { cat "$work/log" >&2 && false; }
}

git archive $release | tar -x -C "$work"
(cd "$work" && compare -m -w module.api $module && compare -w root.api $module)
compare -m -incompatible "$work/module.api" $module >"$work/changes"

# apidiff does not follow an alias into another package. So the members of the root's aliases
# are compared there, and a type that differs only in its package's name has not changed.
sed -n 's/^[[:space:]]*\(type \)\{0,1\}\([A-Z][A-Za-z]*\) = \([a-z]*\)\.\2$/\3 \2/p' ./*.go >"$work/aliases"
for package in $(cut -d' ' -f1 "$work/aliases" | sort -u); do
	types=$(sed -n "s/^$package //p" "$work/aliases" | paste -sd'|' -)
	compare -incompatible "$work/root.api" "$module/$package" >"$work/members"
	grep -E "^- \(?\*?($types)\)?\." "$work/members" >>"$work/changes" || true
done
sed -e "s#$module/[a-z/]*\.##g" -e '/: changed from \(.*\) to \1$/d' "$work/changes" |
	sed -e 's/^- \([^:]*\):.*/\1/' -e 's#.*/##' -e 's/[(*)]//g' | sort -u >"$work/breaks"

status=0
while read -r name; do
	if ! grep -qF "\`$name\`" CHANGELOG.md; then
		echo "$name breaks programs written against $release, and CHANGELOG.md does not name it." >&2
		status=1
	fi
done <"$work/breaks"
exit $status
