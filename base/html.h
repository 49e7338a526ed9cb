// Pages that are one file: they load nothing, run no script, and follow the reader's choice of light or dark.
#pragma once

#include <string>
#include <string_view>

namespace cudump::html {

// Every string that is not the page's own must pass through here.
std::string escaped(std::string_view text);

// All that comes before the body. `style` is the CSS that the page adds to what all pages share.
std::string page_start(std::string_view title, std::string_view style);

}  // namespace cudump::html
