#!/bin/sh
# Usage: hook.sh REQUIREMENT MODULE NAME VARIABLE
# Starting uv costs more than an idle hook may, so first rule out the events that cannot be about NAME.
event=$(cat)

at_or_above() {
    folder=$2
    while [ ! -e "$folder/$1" ]; do
        [ "$folder" != "${folder%/*}" ] || return 1
        folder=${folder%/*}
    done
}

case $event in
    *'"PostToolUse"'*) case $event in *"$3"*) ;; *) exit 0 ;; esac ;;
    *) at_or_above "$3" "$PWD" || at_or_above "$3" "${CLAUDE_PROJECT_DIR:-$PWD}" || printenv "$4" >/dev/null || exit 0 ;;
esac
# The same Pythons as the server, so that both use one environment.
printf %s "$event" | uv tool run --quiet --python '>=3.11,<3.15' --from "$1" python -I -m "$2"
exit 0
