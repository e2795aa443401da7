# shellcheck shell=bash
# Completion of r2rscope's commands, options and method names, for bash.

_r2rscope() {
  local words=() word candidate
  # Words come as they were typed. They are unquoted without being run.
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    # shellcheck disable=SC2162
    IFS= read word <<<"${word//[\"\']/}"
    [[ $word == = ]] || words+=("${word/#\~\//$HOME/}")
  done
  COMPREPLY=()
  while IFS= read -r candidate; do
    printf -v candidate %q "$candidate"
    COMPREPLY+=("$candidate")
  done < <("${words[0]}" complete "${words[@]:1}" 2>/dev/null)
  if [[ ${#COMPREPLY[@]} -eq 1 && ${COMPREPLY[0]} == *. ]]; then
    compopt -o nospace
  fi
}

complete -o default -F _r2rscope r2rscope
