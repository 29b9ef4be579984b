#!/usr/bin/env bash
# Runs the tests that the build tag "peers" adds, and none of the others.
set -euo pipefail
cd "$(dirname "$0")/.."

# `make lint` runs vet, which takes minutes on Elastic's client.
list_tests() { go test -vet=off "$@" -list '^Test' | grep '^Test' | sort || true; }

# One package at a time, since each starts a Java server or a browser.
for dir in $(grep -rl --include='*_test.go' '^//go:build.*peers' . | xargs -n1 dirname | sort -u); do
	added=$(comm -13 <(list_tests "$dir" 2>/dev/null) <(list_tests -tags peers "$dir") | paste -sd '|' -)
	: "${added:?the tag adds no test to $dir}"
	go test -vet=off -count=1 -timeout 20m -tags peers -run "^($added)\$" "$dir"
done
