#!/bin/sh
# Usage: hook.sh REQUIREMENT MODULE VARIABLE PATTERN...
# Starting uv costs more than an idle hook may, so first rule out the events that cannot concern the tool.
# It is in use where VARIABLE is set, or where a PATTERN matches in the folder or one above it.
requirement=$1 module=$2 variable=$3
shift 3
event=$(cat)

has_a_match() {
    folder=$1
    shift
    while :; do
        for pattern; do
            for path in "$folder"/$pattern; do
                [ ! -e "$path" ] || return 0
            done
        done
        [ "$folder" != "${folder%/*}" ] || return 1
        folder=${folder%/*}
    done
}

case $event in
    *'"PostToolUse"'*) case $event in *"$1"*) ;; *) exit 0 ;; esac ;;
    *) has_a_match "$PWD" "$@" || has_a_match "${CLAUDE_PROJECT_DIR:-$PWD}" "$@" || printenv "$variable" >/dev/null || exit 0 ;;
esac
# The same Pythons as the server, so that both use one environment.
printf %s "$event" | uv tool run --quiet --python '>=3.11,<3.15' --from "$requirement" python -I -m "$module"
exit 0
