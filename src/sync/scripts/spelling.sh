# For disks that take two spellings for one name.

# Prints how many of the paths their folders list under exactly that name.
count_listed() {
  listed=0
  for path; do
    for name in "${path%/*}"/.[!.]* "${path%/*}"/..?* "${path%/*}"/*; do
      [ "$name" != "$path" ] || listed=$((listed + 1))
    done
  done
  echo "$listed"
}

# By way of a third name, since mv refuses to move a file onto itself.
respell() {
  mv "$1" "$1.groundwork-$$"
  mv "$1.groundwork-$$" "$2"
}

# Arguments: two names, and what to say if they are one.
require_distinct() {
  mkdir "$stage/names"
  : >"$stage/names/$1"
  [ ! -e "$stage/names/$2" ] || fail "$3"
  rm -r "$stage/names"
}
