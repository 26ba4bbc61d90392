# Finding what `purge` may match.

# Arguments: a depth or '', then paths. Prints the names inside those that are folders, each ended by a NUL.
list_names() {
  depth=$1
  shift
  for folder; do
    [ -d "$folder" ] && [ ! -L "$folder" ] || continue
    find "$folder" -mindepth 1 ${depth:+-maxdepth "$depth"} -print0 ||
      fail "purge cannot list all of $destination${folder#.}. Narrow its patterns, or use sudo."
  done
}
