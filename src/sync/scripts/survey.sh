# Looking at the destination. A file whose signature is still the one noted in the claim's `seen`
# after the last sync is unchanged, and need not be read.

# A signature starts with two slashes, which no path holds, so a newline in a name is harmless.
if [ -e /proc/self/stat ] || stat -c %i / >/dev/null 2>&1; then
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

# A long list of paths comes in two halves, for two processes.
signatures_of_claim() {
  if [ -s "$claim/more-paths" ]; then signatures_of_list <"$claim/more-paths" >"$work/more" & fi
  signatures_of_list <"$claim/paths"
  wait
  [ ! -e "$work/more" ] || cat "$work/more"
}

# Prints the signatures of folders and changed files, the revision that `seen` belongs to, and a count.
# `seen` is the last session's `now`: its starting time, its survey, later signatures, and the revision.
# So the two mostly run in step, and only the lines that differ have to be remembered.
survey() {
  echo "$started" >"$work/now"
  [ "$missing" -eq 0 ] && [ -s "$claim/seen" ] && [ -s "$claim/paths" ] || return 0
  signatures_of_claim | SEEN=$claim/seen NOW=$work/now plain awk '
    function remember(line) { elsewhere[line]; last_seen = line }
    BEGIN { seen = ENVIRON["SEEN"]; now = ENVIRON["NOW"]; getline noted_at <seen }
    {
      print >>now
      if ((getline old <seen) <= 0) old = ""; else if (old != $0) remember(old)
    }
    # The rest of a name that holds a newline.
    !/^\/\// { if (suspect) rest[suspects] = rest[suspects] "\n" $0; next }
    {
      count++
      # Where the clock counts whole seconds, a recent signature would survive another edit.
      distrusted = /^\/\/4/ || index($0, ".000000000") && $7 >= noted_at - 2
      suspect = distrusted || old != $0
      if (suspect) { lines[++suspects] = $0; shown[suspects] = distrusted }
    }
    END {
      while ((getline old <seen) > 0) remember(old)
      for (at = 1; at <= suspects; at++) if (shown[at] || !(lines[at] in elsewhere)) print lines[at] rest[at]
      print last_seen, count + 0
    }'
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

# Prints "empty" if a first sync has nothing to look at.
note_emptiness() {
  [ -e "$claim/manifest" ] || { [ "$missing" -eq 0 ] && ! holds_only_the_stage; } || was_empty=empty
  echo "$was_empty"
}

holds_only_the_stage() {
  [ -r . ] || return 1
  for name in .[!.]* ..?* *; do
    [ "$destination/$name" = "$stage" ] || { [ ! -e "$name" ] && [ ! -L "$name" ]; } || return 1
  done
}
