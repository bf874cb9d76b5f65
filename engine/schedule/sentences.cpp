#include "engine/schedule/sentences.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace hone {

std::string filledIn(std::string_view sentence, const Blanks& blanks) {
    const auto isLetter = [](char c) { return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); };
    std::string text;
    bool afterOne = false;
    while (!sentence.empty()) {
        const auto length = std::ranges::find_if_not(sentence, isLetter) - sentence.begin();
        std::string_view word = sentence.substr(0, std::max<std::size_t>(length, 1));
        sentence.remove_prefix(word.size());
        const auto blank = blanks.find(word);
        if (blank != blanks.end())
            word = blank->second;
        else if (afterOne && word.size() > 3 && word.ends_with('s'))
            word.remove_suffix(1);
        afterOne = blank != blanks.end() ? word == "1" : afterOne && word == " ";
        text += word;
    }
    return text;
}

std::string sentenceOfLine(std::string_view line) {
    std::istringstream words{std::string(line.substr(0, line.find('#')))};
    std::string name;
    words >> name;
    const std::vector<TransformUsage> usages = transformUsages();
    const auto usage = std::ranges::find(usages, name, &TransformUsage::name);
    if (usage == usages.end())
        return {};
    Blanks blanks;
    std::string stage; // That of the first axis or loop, for a step that names none itself.
    for (const std::string_view kind : usage->arguments) {
        std::string word;
        if (!(words >> word))
            break;
        if (stage.empty() && word.find('.') != std::string::npos)
            stage = word.substr(0, word.find('.'));
        if (std::ranges::count(usage->arguments, kind) == 1)
            blanks.emplace(kind, word);
    }
    if (!stage.empty())
        blanks.emplace("STAGE", stage);
    return filledIn(sentenceOfStep(name), blanks);
}

std::string usageText(const TransformUsage& usage) {
    return fmt::format("{}{}{}", usage.name, usage.arguments.empty() ? "" : " ",
                       fmt::join(usage.arguments, " "));
}

} // namespace hone
