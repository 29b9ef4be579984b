#!/usr/bin/env bash
# Builds a tarball for each platform, a .deb for each Linux one, and their checksums.
#
#   VERSION    default: from git
#   PLATFORMS  default: linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
#   DIST       the folder to write to; default: dist
set -euo pipefail
umask 022
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null ||
	echo "0.0.0+git$(git log -1 --format=%cd.%h --date=format:%Y%m%d)")}
version=${version#v}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}
dist=${DIST:-dist}
# With every file dated by the commit, the same commit gives the same archives.
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage/out" "$dist"

# copy_manual FOLDER copies tracked files only, so that no local .env is shipped.
copy_manual() {
	mkdir -p "$1"
	git ls-files -z -- README.md CHANGELOG.md 'LICENSE*' 'NOTICE*' docs configs ':!*.go' ':!configs/compose' |
		tar --null --files-from=- -c | tar -x -C "$1"
}

# build_tarball NAME
build_tarball() {
	copy_manual "$stage/$1"
	tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -c "$1" |
		gzip -n >"$stage/out/$1.tar.gz"
}

# build_deb BINARY ARCHITECTURE
build_deb() {
	local root=$stage/deb-$2
	install -D "$1" "$root/usr/bin/sluice"
	install -D -m 644 configs/systemd/sluice.service "$root/lib/systemd/system/sluice.service"
	install -D -m 600 scripts/dist/environment "$root/etc/sluice/environment"
	# The default data_dir is `data` beside the configuration.
	ln -s /var/lib/sluice "$root/etc/sluice/data"
	copy_manual "$root/usr/share/doc/sluice"

	local size
	size=$(du -sk --apparent-size "$root" | cut -f1)
	install -D -t "$root/DEBIAN" scripts/dist/{postinst,prerm,postrm}
	echo /etc/sluice/environment >"$root/DEBIAN/conffiles"
	# A tilde sorts 1.0.0-rc1 before 1.0.0.
	sed -e "s/@VERSION@/${version/-rc/\~rc}/" -e "s/@ARCHITECTURE@/$2/" -e "s/@SIZE@/$size/" scripts/dist/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group --build "$root" "$stage/out/sluice_${version}_$2.deb" >/dev/null
}

for platform in $platforms; do
	os=${platform%/*} architecture=${platform#*/}
	name=sluice_${version}_${os}_$architecture
	echo "building $name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$architecture \
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/$name/sluice" ./cmd/sluice
	build_tarball "$name"
	if [[ $os == linux ]]; then
		build_deb "$stage/$name/sluice" "$architecture"
	fi
done

(cd "$stage/out" && sha256sum sluice_* >SHA256SUMS)
cp "$stage"/out/* "$dist"
ls -lh "$dist"
