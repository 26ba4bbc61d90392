# Closer looks at the host. The signatures that they see are added to the notes.

inspect() {
  noted signatures "$@"
}

inspect_content() {
  noted plain find "$@" -mindepth 1 -exec stat "$signature_option" "$signature" {} +
}

# Through a file, since the tee of uutils 0.8 takes a pause in a pipe for its end.
noted() {
  "$@" >"$work/inspected"
  tee -a "$work/notes" <"$work/inspected"
}

# Prints the signature of a file whose name is not UTF-8.
print_odd_name() {
  odd=$work/$(printf '\377')
  : >"$odd"
  signatures "$odd"
}

# A file that we may not read has no hash, and so counts as different from ours.
hash_files() {
  plain $sha256 "$@" 2>/dev/null || select_paths is_readable "$@" | plain xargs -0 -r $sha256
}

# For a name that sha256sum would print escaped.
hash_one_file() {
  ! is_readable "$1" || $sha256 <"$1"
}

is_readable() {
  [ -f "$1" ] && [ -r "$1" ]
}

print_links() {
  for link; do
    [ ! -L "$link" ] || readlink -n "$link"
    printf '\000'
  done
}

# Prints the paths directly inside these folders, each ended by a NUL. It does follow links.
print_names() {
  for folder; do
    [ -d "$folder" ] || continue
    [ -r "$folder" ] || fail "Permission denied: cannot list ${folder#./}. Mend that, or use sudo."
    select_paths exists "$folder"/.[!.]* "$folder"/..?* "$folder"/*
  done
}

# Prints when each file was modified, with the fraction of the second.
print_exact_times() {
  if [ "$signature_option" = -c ]; then plain stat -c %y "$@"; else plain stat -f %Fm "$@"; fi
}

# Stops if a path that is about to be replaced is not as the runner saw it.
require_unchanged() {
  [ -z "$was_empty" ] || ! holds_only_the_stage || return 0
  signatures "$@" >"$work/again"
  [ -s "$work/again" ] || return 0
  changed=$(plain awk '
    NR == FNR { if (/^\/\/[^4]/ && !($0 in again)) { again[$0]; left++ }; next }
    $0 in again { delete again[$0]; left-- }
    !left { exit }
    END { for (line in again) { sub(/^[^|]*\|\.\//, "", line); print line; exit } }' "$work/again" \
    "$work/notes" "$work/seen1" "$work/seen2")
  [ -z "$changed" ] || fail "$changed changed on the host during the sync. Apply again."
}

# The signatures of files just placed, unless someone has written to them since. A file that is left out
# is hashed by the next sync.
print_placed() {
  signatures "$@" | plain awk -v time="$file_time" '/^\/\// { kept = !/^\/\/8/ || $6 == time } kept'
}

# Prints the number of each user or group: `number_of user www-data`.
number_of() {
  if [ "$1" = user ]; then
    id -u "$2" 2>/dev/null
  else
    { getent group "$2" 2>/dev/null || cat /etc/group; } |
      awk -F: -v name="$2" '$1 == name { print $3; found = 1; exit } END { exit !found }'
  fi || fail "The host has no $1 named $2."
}
