#include "opvet/report.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings.hpp"
#include "report/document.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace opvet::python {
namespace {

struct Converter {
  nb::object operator()(std::monostate /*null*/) const { return nb::none(); }
  nb::object operator()(const std::string& text) const { return to_python(std::string_view(text)); }
  nb::object operator()(const Value::List& values) const {
    nb::list list;
    for (const Value& value : values) list.append(to_python(value));
    return list;
  }
  nb::object operator()(const Details& fields) const {
    nb::dict dict;
    for (const Field& field : fields) dict[(*this)(field.key)] = to_python(field.value);
    return dict;
  }
  nb::object operator()(auto number) const { return nb::cast(number); }
};

template <class T>
auto text_of(std::string T::* member) {
  return [member](const T& self) { return to_python(std::string_view(self.*member)); };
}

/// What a Report and a Finding have in common.
template <class T>
nb::class_<T> bind_judgement(nb::module_& module, const char* class_name, const char* doc) {
  return nb::class_<T>(module, class_name, doc)
      .def_prop_ro("verdict", [](const T& self) { return name(self.verdict); })
      .def_prop_ro("subject", text_of(&T::subject))
      .def_prop_ro("details", [](const T& self) { return Converter{}(self.details); })
      .def("__getattr__", [class_name](const T& self, const std::string& key) {
        const auto found = std::ranges::find(self.details, key, &Field::key);
        if (found != self.details.end()) return to_python(found->value);
        throw nb::attribute_error((std::string("this ") + class_name + " has no detail '" + key + "'").c_str());
      });
}

/// A method that returns the text, and also writes it if given a path.
auto renderer(std::string (*render)(const Report&)) {
  return [render](const Report& self, const std::optional<std::filesystem::path>& path) {
    const std::string text = render(self);
    if (path) write_file(*path, text);
    return to_python(std::string_view(text));
  };
}

const Format& format_named(std::string_view name) {
  for (const Format* format : file_formats) {
    if (format->name == name) return *format;
  }
  throw nb::value_error("there is no such format");
}

/// For the pytest plugin. A section is an exit code and text.
void bind_sections(nb::module_& module) {
  using Plain = std::pair<int, std::string>;
  module.def("file_formats", [] {
    std::vector<std::pair<std::string_view, std::string_view>> formats;
    formats.reserve(file_formats.size());
    for (const Format* format : file_formats) formats.emplace_back(format->name, format->description);
    return formats;
  });
  module.def("plain_report", [](int code, std::string summary) {
    return Report{.verdict = static_cast<Verdict>(code), .summary = std::move(summary)};
  });
  module.def("render_section", [](std::string_view format, const Report& report, std::string title, bool expected) {
    Section section = format_named(format).section(report, {std::move(title), expected});
    return Plain(exit_code(section.verdict), std::move(section.text));
  });
  module.def("write_sections",
             [](std::string_view format, std::vector<Plain> given, const std::filesystem::path& path) {
               std::vector<Section> sections;
               sections.reserve(given.size());
               for (auto& [code, text] : given) sections.push_back({static_cast<Verdict>(code), std::move(text)});
               write_file(path, format_named(format).join(sections));
             });
}

}  // namespace

nb::str to_python(std::string_view text) {
  const std::string valid = valid_utf8(text);
  return nb::str(valid.data(), valid.size());
}

nb::object to_python(const Value& value) { return std::visit(Converter{}, value.variant()); }

void bind_report(nb::module_& module) {
  bind_judgement<Finding>(module, "Finding", "One thing that a judgement found. Its details are attributes.")
      .def_prop_ro("kind", text_of(&Finding::kind))
      .def_prop_ro("message", text_of(&Finding::message))
      .def_prop_ro("replay",
                   [](const Finding& self) { return to_python(self.replay.empty() ? Value() : Value(self.replay)); })
      .def("__repr__", [](const Finding& self) {
        return printable("<Finding " + self.kind + ", " + self.subject + ": " + self.message + ">");
      });

  const auto path = nb::arg("path") = nb::none();
  const auto text = [](const Report& self) { return to_text(self); };
  bind_judgement<Report>(module, "Report", "A verdict and its findings. True only for a pass.")
      .def_ro("findings", &Report::findings)
      .def_prop_ro("summary", text_of(&Report::summary))
      .def_prop_ro("machine", text_of(&Report::machine))
      .def_prop_ro("passed", &Report::passed)
      .def_prop_ro("exit_code", [](const Report& self) { return exit_code(self.verdict); })
      .def("to_json", renderer(to_json), path, "Strict JSON. With a path, it is also written there.")
      .def("to_junit", renderer(to_junit), path, "JUnit XML. With a path, it is also written there.")
      .def("to_markdown", renderer(to_markdown), path, "Markdown. With a path, it is also written there.")
      .def("to_html", renderer(to_html), path, "One page, with figures. With a path, it is also written there.")
      .def("__bool__", &Report::passed)
      .def("__str__", text)
      .def("__repr__", text);
  bind_sections(module);
}

}  // namespace opvet::python
