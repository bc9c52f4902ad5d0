#!/usr/bin/env bash
# tarball.sh BUILD: packs the program with every library that it needs but glibc, and with their licences.
set -euo pipefail
build=$1
name=rowcast-$("$build/rowcast" --version | cut -d' ' -f2)-linux-$(uname -m)
root=$build/$name
private=$root/lib/rowcast

rm -rf "$root"
cmake --install "$build" --component program --strip --prefix "$root" >/dev/null
mkdir -p "$private"
mv "$root/bin/rowcast" "$private"
# MySQL 8's default authentication is a plugin of the client library.
cp -r "$(mariadb_config --plugindir)" "$private/plugin"

ldd "$private/rowcast" | awk '/=>/ { print $1, $3 }' | while read -r library path; do
  package=$(dpkg -S "*$(realpath "$path" | sed 's|^/usr||')" | cut -d: -f1)
  [[ $package != libc6 ]] || continue
  cp "$path" "$private/$library"
  cp "/usr/share/doc/$package/copyright" "$root/share/doc/rowcast/copyright.$package"
done

cat >"$root/bin/rowcast" <<'SCRIPT'
#!/bin/sh
private=$(dirname "$(readlink -f "$0")")/../lib/rowcast
LD_LIBRARY_PATH=$private MARIADB_PLUGIN_DIR=$private/plugin exec "$private/rowcast" "$@"
SCRIPT
chmod +x "$root/bin/rowcast"
tar -C "$build" --owner=0 --group=0 -czf "$root.tar.gz" "$name"
rm -rf "$root"
echo "$root.tar.gz"
