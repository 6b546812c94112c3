#!/bin/sh
# Builds an archive of the three commands for each OS/ARCH named, and their
# checksums. VERSION names the release; by default git describes the commit.
#
#	dist.sh FOLDER OS/ARCH...
set -eu

mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

for platform; do
	os=${platform%/*}
	arch=${platform#*/}
	name=coplan-$version-$os-$arch
	mkdir "$stage/$name"
	for module in . frontends; do
		CGO_ENABLED=0 GOOS=$os GOARCH=$arch go -C $module build -trimpath -buildvcs=false -o "$stage/$name" \
			-ldflags "-s -w -X github.com/coplan/coplan/cmd/cli.release=$version" ./cmd/...
	done
	cp -R README.md CHANGELOG.md docs examples schemas "$stage/$name"
	if [ "$os" = windows ]; then
		(cd "$stage" && zip -qr "$name.zip" "$name")
	else
		tar -C "$stage" -czf "$stage/$name.tar.gz" "$name"
	fi
	rm -r "${stage:?}/$name"
done

cd "$stage"
if command -v sha256sum >/dev/null; then
	sha256sum coplan-* >SHA256SUMS
else
	shasum -a 256 coplan-* >SHA256SUMS
fi
mv coplan-* SHA256SUMS "$out"
cat "$out/SHA256SUMS"
