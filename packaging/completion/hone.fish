# Completion for fish: offers what `hone --complete WORDS...` prints.

function __hone_offer
    set --local words (commandline --current-process --cut-at-cursor --tokenize)
    set --local typed (commandline --current-token --cut-at-cursor)
    for line in (command hone --complete $words[2..] "$typed" 2>/dev/null)
        if test "$line" = :files
            set --local settled (string match --regex -- '^.*=' "$typed")
            set --local path (string replace --regex -- '^.*=' '' "$typed")
            printf '%s\n' "$settled"(__fish_complete_path "$path")
        else
            printf '%s\n' $line
        end
    end
end

complete --command hone --no-files --arguments '(__hone_offer)'
