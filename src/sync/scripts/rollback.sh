# Bringing the previous files back. These functions assume nothing about how far a change has got, or about
# what a service has written since, and never follow a link. Their paths start with `./`.

# Succeeds if only real folders lead to the path.
is_reachable() {
  above=${1%/*}
  while [ "$above" != . ]; do
    [ -d "$above" ] && [ ! -L "$above" ] || return 1
    above=${above%/*}
  done
}

is_real_file() {
  [ -f "$1" ] && [ ! -L "$1" ] && is_reachable "$1"
}

is_real_folder() {
  [ -d "$1" ] && is_reachable "$1/"
}

is_file_or_link() {
  { [ -L "$1" ] || [ -f "$1" ]; } && is_reachable "$1"
}

# The copies exist for as long as a change has neither passed its check nor been rolled back.
has_rollback_copies() {
  [ -d "$claim/rollback" ]
}

# In one rename. They are deleted with the work folder.
drop_rollback_copies() {
  ! has_rollback_copies || mv "$claim/rollback" "$work/"
}

# Release 0.1.0 kept the copies of all syncs in the one folder `undo`.
adopt_old_copies() {
  mkdir -p "$claim/rollback"
  [ ! -d "$claim/undo" ] || mv "$claim/undo" "$claim/rollback/$1"
}

open_folders() {
  for folder; do
    ! is_real_folder "$folder" || { [ -w "$folder" ] && [ -x "$folder" ]; } || chmod u+rwx "$folder"
  done
}

# Arguments: the folder for saved copies, then paths. Saves each file or link that holds neither what was
# there before nor what we placed. Whatever cannot be hashed counts as such.
save_unknown_content() {
  saved=$1 files=0
  shift
  for path; do
    ! is_real_file "$path" || files=$((files + 1))
  done
  verdicts=$(select_paths is_real_file "$@" | plain xargs -0 -r $sha256 2>/dev/null | judge_hashes)
  [ "${#verdicts}" = "$files" ] || verdicts=''
  for path; do
    is_file_or_link "$path" || continue
    if [ -L "$path" ]; then
      verdict=$(readlink -n "$path" | $sha256 | judge_hashes)
    else
      verdict=$verdicts verdicts=${verdicts#?}
    fi
    case $verdict in k*) ;; *) save_stranger "$saved" "$path" ;; esac
  done
}

# Prints a letter for each line of sha256sum: k if the hash is known, and u if not.
judge_hashes() {
  plain awk '
    NR == FNR { known[$0]; next }
    { sub(/^\\/, "") }
    length($1) == 64 { printf "%s", (substr($1, 1, 20) in known) ? "k" : "u" }' "$work/known-content" -
}

save_stranger() {
  save_files "$1" "$2"
  printf '%s\n' "Saved ${2#./}, which someone else has written, in $1"
}

remove_files() {
  select_paths is_file_or_link "$@" | xargs -0 -r rm -f
}

# Takes the deepest first. A folder that holds other people's files stays.
remove_added_folders() {
  for folder; do
    ! is_real_folder "$folder" || remove_empty_folders "$folder"
  done
}

# Arguments: the folder for saved copies, then paths at which a file or link is about to return.
clear_folders() {
  saved=$1
  shift
  for folder; do
    is_real_folder "$folder" || continue
    is_empty "$folder" || save_stranger "$saved" "$folder"
    remove_tree "$folder"
    [ ! -e "$folder" ] || fail "Cannot remove ${folder#./}."
  done
}

# Takes the outermost first.
restore_folders() {
  for folder; do
    is_real_folder "$folder" || {
      rm -f "$folder"
      mkdir -m 755 "$folder"
    }
  done
}

require_files() {
  for path; do
    is_real_file "$path" || fail "${path#./} is no longer a file."
  done
}
