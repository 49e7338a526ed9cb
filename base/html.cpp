#include "base/html.h"

#include <fmt/core.h>

namespace cudump::html {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --page: #fff; --text: #1d232a; --faint: #5c6672; --line: #d5dae0; --panel: #f4f6f8;
  --warn: #fff3c9; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161b; --text: #e2e7ec; --faint: #9aa5b1; --line: #333c46; --panel: #1b2129; --warn: #453a12; }
}
body { margin: 0 auto; padding: 1rem 1.5rem 3rem; max-width: 110rem; background: var(--page); color: var(--text);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.35rem; }
h2 { font-size: 1.1rem; margin: 1.6rem 0 .5rem; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; border: 1px solid var(--line); }
th { background: var(--panel); text-align: left; font-size: 13px; }
th, td { padding: .2rem .5rem; vertical-align: top; }
td { font: 13px/1.45 ui-monospace, monospace; border-top: 1px solid var(--line); white-space: pre-wrap; }
th.number { width: 6.5em; }
.number { text-align: right; }
.note { color: var(--faint); }
.warning { background: var(--warn); padding: .5rem .75rem; })";

}  // namespace

std::string escaped(std::string_view text) {
  std::string out;
  for (const char byte : text) {
    if (std::string_view("<>&\"'").find(byte) == std::string_view::npos)
      out += byte;
    else
      out += fmt::format("&#{};", static_cast<int>(byte));
  }
  return out;
}

std::string page_start(std::string_view title, std::string_view style) {
  return fmt::format("{}{}</style>\n<title>{}</title>\n", head, style, escaped(title));
}

}  // namespace cudump::html
