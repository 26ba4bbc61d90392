# Looking at the destination. A file whose signature is still the one noted in the claim's `seen`
# after the last sync is unchanged, and need not be read.

# A signature starts with two slashes, which no path holds, so a newline in a name is harmless.
if stat -c %i / >/dev/null 2>&1; then
  signature_option=-c signature='//%f %s %u %g %d %Y %Z %i %z|%n'
else
  signature_option=-f signature='//%Xp %z %u %g %d %m %c %i %Fc|%N'
fi
if command -v sha256sum >/dev/null; then sha256=sha256sum; else sha256='shasum -a 256'; fi

# Prints the signature of each path that exists.
signatures() {
  plain stat "$signature_option" "$signature" "$@" 2>/dev/null || :
}

signatures_of_list() {
  plain xargs -0 stat "$signature_option" "$signature" 2>/dev/null || :
}

# Prints the revision that `seen` belongs to, the signatures of folders and changed files, and a count.
survey() {
  : >"$work/now"
  [ "$missing" -eq 0 ] && [ -s "$claim/seen" ] && [ -s "$claim/paths" ] || return 0
  signatures_of_list <"$claim/paths" | tee "$work/now" | plain awk '
    NR == 1 { print }
    NR == FNR { seen[$0]; next }
    /^\/\// { count++; shown = /^\/\/4/ || !($0 in seen) }
    shown
    END { print count + 0 }' "$claim/seen" -
}

# In the background, so that the manifest travels meanwhile.
start_survey() {
  survey >"$work/survey" 3<&- &
  surveyor=$!
}

finish_survey() {
  wait "$surveyor"
  cat "$work/survey"
}

# Prints the destination's signature, then the system's mounts.
print_mounts() {
  signatures .
  cat /proc/self/mounts 2>/dev/null || :
}

inspect() {
  signatures "$@" | tee -a "$work/now"
}

inspect_content() {
  find "$@" -mindepth 1 -print0 | signatures_of_list | tee -a "$work/now"
}

hash_files() {
  plain $sha256 "$@" 2>/dev/null || :
}

# For a name that sha256sum would print escaped.
hash_one_file() {
  $sha256 2>/dev/null <"$1" || :
}

print_links() {
  for link; do
    readlink -n "$link" || :
    printf '\000'
  done
}

# Stops if a path that is about to be replaced is not as the runner saw it.
require_unchanged() {
  signatures "$@" >"$work/again"
  [ -s "$work/again" ] || return 0
  changed=$(plain awk '
    NR == FNR { if (/^\/\/[^4]/) again[$0]; next }
    $0 in again { delete again[$0] }
    END { for (line in again) { sub(/^[^|]*\|\.\//, "", line); print line; exit } }' "$work/again" "$work/now")
  [ -z "$changed" ] || fail "$changed changed on the host during the sync. Apply again."
}

# Notes the files just placed, unless someone has written to them since.
note_placed() {
  signatures "$@" | plain awk -v time="$file_time" '/^\/\// { kept = !/^\/\/8/ || $6 == time } kept' >>"$work/now"
}

# Where the clock counts whole seconds, a recent signature would survive another edit.
write_seen() {
  plain awk -v revision="$1" -v recent=$((started - 2)) '
    BEGIN { print revision }
    /^\/\/[^4]/ && !(/\.000000000[ |]/ && $7 >= recent)' "$work/now" >"$work/seen"
  install seen
}
