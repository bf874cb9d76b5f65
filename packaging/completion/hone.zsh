#compdef hone
# Completion for zsh: offers what `hone --complete WORDS...` prints.

local line word result=1
local -a whole unfinished
for line in "${(@f)$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)}"; do
    word=${line%%$'\t'*}
    line=${word//:/\\:}:${line#*$'\t'}
    case $word in
    '') ;;
    :files) compset -P '*='; _files && result=0 ;;
    *=) unfinished+=("${line%:}") ;;
    *) whole+=("${line%:}") ;;
    esac
done
_describe hone whole -- unfinished -S '' && result=0
return result
