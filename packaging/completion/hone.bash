# shellcheck shell=bash disable=SC2154 # _init_completion sets `words`, `cword` and `prev`.
# Completion for bash, with the bash-completion package.

# Offers what `hone --complete WORDS...` prints.
_hone_offer() {
    local word
    # Readline replaces only what follows the last = or :.
    local settled=${cur%"${cur##*[=:]}"}
    while IFS=$'\t' read -r word _; do
        if [[ $word == :files ]]; then
            cur=${cur#"$settled"} _filedir
        else
            COMPREPLY+=("${word#"$settled"}")
        fi
    done < <("$1" --complete "${@:2}" 2>/dev/null)
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

_hone() {
    local cur prev words cword
    _init_completion -n =: || return
    _hone_offer "${words[0]/#\~\//$HOME/}" "${words[@]:1:cword}"
}

_hone_gui() {
    local cur prev words cword
    _init_completion -n =: || return
    if [[ $cur == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W '--db --help --tune --version' -- "$cur")
    elif [[ $prev == --tune ]]; then
        _hone_offer hone tune "$cur"
    else
        _filedir
    fi
}

complete -F _hone hone
complete -F _hone_gui hone-gui
