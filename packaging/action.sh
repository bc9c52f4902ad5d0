#!/usr/bin/env bash
# The body of action.yml: each variable OPTION_SOME_NAME that is not empty becomes --some-name.
set -euo pipefail

if [[ -n ${TARBALL:-} ]]; then
  folder=$(mktemp -d -p "$RUNNER_TEMP")
  curl --fail --silent --show-error --location --url "$TARBALL" | tar -xz -C "$folder" --strip-components=1
  PATH=$folder/bin:$PATH
fi

options=()
for variable in "${!OPTION_@}"; do
  name=${variable#OPTION_}
  name=${name//_/-}
  [[ -z ${!variable} ]] || options+=("--${name,,}=${!variable}")
done
exec rowcast check --format github "${options[@]}"
