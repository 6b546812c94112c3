#!/bin/sh
# Installs from conda-forge, into .tools/solvers, the solvers that the tests use
# and that are not already there or on PATH. Running it again changes nothing.
set -eu

prefix=$(cd "$(dirname "$0")/.." && pwd)/.tools/solvers

missing=
for pair in highs:highs cbc:coin-or-cbc scip:scip lp_solve:lp_solve glpsol:glpk; do
	program=${pair%:*}
	if [ ! -x "$prefix/bin/$program" ] && ! command -v "$program" >/dev/null; then
		missing="$missing ${pair#*:}"
	fi
done

if [ -n "$missing" ]; then
	installer=$(command -v micromamba || command -v mamba || command -v conda) || {
		cat >&2 <<-END
			Missing:$missing
			They come from conda-forge, which needs micromamba, mamba or conda on PATH:
			https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
			Debian has some of them: apt-get install coinor-cbc lp-solve glpk-utils
			coplan also works without any of them, on its built-in solver.
		END
		exit 1
	}
	verb=create
	[ -d "$prefix/conda-meta" ] && verb=install
	mkdir -p "$(dirname "$prefix")"
	# shellcheck disable=SC2086 # one word per package
	"$installer" "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge $missing
fi

echo "The tests will find highs, cbc, scip, lp_solve and glpsol."
if [ -d "$prefix/bin" ]; then
	echo "For the coplan command: export PATH=\"$prefix/bin:\$PATH\""
fi
