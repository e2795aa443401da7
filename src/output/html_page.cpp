#include "output/html_page.h"

#include "base/base64.h"
#include "base/digest.h"
#include "base/escape.h"

#include <embedded/page_css.h>
#include <embedded/page_js.h>

namespace r2rscope {
namespace {

/// The source by which a policy allows one script: its SHA-256 in base 64.
void print_script_source(Text& out, std::string_view script) {
  const std::vector<uint8_t> bytes(script.begin(), script.end());
  out << " 'sha256-" << Base64{digest_of(DigestKind::sha256, bytes)} << '\'';
}

template <class Visit> void for_each_script(const HtmlPage& page, const Visit& visit) {
  visit(embedded::page_js);
  for (const std::string_view script : page.scripts) {
    visit(script);
  }
}

} // namespace

Text& operator<<(Text& out, HtmlText text) {
  for (const char byte : concat(Escaped{text.text})) {
    switch (byte) {
    case '&': out << "&amp;"; break;
    case '<': out << "&lt;"; break;
    case '>': out << "&gt;"; break;
    case '"': out << "&quot;"; break;
    case '\'': out << "&#39;"; break;
    default: out << byte;
    }
  }
  return out;
}

void print_page_start(Text& out, const HtmlPage& page) {
  out << "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri 'none'; "
         "form-action 'none'; style-src 'unsafe-inline'; script-src";
  for_each_script(page, [&](std::string_view script) { print_script_source(out, script); });
  out << "\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>"
      << HtmlText{page.title} << "</title>\n<style>\n"
      << embedded::page_css;
  for (const std::string_view style : page.styles) {
    out << style;
  }
  out << "</style>\n</head>\n<body>\n";
}

void print_page_end(Text& out, const HtmlPage& page) {
  for_each_script(page, [&](std::string_view script) { out << "<script>" << script << "</script>\n"; });
  out << "</body>\n</html>\n";
}

PageOutput::PageOutput(Output& output, const HtmlPage& page) : output_(output), page_(page) {
  print_page_start(buffer_, page_);
  buffer_ << "<noscript>This page needs JavaScript.</noscript>\n<script type=\"application/json\" id=\"data\">";
  output_.write(buffer_.view());
}

void PageOutput::write(std::string_view json) {
  // Only a `<` can end a script element or change how it is read, and JSON has one only in a string.
  buffer_.clear();
  for (size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
    buffer_ << json.substr(0, at) << "\\u003c";
    json.remove_prefix(at + 1);
  }
  output_.write((buffer_ << json).view());
}

void PageOutput::finish() {
  buffer_.clear();
  print_page_end(buffer_ << "</script>\n", page_);
  output_.write(buffer_.view());
}

} // namespace r2rscope
